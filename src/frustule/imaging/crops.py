"""Eight-bit grey versions of pictures, and the crops that specimens carry."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import ArrayLike

from frustule._types import Array, Bytes
from frustule.errors import FrustuleError

_MARGIN_SHARE = 0.08
_LEAST_MARGIN = 8
# Hot and dead pixels must not set the range of a picture that has more than eight bits.
_RANGE_PERCENTILES = (0.01, 99.99)
_RANGE_SAMPLES = 250_000


def as_grey(pixels: ArrayLike) -> Bytes:
    """Return an ``(h, w)`` or ``(h, w, channels)`` picture of any type as 8-bit grey.

    Eight-bit levels are kept as they are; any others are stretched over the full range.
    Channels are taken as grey or RGB, either of them with alpha, which is ignored.

    Examples
    --------
    >>> as_grey(np.array([[1000, 2000, 3000]], np.uint16)).tolist()
    [[0, 128, 255]]
    """
    picture = np.asarray(pixels)
    channels = picture.shape[2] if picture.ndim == 3 else 1
    if picture.ndim not in (2, 3) or channels > 4 or not picture.size:
        raise FrustuleError(f"a picture must be an (h, w) or (h, w, 3) array, not {picture.shape}")
    if picture.dtype.kind not in "buif":
        raise FrustuleError(f"a picture must hold real numbers, not {picture.dtype}")
    if picture.dtype != np.uint8:
        picture = picture.astype(np.float32)
    if channels >= 3:
        picture = cv2.cvtColor(np.ascontiguousarray(picture[..., :3]), cv2.COLOR_RGB2GRAY)
    elif picture.ndim == 3:
        picture = picture[..., 0]
    return np.ascontiguousarray(picture) if picture.dtype == np.uint8 else _stretched(picture)


def _stretched(levels: Array) -> Bytes:
    known = np.isfinite(levels)
    sample = levels[known][:: 1 + levels.size // _RANGE_SAMPLES]
    if not sample.size:
        return np.zeros(levels.shape, np.uint8)
    low, high = np.percentile(sample, _RANGE_PERCENTILES, method="nearest")
    filled = np.clip(np.where(known, levels, np.median(sample)), low, high)
    return np.asarray(np.rint((filled - low) / ((high - low) or 1) * 255), np.uint8)


def cut_out(pixels: Array, outline: Array) -> tuple[Bytes, tuple[int, int]]:
    """Copy the part of a picture around an outline, with a margin, as 8-bit grey.

    Parameters
    ----------
    pixels : (h, w) or (h, w, 3) array
        The whole picture.
    outline : (n, 2) array
        Points (x, y) in the picture.

    Returns
    -------
    image : (rows, columns) uint8 array
        The crop, which stops at the picture's frame.
    origin : (x, y)
        Its top-left corner in the picture.

    Examples
    --------
    >>> image, origin = cut_out(np.zeros((100, 100), np.uint8), np.array([(20, 4), (50, 30)]))
    >>> image.shape, origin
    ((38, 46), (12, 0))
    """
    margin = max(_LEAST_MARGIN, _MARGIN_SHARE * float(np.ptp(outline, axis=0).max()))
    size = np.array(pixels.shape[1::-1])
    start = np.clip(np.floor(outline.min(axis=0) - margin), 0, size - 1).astype(int)
    stop = np.clip(np.ceil(outline.max(axis=0) + margin), start + 1, size).astype(int)
    crop = as_grey(pixels[start[1] : stop[1], start[0] : stop[0]])
    return crop.copy(), (int(start[0]), int(start[1]))
