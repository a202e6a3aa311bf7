"""Tracing the border of a region between its pixels."""

from __future__ import annotations

import contourpy
import numpy as np

from frustule._types import Array, Floats
from frustule.errors import FrustuleError
from frustule.outline.geometry import area


def trace(image: Array, level: float = 0.5) -> Floats:
    """Outline the largest region above `level`, by marching squares; holes are ignored.

    Pixels that meet at a corner are connected, and a region that touches the frame is closed
    along it. Pixel ``[row, column]`` covers the square from ``(column, row)`` to one further.

    Parameters
    ----------
    image : (h, w) array
        A mask, or grey levels, between which the border is interpolated.

    Returns
    -------
    (n, 2) array
        Points (x, y), clockwise on the screen, without a closing point.

    Examples
    --------
    >>> round(area(trace(np.ones((10, 10), bool))), 1).item()
    99.5
    """
    inside = image > level
    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(rows):
        raise FrustuleError("the mask is blank: there is nothing to outline")
    top, left = max(rows[0] - 1, 0), max(columns[0] - 1, 0)
    heights = image[top : rows[-1] + 2, left : columns[-1] + 2].astype(np.float64) - level

    # Mirroring the outermost heights below the level puts the border exactly on the frame.
    padded = -np.abs(np.pad(heights, 1, mode="edge"))
    padded[1:-1, 1:-1] = heights
    # In a mask, pixels that meet at a corner balance exactly; a nudge joins them every time.
    padded[padded > 0] *= 1 + 1e-12

    lines = contourpy.contour_generator(z=padded, line_type="Separate").lines(0)
    ring = max((np.asarray(line)[:-1] for line in lines), key=lambda ring: abs(area(ring)))
    ring = (ring + np.array([left - 0.5, top - 0.5])).round(9)
    return np.ascontiguousarray(ring if area(ring) > 0 else ring[::-1])
