import numpy as np
import pytest

from frustule.outline.measures import cut_sections
from frustule.outline.rings import check_outline
from frustule.outline.tracing import trace

TURN = np.linspace(0, 2 * np.pi, 720, endpoint=False)


def turned(points, degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(points, float) @ np.array([[cosine, sine], [-sine, cosine]])


def sections_of(points):
    return cut_sections(check_outline(points))


def ellipse(length, width):
    return np.c_[length * np.cos(TURN), width * np.sin(TURN)] / 2


@pytest.mark.parametrize("degrees", [*range(0, 180, 7), 0.3, 1, 45, 90])
def test_a_traced_bar_measures_the_same_at_every_angle(degrees):
    centres = np.dstack(np.meshgrid(*[np.arange(240) - 119.5] * 2)) - (0.2, 0.35)
    mask = (np.abs(turned(centres, degrees)) < (100, 10)).all(axis=-1)
    bar = sections_of(trace(mask))
    assert (bar.length, bar.width) == pytest.approx((200, 20), abs=1)


def test_a_curved_valve_is_as_long_as_its_chord_and_as_wide_as_its_body():
    angles = np.linspace(-0.7, 0.7, 300)
    arc = np.c_[np.sin(angles), np.cos(angles)]
    bow = sections_of(turned(np.r_[110 * arc, 100 * arc[::-1]], 33))
    assert bow.length == pytest.approx(220 * np.sin(0.7))
    assert bow.width == pytest.approx(10, rel=0.02)
    assert bow.breadth == pytest.approx(110 - 100 * np.cos(0.7), rel=1e-3)


@pytest.mark.parametrize("degrees", [0, 17, 45, 100])
@pytest.mark.parametrize("length", [50, 52])
def test_a_shape_without_a_clear_axis_is_measured_along_its_sides(degrees, length):
    box = sections_of(turned([(0, 0), (length, 0), (length, 50), (0, 50)], degrees))
    assert (box.length, box.width) == pytest.approx((length, 50))
    assert not box.is_round


def test_only_near_circles_are_round():
    assert sections_of(ellipse(51, 50)).is_round
    assert not sections_of(ellipse(60, 50)).is_round


def test_each_asymmetry_answers_to_its_own_axis():
    oval = ellipse(100, 20)
    club = oval * np.c_[np.ones_like(TURN), 1 + 0.5 * np.cos(TURN)]
    half_moon = np.c_[oval[:, 0], np.maximum(oval[:, 1], 0.1 * oval[:, 1])]
    found = [sections_of(turned(shape, 70)) for shape in (oval, club, half_moon)]
    assert [s.apical_asymmetry > 0.01 for s in found] == [False, False, True]
    assert [s.transapical_asymmetry > 0.01 for s in found] == [False, True, False]


def test_a_triangle_shares_a_third_of_the_union_with_its_mirror_image():
    assert sections_of([(0, -5), (90, 0), (0, 5)]).transapical_asymmetry == pytest.approx(2 / 3)


def test_pose_and_start_point_change_nothing():
    shape = ellipse(100, 30) + np.c_[np.zeros_like(TURN), 6 * np.cos(2 * TURN) + np.sin(2 * TURN)]
    other = np.roll(turned(shape * (1, -1), 123), 77, axis=0) + 1e4
    first, second = sections_of(shape), sections_of(other)
    for name in ("length", "width", "breadth", "apical_asymmetry", "transapical_asymmetry"):
        assert getattr(first, name) == pytest.approx(getattr(second, name))
