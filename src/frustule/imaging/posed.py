"""A specimen's picture, read in the valve's own coordinates."""

from __future__ import annotations

import cv2
import numpy as np

from frustule._types import Floats, Floats32
from frustule.errors import OutlineError
from frustule.outline.measures import Sections
from frustule.specimen import Specimen


def grey_levels_at(specimen: Specimen, points: Floats, spacing: float) -> Floats32:
    """Read a specimen's picture at a grid of points.

    Parameters
    ----------
    specimen : Specimen
        With an `image`, grey or colour, of any type. Beyond its edge the last pixel is repeated.
    points : ndarray of shape (rows, columns, 2)
        In the coordinates of `Specimen.true_outline`.
    spacing : float
        How far apart the points are. Finer detail is averaged away first, so it cannot alias.

    Returns
    -------
    ndarray of shape (rows, columns)
    """
    grey = _grey_picture(specimen)
    height, width = grey.shape
    extent = np.array([width, height * specimen.pixel_aspect])
    size = np.clip(np.rint(extent / spacing), 1, (width, height)).astype(int)
    if tuple(size) != (width, height):
        grey = np.asarray(cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA))
    origin = np.multiply(specimen.image_origin, (1, specimen.pixel_aspect))
    # OpenCV puts the centre of the first pixel at 0, and outlines put it at 0.5.
    x, y = (
        ((points[..., axis] - origin[axis]) * (size[axis] / extent[axis]) - 0.5).astype(np.float32)
        for axis in range(2)
    )
    return np.asarray(cv2.remap(grey, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def posed_points(sections: Sections, along: Floats, across: Floats) -> Floats:
    """Turn distances along and across the apical axis, which broadcast, into ``(..., 2)`` points."""
    return np.stack(
        [
            sections.centre[axis] + along * sections.axis[axis] + across * sections.normal[axis]
            for axis in range(2)
        ],
        axis=-1,
    )


def _grey_picture(specimen: Specimen) -> Floats32:
    image, name = specimen.image, specimen.id or specimen.source or "specimen"
    if image is None:
        raise OutlineError(name, "it has no picture")
    if image.ndim not in (2, 3) or image.size == 0:
        raise OutlineError(name, f"its picture must be (h, w) or (h, w, 3), not {image.shape}")
    grey = image.astype(np.float32) if image.ndim == 2 else image[..., :3].mean(2, dtype=np.float32)
    if image.dtype.kind == "f" and not np.isfinite(grey).all():
        raise OutlineError(name, "its picture has values that are not finite (NaN or infinity)")
    return grey
