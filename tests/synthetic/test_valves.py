import numpy as np
import pytest

from frustule.outline.rings import pack
from frustule.synthetic.valves import TAXA, draw_outlines, random_taxa, valve_margin


@pytest.mark.parametrize("taxon", TAXA, ids=lambda taxon: taxon.name)
def test_a_margin_has_the_length_and_width_of_its_taxon(taxon):
    margin = valve_margin(taxon)
    sections = margin[:100:-1, 1] - margin[1:100, 1]
    assert np.ptp(margin[:, 0]) == pytest.approx(taxon.length)
    assert sections.max() == pytest.approx(taxon.width)


def test_every_random_taxon_gives_sound_outlines():
    specimens = draw_outlines(1, random_taxa(400, seed=3))
    assert len(pack(specimens)) == len({specimen.id for specimen in specimens}) == 400


def test_the_seed_decides_the_outlines():
    first, again, other = (draw_outlines(1, seed=seed)[0].outline for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
