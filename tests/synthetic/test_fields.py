from itertools import combinations

import numpy as np
import pytest

from benchmarks.segmentation import overlap
from frustule.imaging.measurement import measure
from frustule.synthetic.fields import draw_field, draw_reference
from frustule.synthetic.valves import TAXA


def test_the_seed_decides_the_picture():
    first, again, other = (draw_field(seed=seed, shape=(300, 400)).pixels for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_valves_lie_apart_and_inside_the_frame_even_when_too_many_are_asked_for():
    outlines = [valve.outline for valve in draw_field(shape=(500, 600), valve_count=30).valves]
    assert 3 < len(outlines) < 30
    assert all(((outline > 0) & (outline < (600, 500))).all() for outline in outlines)
    assert all(overlap(*pair) == 0 for pair in combinations(outlines, 2))


def test_the_picture_shows_the_striae_that_the_truth_states():
    field = draw_reference(TAXA[0], pixel_size=0.06)
    (valve,) = field.valves
    counted = measure(valve.replace(image=field.pixels)).striae_per_10um
    assert counted == pytest.approx(float(valve.attributes["striae_per_10um"]), rel=0.1)
