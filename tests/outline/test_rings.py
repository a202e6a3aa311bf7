import numpy as np
import pytest

from frustule.errors import FrustuleError, OutlineError
from frustule.outline.geometry import area
from frustule.outline.rings import check_outline, faults, pack
from frustule.specimen import Specimen
from tests import shapes

BAD = {
    "not finite": [(0, 0), (1, np.nan), (0, 1), (-1, 0)],
    "fewer than three distinct points": [(0, 0), (1, 1), (1, 1), (0, 0)],
    "straight line": shapes.rotated(np.column_stack([np.arange(30.0), np.zeros(30)]), 0.3).round(4),
    "figure of eight": shapes.figure_of_eight(),
    "not in order": np.random.default_rng(0).permutation(shapes.egg()),
    "crosses itself": np.vstack([shapes.egg(), shapes.egg()]),
    r"\(n, 2\) array": np.zeros((2, 30)),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_outline_is_named_with_its_cause(cause):
    with pytest.raises(OutlineError, match=f"^outline 1: .*{cause}"):
        pack([shapes.egg(), BAD[cause]])
    with pytest.raises(OutlineError, match=f"^valve 7: .*{cause}"):
        pack([Specimen(BAD[cause], id="valve 7")])


def test_faults_lists_every_bad_outline():
    batch = [BAD["not finite"], shapes.egg(), np.empty((0, 2)), BAD["figure of eight"]]
    assert list(faults(batch)) == [0, 2, 3]


def test_a_lone_outline_is_not_taken_for_a_batch():
    with pytest.raises(FrustuleError, match="in a list"):
        pack(shapes.egg())


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4, 2])
@pytest.mark.parametrize(("loop_length", "is_sound"), [(2, True), (3.5, False)])
def test_reversed_loops_may_cover_a_twentieth_of_the_area(angle, loop_length, is_sound):
    # Two similar triangles, tip to tip: the small one has 3.8% or 10.9% of the area.
    bow_tie = np.array(
        [(10, 5), (-loop_length, -loop_length / 2), (-loop_length, loop_length / 2), (10, -5)]
    )
    assert (not faults([shapes.rotated(bow_tie, angle)])) == is_sound


def test_spurs_and_needles_are_ordinary():
    spur = [(0, 0), (10, 0), (10, 5), (40, 5), (10, 5), (10, 10), (0, 10)]
    needle = shapes.rotated(shapes.ellipse(1000, 1), 0.7)
    assert not faults([spur, needle])


def test_rings_are_open_clockwise_and_free_of_repeats():
    square = shapes.rectangle()
    messy = np.vstack([np.repeat(square[::-1], 2, axis=0), square[-1:]])
    rings = pack([messy, square.astype(np.int32)[:, None]])
    assert rings.offsets.tolist() == [0, 4, 8]
    assert [area(ring) for ring in rings] == [100, 100]


def test_oblong_pixels_are_made_square():
    assert area(check_outline(Specimen(shapes.rectangle(), pixel_aspect=2))) == 200
