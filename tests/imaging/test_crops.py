import numpy as np
import pytest

from frustule.errors import FrustuleError
from frustule.imaging.crops import as_grey, cut_out

RAMP = np.tile(np.arange(256, dtype=np.uint8), (4, 1))


@pytest.mark.parametrize(
    "saved",
    [
        RAMP.astype(np.uint16) * 16,
        RAMP / 255,
        RAMP.astype(np.int16) - 300,
        np.dstack([RAMP] * 3),
        np.dstack([RAMP] * 4).astype(np.float32),
        np.dstack([RAMP, RAMP[:, ::-1]]),
    ],
)
def test_any_way_of_holding_a_picture_gives_the_same_grey(saved):
    assert np.array_equal(as_grey(saved), RAMP)


def test_missing_values_and_a_hot_pixel_do_not_set_the_range():
    picture = np.tile(np.arange(256.0), (256, 1))
    picture[0, :3] = np.nan, np.inf, 1e9
    assert np.array_equal(as_grey(picture)[1], RAMP[0])


@pytest.mark.parametrize("pixels", [np.zeros(5), np.zeros((0, 4)), np.zeros((9, 9, 9)), [["a"]]])
def test_what_is_no_picture_is_refused(pixels):
    with pytest.raises(FrustuleError, match="a picture must"):
        as_grey(pixels)


def test_a_crop_is_a_copy_that_knows_its_place():
    picture = np.random.default_rng(0).integers(256, size=(90, 120), dtype=np.uint8)
    image, (x, y) = cut_out(picture, np.array([(70.5, 30), (119, 50), (90, 60)]))
    assert np.array_equal(image, picture[y : y + len(image), x:])
    assert not np.shares_memory(image, picture)
