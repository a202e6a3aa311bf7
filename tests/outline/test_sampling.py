import numpy as np

from frustule.outline.geometry import area, centroid, perimeter
from frustule.outline.rings import pack
from frustule.outline.sampling import resample, smooth
from tests import shapes
from tests.contract import check_invariance


def radii(outlines):
    """Distances from the centre, folded so that the direction of travel does not show."""
    samples = resample(pack(outlines), 50)
    distances = np.linalg.norm(samples - samples.mean(axis=1, keepdims=True), axis=2)
    distances /= distances.mean(axis=1, keepdims=True)
    return distances + np.roll(distances[:, ::-1], 1, axis=1)


def test_steps_are_equal_along_the_curve():
    samples = resample(pack([shapes.rectangle(30, 10)]), 16)[0]
    np.testing.assert_allclose(np.linalg.norm(samples - np.roll(samples, 1, axis=0), axis=1), 5)


def test_samples_move_with_the_shape():
    check_invariance(radii, shapes.egg(), 1e-9)
    check_invariance(radii, shapes.rectangle(30, 10), 1e-9)


def test_a_chance_tie_for_the_farthest_vertex_is_broken_the_same_way_from_every_start():
    outline = np.array([(10, 0), (3, 4), (-10, 0), (1, -7)], float)
    for _ in range(60):  # Stretch one tip until the two are equally far from the centroid.
        ends = np.roll(outline, -1, axis=0)
        centre = np.average((outline + ends) / 2, axis=0, weights=np.hypot(*(ends - outline).T))
        outline[2, 0] += np.hypot(*(outline[2] - centre)) - np.hypot(*(outline[0] - centre))
    rows = radii([shapes.rotated(np.roll(outline, start, axis=0), start) for start in range(4)])
    np.testing.assert_allclose(rows, rows[[0, 0, 0, 0]], atol=1e-9)


def test_smoothing_shrinks_a_circle_as_the_formula_says():
    smoothed = smooth(shapes.circle(1, 100), sigma=5)
    np.testing.assert_allclose(np.hypot(*smoothed.T), np.exp(-((2 * np.pi * 5 / 100) ** 2) / 2))


def test_geometry_of_a_distant_triangle():
    triangle = np.array([(0, 0), (4, 0), (0, 3)]) + 1e8
    assert (area(triangle), area(triangle[::-1]), perimeter(triangle)) == (6, -6, 12)
    np.testing.assert_allclose(centroid(triangle) - 1e8, (4 / 3, 1), atol=1e-7)
