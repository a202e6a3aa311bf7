import numpy as np
import pytest

from frustule.descriptors.mcss import MCSS, mcss_distances
from frustule.errors import FrustuleError, OutlineError
from frustule.outline.tracing import trace
from frustule.specimen import Specimen
from tests import shapes
from tests.contract import check_invariance, check_outline_estimator

OUTLINES = {
    "egg": shapes.egg(),
    "square": shapes.rectangle(),
    "rectangle": shapes.rectangle(30, 10),
    "equilateral triangle": shapes.circle(count=3),
    "hexagon": shapes.circle(count=6),
    "star": shapes.star(),
    "ellipse": shapes.ellipse(),
    "circle": shapes.circle(),
    "letter L": np.array([(0, 0), (1, 0), (1, 3), (3, 3), (3, 4), (0, 4)], float),
}


def named(outline, **parameters):
    descriptor = MCSS(**parameters)
    row = descriptor.transform([outline])[0]
    return dict(zip(descriptor.get_feature_names_out(), row, strict=True))


def test_contract():
    check_outline_estimator(MCSS())


@pytest.mark.parametrize("name", OUTLINES)
@pytest.mark.parametrize("parameters", [{}, {"extents": True, "junctions": True}])
def test_invariance(name, parameters):
    check_invariance(MCSS(**parameters).transform, OUTLINES[name])


def test_invariance_of_an_outline_on_the_pixel_grid():
    y, x = np.mgrid[-40:40, -60:60]
    mask = (x / 55) ** 2 + (y / (20 + x / 6)) ** 2 + x * y / 4000 < 1
    check_invariance(MCSS().transform, trace(mask))


def test_every_start_point_of_the_egg_gives_the_same_vector():
    egg = shapes.egg()
    rows = MCSS().transform([np.roll(egg, start, axis=0) for start in range(len(egg))])
    assert np.ptp(rows, axis=0).max() < 1e-5


def test_a_square_of_4_points_or_200():
    coarse, fine = MCSS().transform([shapes.rectangle(), shapes.rectangle(points_per_side=50)])
    np.testing.assert_allclose(coarse, fine, atol=1e-5)


def test_rounding_noise_on_a_straight_side_is_no_peak():
    finest = MCSS().scale_spaces(shapes.rotated(shapes.rectangle(), 0.3) + 1234.5)[0]
    assert (finest.peaks["scale"] == 0).sum() == 4
    assert (finest.valleys["scale"] == 0).sum() == 4


def test_a_circle_has_no_peaks_and_the_least_bending_energy():
    features = named(shapes.circle(count=600), period=1)
    bending = {name: features.pop(name) for name in list(features) if "bending" in name}
    assert list(bending.values()) == pytest.approx([1] * 4)
    assert not any(features.values())


def test_proportions_of_an_ellipse():
    features = named(shapes.ellipse(100, 50, 2000), sigmas=[0], n_peaks=[2], n_valleys=[2])
    assert features["sigma0_elongation"] == pytest.approx(0.5, abs=1e-3)
    # Points at equal steps spread a little less along the long axis than the ellipse's own 0.866.
    assert features["sigma0_eccentricity"] == pytest.approx(0.81, abs=0.02)
    assert features["sigma0_peak1"] / features["sigma0_valley1"] == pytest.approx(2**3, rel=0.02)


@pytest.mark.parametrize("junctions", [False, True])
def test_the_vector_is_eq_13_of_the_public_scale_spaces(junctions):
    outline = shapes.star(7, 0.15) + np.random.default_rng(0).normal(0, 0.3, (200, 2))
    descriptor = MCSS(junctions=junctions)
    features = named(outline, junctions=junctions, extents=True)
    for space, *counts in zip(
        descriptor.scale_spaces(outline), descriptor.n_peaks, descriptor.n_valleys, strict=True
    ):
        prefix, prominent = f"sigma{space.sigma:g}", 0
        sides = zip(("peak", "valley"), (space.peaks, space.valleys), (1, -1), counts, strict=True)
        for side, rows, sign, count in sides:
            prominent += np.sum(np.abs(rows["mean"] - rows["base"]) > 0.1)
            candidates = rows if junctions else rows[rows["scale"] == 0]
            strongest = sorted(
                candidates[["extremum", "extent"]].tolist(), key=lambda row: -sign * row[0]
            )
            for rank, (extremum, extent) in enumerate((strongest + [(0, 0)] * count)[:count], 1):
                assert features[f"{prefix}_{side}{rank}"] == pytest.approx(extremum, abs=1e-6)
                assert features[f"{prefix}_{side}{rank}_extent"] == extent / 150
        assert features[f"{prefix}_feature_density"] == prominent / 150
        assert features[f"{prefix}_root_bending_energy"] ** 2 == pytest.approx(
            np.mean(space.curvature**2)
        )
        assert np.abs(space.curvature).mean() * 2 * np.pi == pytest.approx(1)


def test_without_normalising_curvature_is_per_micrometre():
    specimen = Specimen(shapes.circle(50, 600), pixel_size=0.1)
    shrinkage = np.exp(-((2 * np.pi * 3 / 150) ** 2) / 2)
    expected = pytest.approx(1 / (5 * shrinkage), rel=1e-3)
    assert named(specimen, normalise=False)["sigma3_root_bending_energy"] == expected
    assert MCSS(normalise=False).scale_spaces(specimen)[0].curvature == expected


def test_without_normalising_only_the_curvatures_change_with_size():
    small, large = named(shapes.star(), normalise=False), named(3 * shapes.star(), normalise=False)
    for name, value in small.items():
        is_curvature = any(word in name for word in ("peak", "valley", "bending"))
        assert large[name] == pytest.approx(value / 3 if is_curvature else value, abs=1e-7), name


def test_micrometres_are_never_compared_with_pixels():
    batch = [Specimen(shapes.egg(), pixel_size=0.1), Specimen(shapes.egg(), id="bare")]
    with pytest.raises(OutlineError, match="bare: it has no pixel size"):
        MCSS(normalise=False).transform(batch)


def test_extents_give_the_sides_of_a_rectangle():
    features = named(shapes.rectangle(20, 10), extents=True)
    sides = [features[f"sigma3_valley{rank}_extent"] for rank in (1, 2, 3, 4)]
    assert sides == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=0.01)


def test_batches_and_threads_change_no_digit():
    outlines = shapes.three_classes(per_class=100)[0]
    rows = MCSS().transform(outlines)
    np.testing.assert_array_equal(MCSS(n_jobs=2).transform(outlines[::-1]), rows[::-1])
    np.testing.assert_array_equal(MCSS().transform(outlines[7:8]), rows[7:8])


def test_distance_is_eq_14():
    rows = MCSS().transform(list(OUTLINES.values()))
    distances = mcss_distances(rows)
    np.testing.assert_array_equal(distances, distances.T)
    assert not distances.diagonal().any()

    a, b = named(OUTLINES["egg"]), named(OUTLINES["star"])

    def total(*words):
        return sum(abs(a[name] - b[name]) for name in a if any(word in name for word in words))

    expected = (
        2 * total("peak", "valley")
        + 0.5 * total("eccentricity", "elongation")
        + 3 * total("bending", "density")
    )
    assert mcss_distances(rows[:1], rows[5:6]) == pytest.approx(expected)


def test_distance_needs_the_descriptor_that_made_the_rows():
    descriptor = MCSS(extents=True, weights=(1, 1, 1))
    rows = descriptor.transform([shapes.egg(), shapes.star()])
    assert mcss_distances(rows, descriptor=descriptor)[0, 1] == pytest.approx(
        np.ptp(rows, axis=0).sum()
    )
    with pytest.raises(FrustuleError, match="rows of 66 MCSS features"):
        mcss_distances(rows)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_points": 2}, "n_points"),
        ({"sigmas": (3, 6)}, "one value a scale"),
        ({"sigmas": (3, 6, 10, -1)}, "sigmas must lie"),
        ({"n_valleys": (5, 5, 5, -5)}, "negative"),
        ({"weights": (1, 2)}, "weights"),
        ({"period": 0}, "period"),
        ({"parametrisation": "chord"}, "parametrisation"),
    ],
)
def test_refuses_parameters_that_make_no_sense(parameters, message):
    with pytest.raises(FrustuleError, match=message):
        MCSS(**parameters).fit_transform([shapes.egg()])
