import numpy as np
import pytest

from frustule.errors import FrustuleError
from frustule.outline.geometry import area
from frustule.outline.tracing import trace


def mask(*rows):
    return np.array([[pixel == "#" for pixel in row] for row in rows])


@pytest.mark.parametrize(("left", "top"), [(0, 0), (7, 3), (20, 10)])
def test_a_square_keeps_its_place_and_area_even_on_the_frame(left, top):
    image = np.zeros((20, 30), bool)
    image[top : top + 10, left : left + 10] = True
    ring = trace(image)
    assert area(ring) == pytest.approx(100, rel=0.01)
    assert [*ring.min(axis=0), *ring.max(axis=0)] == [left, top, left + 10, top + 10]


@pytest.mark.parametrize("flip", [1, -1])
def test_corners_connect_while_holes_and_smaller_parts_are_ignored(flip):
    image = mask(
        "###...#",
        "#.#....",
        "###....",
        "...#...",
    )
    assert area(trace(image[:, ::flip])) == 9.5


def test_grey_levels_place_the_border_between_pixels():
    y, x = np.mgrid[:40, :40] + 0.5
    ring = trace(12.3 - np.hypot(x - 20.2, y - 19.7), level=0)
    np.testing.assert_allclose(np.hypot(*(ring - (20.2, 19.7)).T), 12.3, atol=0.02)


def test_a_blank_mask_is_refused():
    with pytest.raises(FrustuleError, match="blank"):
        trace(np.zeros((5, 5), bool))
