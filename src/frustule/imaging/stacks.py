"""Merging a focus stack into one picture that is sharp everywhere."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from frustule._types import Array

_GRAIN = 1.0
_NEIGHBOURHOOD = 5.0
_PREFERENCE = 4


def merge_focus(planes: Iterable[Array]) -> Array:
    """Blend planes, each weighted by how much fine detail it has around each pixel.

    The weights are steep, so the sharpest plane all but wins; picking it outright would leave
    seams, which an outliner takes for edges.

    Parameters
    ----------
    planes : iterable of (h, w) or (h, w, 3) arrays
        Aligned, and of one dtype, which the result keeps.
    """
    blend: Array | float = 0.0
    total: Array | float = 0.0
    for plane in planes:
        values = np.atleast_3d(plane).astype(np.float64)
        smooth = cv2.GaussianBlur(values.mean(axis=2), (0, 0), _GRAIN)
        detail = cv2.GaussianBlur(cv2.Laplacian(smooth, -1) ** 2, (0, 0), _NEIGHBOURHOOD)
        weight = detail[..., None] ** _PREFERENCE + 1e-200
        blend, total = blend + weight * values, total + weight
    merged = np.reshape(blend / total, plane.shape)
    return (merged if plane.dtype.kind == "f" else merged.round()).astype(plane.dtype)
