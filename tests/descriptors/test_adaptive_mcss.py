import numpy as np
import pytest

from frustule.descriptors.adaptive_mcss import AdaptiveMCSS
from frustule.errors import FrustuleError
from tests import shapes
from tests.contract import check_invariance, check_outline_estimator
from tests.descriptors.test_mcss import OUTLINES
from tests.scalespace.slow import samples_of

SIZE = AdaptiveMCSS().n_points
SWITCHES = [
    {},
    {"feature_type": 1},
    {"nested": False},
    {"split": True},
    {"nested": False, "split": True},
    {"adaptive": False},
]
# Square ends: each is a wide peak with two corners on it.
BAR = shapes.rectangle(30, 10)
BLOB = shapes.polar(lambda t: 1 + 0.3 * np.cos(2 * t) + 0.12 * np.sin(5 * t) + 0.1 * np.cos(3 * t))


def test_contract():
    check_outline_estimator(AdaptiveMCSS())


@pytest.mark.parametrize("name", OUTLINES)
@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_invariance(name, switches):
    check_invariance(AdaptiveMCSS(**switches).transform, OUTLINES[name], 1e-7)


def test_every_start_point_of_the_egg_gives_the_same_vector():
    egg = shapes.egg()
    rows = AdaptiveMCSS().transform([np.roll(egg, start, axis=0) for start in range(len(egg))])
    assert np.ptp(rows, axis=0).max() < 1e-7


def test_a_circle_has_nothing_but_bending_energy():
    *clusters, bending_energy, count = AdaptiveMCSS().transform([shapes.circle()])[0]
    assert not any([*clusters, count])
    assert bending_energy == pytest.approx(SIZE * (8 / SIZE) ** 2, rel=0.01)


def test_a_needle_thinner_than_a_pixel_gives_finite_features():
    assert np.isfinite(AdaptiveMCSS().transform([shapes.ellipse(1000, 1)])).all()


def test_smoothing_is_narrow_at_corners_and_wide_along_sides():
    space = AdaptiveMCSS().scale_space(shapes.rectangle())
    corner, side = 0, SIZE // 8
    assert space.sigmas[corner] < 0.035 < space.sigmas[side]
    assert space.curvature[corner] > space.pilot[corner]


def test_corners_are_nested_in_a_square_end_unless_that_is_switched_off():
    nested = AdaptiveMCSS().scale_space(BAR).peaks
    assert sorted(np.bincount(nested["parent"] + 1)[1:]) == [0, 0, 0, 0, 2, 2]
    flat = AdaptiveMCSS(nested=False).scale_space(BAR).peaks
    assert flat["parent"].tolist() == [-1] * 4


def test_when_split_no_feature_spans_an_inflection():
    def spans_an_inflection(space):
        rows = [*space.peaks, *space.valleys]
        return any(np.ptp(np.sign(space.curvature[samples_of(row, SIZE)])) == 2 for row in rows)

    assert spans_an_inflection(AdaptiveMCSS().scale_space(BLOB))
    assert not spans_an_inflection(AdaptiveMCSS(split=True).scale_space(BLOB))


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_the_vector_describes_the_public_clusters(switches):
    descriptor = AdaptiveMCSS(**switches)
    space, expected = descriptor.scale_space(BLOB), []
    sides = [(space.peaks, space.peak_clusters, 1), (space.valleys, space.valley_clusters, -1)]
    for features, clusters, sign in sides:
        strengths = [abs(features[clusters == k]["extremum"].mean()) for k in np.unique(clusters)]
        assert strengths == sorted(strengths, reverse=True)
        for row in features[features["parent"] >= 0]:
            assert set(samples_of(row, SIZE)) < set(samples_of(features[row["parent"]], SIZE))
        for members in (features[clusters == 0], features[clusters == 1]):
            extrema = members["extremum"]
            crests = []
            for row in members:
                values = np.minimum(
                    sign * space.curvature[samples_of(row, SIZE)], sign * row["extremum"]
                )
                crests.append(values[values >= sign * row["mean"]])
            if not len(members):
                expected += [0, 0, 0]
            elif descriptor.feature_type == 1:
                expected += [len(members), extrema.mean(), extrema.var()]
            else:
                extent, variance = np.mean([(len(c) / SIZE, c.var()) for c in crests], axis=0)
                expected += [extrema.mean(), extent, variance]
    expected += [np.sum(space.curvature**2), len(space.peaks) + len(space.valleys)]
    np.testing.assert_allclose(descriptor.transform([shapes.egg(), BLOB])[1], expected, atol=1e-12)


@pytest.mark.parametrize(
    "parameters",
    [
        {"feature_type": 3},
        {"n_points": 4},
        {"n_clusters": 0},
        {"sigma_pilot": 35},
        {"sigma_max": 0.03},
        {"mu_0": 0},
        {"bandwidth": -1},
    ],
    ids=str,
)
def test_refuses_parameters_that_make_no_sense(parameters):
    with pytest.raises(FrustuleError, match=next(iter(parameters))):
        AdaptiveMCSS(**parameters).fit([shapes.egg()])
