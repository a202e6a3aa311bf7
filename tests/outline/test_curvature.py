import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from frustule.errors import FrustuleError
from frustule.outline.curvature import curvature, curvatures
from tests import shapes


@pytest.mark.parametrize("parametrisation", ["arc", "knots", "samples"])
def test_a_circle_has_the_inverse_of_its_radius_in_either_direction(parametrisation):
    circle = shapes.circle(radius=8.0)
    np.testing.assert_allclose(curvature(circle, parametrisation), 1 / 8, rtol=1e-3)
    np.testing.assert_allclose(curvature(circle[::-1], parametrisation), 1 / 8, rtol=1e-3)


def test_an_ellipse_follows_the_formula():
    a, b, angles = 100, 30, np.linspace(0, 2 * np.pi, 600, endpoint=False)
    expected = a * b / np.hypot(a * np.sin(angles), b * np.cos(angles)) ** 3
    np.testing.assert_allclose(curvature(shapes.ellipse(a, b, 600)), expected, rtol=1e-3)


def test_a_dent_is_negative():
    signal = curvature(shapes.star(arms=5))
    assert signal[0] > 0 > signal[20]


@pytest.mark.parametrize("count", [3, 7, 150])
def test_equals_scipys_periodic_spline_on_centripetal_knots(count):
    points = shapes.egg(count) + np.random.default_rng(count).normal(0, 0.5, (count, 2))
    closed = np.vstack([points, points[:1]])
    chords = np.hypot(*np.diff(closed, axis=0).T)
    steps = chords.sum() * np.sqrt(chords) / np.sqrt(chords).sum()  # Eq. 4
    knots = np.concatenate([[0], np.cumsum(steps)])
    spline = CubicSpline(knots, closed, bc_type="periodic")
    (dx, dy), (ddx, ddy) = spline(knots[:-1], 1).T, spline(knots[:-1], 2).T
    cross = dx * ddy - ddx * dy
    knots_per_sample = (steps + np.roll(steps, 1)) / 2 / steps.mean()

    np.testing.assert_allclose(curvature(points, "arc"), cross / np.hypot(dx, dy) ** 3, atol=1e-12)
    np.testing.assert_allclose(curvature(points, "knots"), cross, atol=1e-12)
    np.testing.assert_allclose(
        curvature(points, "samples"), cross * knots_per_sample**3, atol=1e-12
    )


def test_a_curves_place_in_the_batch_changes_no_digit():
    curves = shapes.egg(40) + np.random.default_rng(0).normal(0, 0.5, (70, 40, 2))
    alone = [curvatures(curve[None], "samples")[0] for curve in curves]
    np.testing.assert_array_equal(curvatures(curves, "samples"), alone)


@pytest.mark.parametrize("parametrisation", ["arc", "knots", "samples"])
def test_coinciding_points_give_finite_values(parametrisation):
    assert np.isfinite(curvature(np.repeat(shapes.egg(20), 3, axis=0), parametrisation)).all()


def test_refuses_bad_arguments():
    with pytest.raises(FrustuleError, match="n >= 3"):
        curvature([(0, 0), (1, 1)])
    with pytest.raises(FrustuleError, match="parametrisation must be one of"):
        curvature(shapes.egg(), "chord")
