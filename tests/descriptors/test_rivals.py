import subprocess
import sys

import numpy as np
import pytest

from frustule.descriptors.catalog import DESCRIPTOR_NAMES, make_descriptor
from frustule.descriptors.css import CurvatureScaleSpace, css_distances
from frustule.descriptors.fourier import EllipticFourier
from frustule.errors import FrustuleError
from frustule.outline.geometry import area, centroid
from tests import shapes
from tests.contract import check_invariance, check_outline_estimator

RIVALS = [name for name in DESCRIPTOR_NAMES if "mcss" not in name]
LOBED = shapes.polar(lambda t: 1 + 0.3 * np.cos(3 * t) + 0.2 * np.sin(4 * t + 1) + np.cos(t) / 9)
SIGMOID = shapes.ellipse() + (0, 12) * np.sin(shapes.ellipse()[:, :1] / 30)


def described(name, outline):
    descriptor = make_descriptor(name)
    return dict(
        zip(descriptor.get_feature_names_out(), descriptor.transform([outline])[0], strict=True)
    )


@pytest.mark.parametrize("name", RIVALS)
def test_contract(name):
    check_outline_estimator(make_descriptor(name))


@pytest.mark.parametrize("name", RIVALS)
@pytest.mark.parametrize(
    "outline",
    [shapes.egg(), LOBED, SIGMOID, shapes.rectangle(10, 4), shapes.rectangle(), shapes.star()],
    ids=["egg", "lobed", "sigmoid", "bar", "square", "star"],
)
def test_invariance(name, outline):
    check_invariance(make_descriptor(name).transform, outline, tolerance=1e-6)


def test_sizes_are_those_of_the_papers():
    sizes = {"moments": 11, "simple-shape": 7, "fourier": 128, "gabor": 99, "profile": 40}
    assert {name: len(described(name, LOBED)) for name in sizes} == sizes


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(FrustuleError, match="'zernike': choose from mcss, adaptive-mcss"):
        make_descriptor("zernike")


def test_the_catalog_imports_no_descriptor():
    code = "import sys, frustule.descriptors.catalog; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("outline", [shapes.egg(), LOBED * (2, 1)])
def test_elliptic_fourier_is_pyefds_from_one_end_or_the_other(outline):
    pyefd = pytest.importorskip("pyefd")
    closed = np.vstack([outline, outline[:1]])
    theirs = pyefd.elliptic_fourier_descriptors(closed, order=12, normalize=True)
    ours = EllipticFourier(12, mirror=False).transform([outline]).reshape(12, 4)
    theirs *= theirs[0, 0]  # it may come turned by 180°, with a1 = -1
    other_end = theirs * np.resize([1, -1], 12)[:, None]
    assert min(abs(ours - theirs).max(), abs(ours - other_end).max()) < 1e-9


def test_elliptic_fourier_keeps_handedness_when_asked():
    fourier = EllipticFourier(mirror=False)
    check_invariance(fourier.transform, SIGMOID, mirror=False)
    left, right = fourier.transform([SIGMOID, SIGMOID * (1, -1)])
    assert abs(left - right).max() > 0.02


def test_elliptic_fourier_pose_is_steady_under_noise_and_the_same_at_every_order():
    random = np.random.default_rng(0)
    eggs = [shapes.rotated(shapes.egg(), random.uniform(0, 7)) for _ in range(30)]
    eggs = [egg + random.normal(0, 0.2, egg.shape) for egg in eggs]
    coefficients = EllipticFourier().transform(eggs)
    assert coefficients.std(axis=0).max() < 0.005
    np.testing.assert_allclose(EllipticFourier(2).transform(eggs), coefficients[:, :8], atol=1e-12)


def test_inverse_draws_the_shape_with_its_larger_pole_left():
    fourier = EllipticFourier(40)
    wedge = np.array([(0, -1), (9, -2), (9, 2), (0, 1)])
    coefficients = fourier.transform([wedge])
    (drawn,) = fourier.inverse_transform(coefficients, 400)
    assert area(drawn) / np.ptp(drawn[:, 0]) ** 2 == pytest.approx(27 / 81, rel=0.02)
    assert centroid(drawn)[0] < (drawn[:, 0].min() + drawn[:, 0].max()) / 2
    np.testing.assert_allclose(fourier.transform([drawn]), coefficients, atol=5e-3)
    np.testing.assert_allclose(
        fourier.inverse_transform(coefficients, 8)[0], drawn[::50], atol=1e-9
    )


def test_hu_moments_are_opencvs():
    import cv2

    theirs = cv2.HuMoments(cv2.moments(LOBED.astype(np.float32))).ravel()
    theirs[6] = abs(theirs[6])
    np.testing.assert_allclose(list(described("moments", LOBED).values())[:7], theirs, rtol=1e-4)


def test_flusser_suk_invariants_survive_a_shear():
    plain, sheared = make_descriptor("moments").transform([LOBED, LOBED @ [[2, 0.7], [0.1, 1]]])
    np.testing.assert_allclose(sheared[7:], plain[7:], rtol=1e-9)
    assert not np.isclose(sheared[:7], plain[:7], rtol=0.01, atol=0).any()


def test_simple_shape_knows_plain_figures():
    bar, ellipse = (
        described("simple-shape", s) for s in (shapes.rectangle(8, 2), shapes.ellipse())
    )
    assert (bar["length_over_width"], bar["rectangularity"]) == pytest.approx((4, 1))
    assert (ellipse["ellipticity"], ellipse["solidity"]) == pytest.approx((1, 1))
    assert described("simple-shape", [(0, 0), (5, 1), (2, 7)])["triangularity"] == pytest.approx(1)
    assert described("simple-shape", shapes.circle())["compactness"] == pytest.approx(1, abs=1e-3)
    assert described("simple-shape", shapes.star())["solidity"] < 0.8


def test_profile_is_flat_for_an_ellipse_and_falls_for_a_rhombus():
    rhombus = [(-10, 0), (0, 3), (10, 0), (0, -3)]
    outlines = [shapes.ellipse(count=2000), rhombus, shapes.egg()]
    flat, falling, lopsided = make_descriptor("profile").transform(outlines)
    np.testing.assert_allclose(flat, [0.3] + [1] * 19 + [0] * 20, atol=0.02)
    assert (np.diff(falling[1:20]) < 0).all()
    assert lopsided[20:].max() > 0.05


def test_gabor_filter_tuned_to_the_lobes_answers_most():
    features = described("gabor", shapes.star(arms=8, depth=0.03, count=800))
    assert max(features, key=features.get) == "gabor_8.0_cycles_percentile_100"
    assert max(features.values()) == pytest.approx(0.03, rel=0.05)


def test_wavelet_details_show_where_a_dent_is():
    dented = shapes.ellipse()
    dented[48:53, 1] -= 10
    plain, changed = (described("wavelet", outline) for outline in (shapes.ellipse(), dented))
    change = [abs(changed[f"y_detail2_{i}"] - plain[f"y_detail2_{i}"]) for i in range(1, 17)]
    assert np.argmax(change) in (3, 4, 11, 12)  # halfway between the poles
    assert np.median(change) < max(change) / 10


def test_css_has_one_maximum_for_each_concavity():
    convex, star = CurvatureScaleSpace().transform([shapes.rectangle(10, 4), shapes.star(5)])
    assert not convex[2:].any()
    assert np.count_nonzero(star[2::2]) == 5
    np.testing.assert_allclose(np.sort(star[3:13:2]), np.arange(5) / 5, atol=0.006)


def test_css_height_is_the_scale_at_which_the_outline_turns_convex():
    from frustule.outline.rings import pack
    from frustule.outline.sampling import resample, smooth

    def is_convex(sigma):
        steps = np.diff(smooth(points, sigma) @ (1, 1j))
        return (np.angle(steps[1:] / steps[:-1]) > 0).all()

    points = resample(pack([LOBED]), 200)[0]
    sigma = 200 * described("css", LOBED)["maximum_1_height"]
    assert is_convex(sigma + 0.2)
    assert not is_convex(sigma - 0.3)


def test_css_matching_pairs_near_maxima_and_charges_for_the_rest():
    def row(*maxima):
        return np.r_[1, 1, np.ravel(maxima), np.zeros(20 - 2 * len(maxima))]

    rows = [
        row((0.1, 0), (0.05, 0.3)),
        row((0.1, 0), (0.05, 0.72)),  # the mirror image, with one maximum moved by 0.02
        row((0.1, 0)),
        row(),
    ]
    high, low = 3.8 * (2 * np.array([0.1, 0.05]) ** 2) ** 0.6
    distances = css_distances(rows)
    np.testing.assert_allclose(distances[0], [0, 0.02, low, high + low])
    np.testing.assert_allclose(css_distances(rows, rows), distances.T)
