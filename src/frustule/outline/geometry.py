"""Area, perimeter and centroid of closed curves, given as ``(..., n, 2)`` arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from frustule._types import Floats


def area(ring: Floats) -> Any:
    """The enclosed area: positive for a ring that runs clockwise on the screen.

    >>> float(area(np.array([(0, 0), (10, 0), (10, 10), (0, 10)])))
    100.0
    """
    return _triangle_areas(ring - ring[..., :1, :]).sum(axis=-1)


def perimeter(ring: Floats) -> Any:
    """The length of the curve, its closing edge included."""
    return np.linalg.norm(np.roll(ring, -1, axis=-2) - ring, axis=-1).sum(axis=-1)


def centroid(ring: Floats) -> Floats:
    """The centre of the enclosed area, as ``(..., 2)``."""
    local = ring - ring[..., :1, :]
    areas = _triangle_areas(local)[..., None]
    centres = (local[..., :-1, :] + local[..., 1:, :]) / 3
    centre: Floats = ring[..., 0, :] + (areas * centres).sum(axis=-2) / areas.sum(axis=-2)
    return centre


def _triangle_areas(local: Floats) -> Floats:
    """The signed area between each edge and the origin, where the ring starts."""
    x, y = local[..., 0], local[..., 1]
    return (x[..., :-1] * y[..., 1:] - y[..., :-1] * x[..., 1:]) / 2
