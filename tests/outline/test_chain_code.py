import numpy as np
import pytest

from frustule.outline.chain_code import chain_code, chain_turns
from frustule.outline.rings import pack
from frustule.outline.sampling import resample
from frustule.scalespace.adaptive_smoothing import smooth_evenly
from tests import shapes

LINKS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])


def test_the_chain_closes_and_keeps_within_a_pixel_of_the_curve():
    ring = resample(pack([shapes.star()]), 2000)[0]
    pixels = ring[0].round() + LINKS[chain_code(ring)].cumsum(axis=0)
    assert pixels[-1].tolist() == ring[0].round().tolist()
    gaps = np.linalg.norm(pixels[:, None] - ring, axis=2)
    assert gaps.min(axis=1).max() < 0.52
    assert gaps.min(axis=0).max() < 1


def test_a_line_of_slope_one_half_alternates_two_codes():
    triangle = resample(pack([[(0, 0.1), (40, 20.1), (0, 20.1)]]), 400)[0]
    codes = "".join(map(str, chain_code(triangle)))
    assert "01" * 18 in codes


@pytest.mark.parametrize("start", [0, 2, 4])
def test_a_thin_spur_cancels_wherever_the_chain_starts(start):
    spurred = [(0, 0), (1, 0), (2, 0), (3, 0), (2, 0), (1, 0), (1, 1), (0, 1)]
    assert sorted(chain_code(np.roll(np.array(spurred, float), -start, axis=0))) == [0, 2, 4, 6]


def test_turns_add_up_to_one_revolution():
    samples = resample(pack([shapes.star(), shapes.egg(), shapes.rectangle()]), 500)
    np.testing.assert_allclose(chain_turns(samples).sum(axis=1), 8)


def test_a_circle_bends_evenly_though_its_links_differ_in_length():
    curvature = smooth_evenly(chain_turns(resample(pack([shapes.circle()]), 500)), 0.035)
    np.testing.assert_allclose(curvature, 8 / 500, rtol=0.05)
