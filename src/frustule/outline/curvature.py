"""Curvature of closed curves, from a periodic cubic spline on centripetal knots."""

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from frustule._compiled import kernel
from frustule._types import Floats
from frustule.errors import FrustuleError
from frustule.outline.geometry import area

Parametrisation = Literal["arc", "knots", "samples"]

# Curves are solved side by side, so that each step of the recurrences is one vector
# instruction; this many keep the working arrays in the processor's cache.
_LANES = 32
# In the spline's equations a point's influence falls by 0.27 a step (0.5 at worst),
# so a sweep that starts this far back has forgotten where it began. That solves the
# periodic system with the plain tridiagonal algorithm.
_RUN_UP = 32


def curvature(points: ArrayLike, parametrisation: Parametrisation = "arc") -> Floats:
    """Return the signed curvature at each point of a closed curve.

    Parameters
    ----------
    points : array-like of shape (n, 2)
        At least three points in either direction, the first not repeated at the end.
        The spline passes through them, so smooth a traced outline first.
    parametrisation : {"arc", "knots", "samples"}
        The parameter by which ``x'y'' - x''y'`` is differentiated: the spline's own
        arc length, which gives the true curvature; its centripetal knots; or the
        points' index. The last two are scaled to the perimeter and agree with the
        first on evenly spaced points. Where smoothing has drawn points together,
        as it does in corners, they damp the curvature.

    Returns
    -------
    ndarray of shape (n,)
        In the inverse of the points' unit; positive where the curve is convex.

    Examples
    --------
    >>> angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    >>> circle = 4 * np.column_stack([np.cos(angles), np.sin(angles)])
    >>> float(curvature(circle)[0].round(3))
    0.25
    """
    curve = np.array(points, dtype=np.float64, order="C")
    if curve.shape[1:] != (2,) or len(curve) < 3 or not np.isfinite(curve).all():
        raise FrustuleError("points must be an (n, 2) array of finite numbers, with n >= 3")
    direction = math.copysign(1, area(curve))
    return direction * curvatures(curve[np.newaxis], parametrisation).ravel()


def curvatures(curves: Floats, parametrisation: Parametrisation) -> Floats:
    """Return `curvature`, of shape (m, n), for ``(m, n, 2)`` curves of positive area."""
    choices = get_args(Parametrisation)
    if parametrisation not in choices:
        raise FrustuleError(f"parametrisation must be one of {choices}, not {parametrisation!r}")
    result = np.empty(curves.shape[:2])
    _spline_curvatures(curves, parametrisation == "arc", parametrisation == "samples", result)
    return result


@kernel
def _spline_curvatures(curves: Floats, by_arc: bool, by_samples: bool, result: Floats) -> None:
    count, size = result.shape
    work = np.zeros((8, size, _LANES))
    slope_x, slope_y, step, factor = work[0], work[1], work[2], work[3]
    swept_x, swept_y, bend_x, bend_y = work[4], work[5], work[6], work[7]
    perimeter, knot_span = np.empty(_LANES), np.empty(_LANES)

    for block in range(0, count, _LANES):
        lanes = min(_LANES, count - block)
        for lane in range(lanes):
            curve = curves[block + lane]
            for i in range(size):
                after = i + 1 if i + 1 < size else 0
                slope_x[i, lane] = curve[after, 0] - curve[i, 0]
                slope_y[i, lane] = curve[after, 1] - curve[i, 1]

        # Eq. 4: knots lie the root of the chord apart. They are scaled at the end.
        perimeter[:] = 0.0
        knot_span[:] = 0.0
        for i in range(size):
            for lane in range(lanes):
                chord = math.sqrt(slope_x[i, lane] ** 2 + slope_y[i, lane] ** 2)
                root = max(math.sqrt(chord), 1e-75)  # points may coincide
                step[i, lane] = root
                slope_x[i, lane] /= root
                slope_y[i, lane] /= root
                perimeter[lane] += chord
                knot_span[lane] += root

        # Solve for the bends: a sixth of the second derivatives at the knots.
        work[3:] = 0.0
        for turn in range(-_RUN_UP, size):
            before, i = (turn - 1) % size, turn % size
            for lane in range(lanes):
                left, right = step[before, lane], step[i, lane]
                pivot = 1 / (2 * (left + right) - left * factor[before, lane])
                factor[i, lane] = right * pivot
                swept_x[i, lane] = pivot * (
                    slope_x[i, lane] - slope_x[before, lane] - left * swept_x[before, lane]
                )
                swept_y[i, lane] = pivot * (
                    slope_y[i, lane] - slope_y[before, lane] - left * swept_y[before, lane]
                )
        for turn in range(size + _RUN_UP, -1, -1):
            i, after = turn % size, (turn + 1) % size
            for lane in range(lanes):
                bend_x[i, lane] = swept_x[i, lane] - factor[i, lane] * bend_x[after, lane]
                bend_y[i, lane] = swept_y[i, lane] - factor[i, lane] * bend_y[after, lane]

        for i in range(size):
            before, after = (i - 1) % size, (i + 1) % size
            for lane in range(lanes):
                right = step[i, lane]
                dx = slope_x[i, lane] - right * (2 * bend_x[i, lane] + bend_x[after, lane])
                dy = slope_y[i, lane] - right * (2 * bend_y[i, lane] + bend_y[after, lane])
                # How fast the knots advance with the parameter chosen.
                if by_arc:
                    rate = 1 / max(math.sqrt(dx * dx + dy * dy), 1e-75)
                elif by_samples:
                    rate = (step[before, lane] + right) / 2 * size / perimeter[lane]
                else:
                    rate = knot_span[lane] / perimeter[lane]
                cross = 6 * (dx * bend_y[i, lane] - dy * bend_x[i, lane])
                factor[i, lane] = cross * rate**3
        for lane in range(lanes):
            for i in range(size):
                result[block + lane, i] = factor[i, lane]
