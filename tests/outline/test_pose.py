import numpy as np
import pytest

from benchmarks.comparison import asymmetry_of_mean, noisy_ellipse
from benchmarks.datasets import random_pose
from frustule.errors import FrustuleError
from frustule.outline.geometry import area
from frustule.outline.pose import pose
from frustule.synthetic.valves import draw_outlines
from tests import shapes
from tests.contract import same_shapes


@pytest.fixture
def random():
    return np.random.default_rng(0)


def half_widths(outlines):
    """At points halfway between the middle and the left pole, and the right."""
    return [(outlines[:, point, 1] - outlines[:, -point, 1]) / 2 for point in (48, 16)]


@pytest.mark.parametrize("mirror", [True, False])
def test_every_way_of_giving_a_shape_has_one_pose(mirror):
    posed = pose(same_shapes(shapes.egg(), mirror).values(), mirror=mirror).outlines
    assert np.ptp(posed, axis=0).max() < 1e-9
    assert (area(posed) > 0).all()


def test_the_axis_lies_along_x_and_the_start_at_the_right_pole():
    (posed,) = pose([shapes.rotated(shapes.ellipse(), 1.0)]).outlines
    np.testing.assert_allclose(posed[0], (posed[:, 0].max(), 0), atol=1e-9)
    assert np.ptp(posed[:, 1]) / np.ptp(posed[:, 0]) == pytest.approx(0.3, abs=1e-3)
    assert np.mean(np.sum(posed**2, axis=1)) == pytest.approx(1)


@pytest.mark.parametrize("mirror", [True, False])
@pytest.mark.parametrize("taper", [0.0, 0.03, 0.2])
def test_turning_or_reversing_half_of_a_sample_changes_nothing(random, taper, mirror):
    sample = [noisy_ellipse(random, jitter=0.3, taper=taper) for _ in range(40)]
    expected = pose(sample, mirror=mirror).outlines
    changed = [-each for each in sample[:10]] + [each[::-1] for each in sample[10:20]] + sample[20:]
    np.testing.assert_allclose(pose(changed, mirror=mirror).outlines, expected, atol=1e-9)
    np.testing.assert_allclose(
        pose(sample[::-1], mirror=mirror).outlines[::-1], expected, atol=1e-9
    )


@pytest.mark.parametrize("mirror", [True, False])
@pytest.mark.parametrize(("count", "taper"), [(1, 0.2), (6, 0.1), (40, 0.03)])
def test_the_larger_pole_is_left(random, count, taper, mirror):
    posed = pose(
        [noisy_ellipse(random, jitter=0.1, taper=taper) for _ in range(count)], mirror=mirror
    )
    left, right = half_widths(posed.outlines)
    assert (left > right).all()
    assert posed.shows[:, 0].all()
    assert not posed.shows[:, 1:].any()


def test_flips_follow_the_mean_where_a_fixed_rule_would_split_the_sample(random):
    # A bump near one pole is the real asymmetry. A random taper often outweighs it at a glance.
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    bumps = 0.25 * np.cos(7 * angles)
    widths = [1 + bumps + random.normal(0, 0.05) * np.cos(angles) for _ in range(40)]
    sample = [np.column_stack([100 * np.cos(angles), 20 * np.sin(angles) * w]) for w in widths]
    posed = pose([random_pose(outline, random) for outline in sample])
    assert asymmetry_of_mean(posed.asymmetric) > 0.8 * len(sample)


@pytest.mark.parametrize("noise", [{"jitter": 1.0}, {"waviness": 0.01}])
def test_noisy_ellipses_show_no_false_asymmetry(random, noise):
    samples = [pose([noisy_ellipse(random, **noise) for _ in range(60)]) for _ in range(8)]
    # Flipping each to fit the mean, noise and all, would make this about 15.
    assert np.mean([asymmetry_of_mean(posed.asymmetric) for posed in samples]) < 2
    assert np.mean([posed.shows for posed in samples]) < 0.01


def test_each_kind_of_asymmetry_is_found_in_a_mixed_sample():
    specimens = draw_outlines(8)
    posed = pose(specimens)
    genera = np.array([specimen.label.split()[0] for specimen in specimens])
    expected = genera[:, None] == ["Clavella", "Lunella", "Sigmella"]
    np.testing.assert_array_equal(posed.shows, expected)
    arched = posed.outlines[genera == "Lunella"]
    assert (arched[:, [0, 64], 1] > 0).all()  # The poles hang down.


def test_without_mirroring_the_two_hands_stay_apart():
    both = [shapes.egg(), shapes.egg() * (1, -1)] * 3
    posed = pose(both, mirror=False)
    assert abs(posed.outlines[0] - posed.outlines[1]).max() > 0.02
    np.testing.assert_allclose(posed.symmetric[0], posed.symmetric[1], atol=1e-9)


def test_the_two_parts_are_orthogonal_and_one_is_symmetric():
    posed = pose([shapes.egg()])
    (symmetric,) = posed.symmetric
    np.testing.assert_allclose(np.roll(symmetric, 64, axis=0), -symmetric, atol=1e-12)
    np.testing.assert_allclose(symmetric[:0:-1] * (1, -1), symmetric[1:], atol=1e-12)
    assert abs(posed.asymmetric).max() > 0.02
    assert np.sum(posed.symmetric * posed.asymmetric) == pytest.approx(0, abs=1e-9)


def test_shapes_with_no_long_axis_are_posed_by_their_lobes(random):
    triangles = [shapes.star(3, 0.2) * random.uniform(0.99, 1.01, 2) for _ in range(20)]
    posed = pose([random_pose(outline, random) for outline in triangles])
    assert posed.outlines.std(axis=0).max() < 0.02


def test_nothing_to_pose():
    with pytest.raises(FrustuleError, match="no outlines"):
        pose([])
