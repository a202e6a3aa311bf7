import numpy as np
import pytest

from frustule.descriptors.contour_statistics import ContourStatistics
from tests import shapes
from tests.contract import check_invariance, check_outline_estimator


def columns(outline):
    descriptor = ContourStatistics()
    row = descriptor.transform([outline])[0]
    return dict(zip(descriptor.get_feature_names_out(), row, strict=True))


def test_keeps_the_estimator_contract():
    check_outline_estimator(ContourStatistics())


@pytest.mark.parametrize(
    "outline",
    [shapes.egg(), shapes.ellipse(), shapes.rectangle(), shapes.rectangle(9, 2), shapes.star()],
    ids=["egg", "ellipse", "square", "bar", "star"],
)
def test_does_not_change_with_pose(outline):
    check_invariance(ContourStatistics().transform, outline)


def test_smoothing_takes_off_the_roughness_of_tracing():
    egg = shapes.egg(400)
    rough = egg + np.random.default_rng(0).normal(0, 0.3, egg.shape)
    smoothed = ContourStatistics(smoothing=0.012, stretched=False)
    gaps = [
        np.abs(np.diff(descriptor.transform([egg, rough]), axis=0)).mean()
        for descriptor in (smoothed, ContourStatistics(stretched=False))
    ]
    assert gaps[0] < gaps[1] / 2
    check_invariance(smoothed.transform, rough)


def test_a_circle_has_the_values_of_the_formulae():
    found = columns(shapes.circle(count=1024))
    assert found["elongation"] == pytest.approx(0, abs=1e-6)
    for band in (1, 5):
        assert found[f"angle8_band{band}"] == pytest.approx(2 * np.pi * 8 / 128, rel=1e-3)
        assert found[f"pair64_length_band{band}"] == pytest.approx(2, rel=1e-3)
        assert found[f"curvature0.7_band{band}"] == pytest.approx(1, rel=1e-2)


def test_stretching_changes_only_the_plain_half():
    egg, long_egg = columns(shapes.egg()), columns(shapes.egg() * (3, 1))
    assert long_egg["elongation"] - egg["elongation"] == pytest.approx(np.log(3), abs=0.02)
    assert long_egg["radius_band8"] > egg["radius_band8"] + 0.2
    for band in range(1, 7):
        name = f"stretched_radius_band{band}"
        assert long_egg[name] == pytest.approx(egg[name], abs=2e-3)


def test_slivers_and_spurs_give_finite_values():
    spur = [(0, 0), (9, 0), (9, 4), (40, 4), (9, 4), (9, 9), (0, 9)]
    assert np.isfinite(ContourStatistics().transform([shapes.rectangle(1e4, 1), spur])).all()
