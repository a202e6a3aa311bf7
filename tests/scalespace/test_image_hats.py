import numpy as np
import pytest
from scipy import ndimage

from frustule.scalespace.image_hats import image_scale_space, pile_up


def components(mask):
    labels, count = ndimage.label(mask)
    return [labels == label for label in range(1, count + 1)]


def widens_abruptly(component, image, level):
    """Eqs. 5 and 6, with the geodesic distance and λ = 1."""
    children = components(component & (image > level))
    return any((component & ~ndimage.binary_dilation(child)).any() for child in children)


def slow_residuals(image):
    """Eqs. 7-9, word for word."""
    image, residuals = image.astype(int), []
    while np.ptp(image):
        shaved = np.full_like(image, image.min())
        for top in np.unique(image):
            for component in components(image >= top):
                if image[component].min() == top and widens_abruptly(component, image, top):
                    for level in range(top + 1):
                        holder = next(c for c in components(image >= level) if c[component].all())
                        shaved[holder] = np.maximum(shaved[holder], level)
        residuals.append(image - shaved)
        image = shaved
    return np.dstack(residuals)


@pytest.mark.parametrize("seed", range(12))
def test_residuals_are_those_of_the_definition(seed):
    noise = np.random.default_rng(seed).random((6, 9))
    smooth = ndimage.gaussian_filter(noise, seed % 3 / 2)
    image = ((smooth - smooth.min()) / np.ptp(smooth) * (3 + seed)).astype(np.uint8)
    space = image_scale_space(image)
    residuals = pile_up(space, image, space.scale, space.scale[0] + 1)
    np.testing.assert_array_equal(residuals[..., :-1], slow_residuals(image))


def test_a_cone_is_one_feature_and_a_terrace_splits_it():
    cone = np.array([[0, 0, 1, 0, 0], [0, 1, 2, 1, 0], [0, 0, 1, 0, 0]], np.uint8)
    assert image_scale_space(cone).height.tolist() == [0, 2]
    cone[1, 0] = 1
    space = image_scale_space(cone)
    assert (space.height.tolist(), space.area.tolist()) == ([0, 1, 1], [15, 6, 1])


def test_a_flat_image_has_only_its_floor():
    assert image_scale_space(np.full((3, 4), 7, np.uint8)).summit.tolist() == [7]


def test_other_types_are_refused():
    with pytest.raises(ValueError, match="uint8"):
        image_scale_space(np.zeros((3, 3)))
