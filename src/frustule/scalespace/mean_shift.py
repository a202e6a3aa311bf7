"""Mean-shift clustering with the Epanechnikov kernel and an automatic width."""

import math

import numpy as np
from numpy.typing import ArrayLike

from frustule._compiled import kernel
from frustule._types import Floats, Integers
from frustule.errors import FrustuleError

# With this kernel the points meet in a few steps; the limit only guards against rounding.
_MOST_STEPS = 100


def mean_shift(points: ArrayLike, width: float | None = None) -> Integers:
    """Cluster points by moving each to the mean of its neighbours until none moves.

    This is Fukunaga and Hostetler's original, in which the data themselves move; scikit-learn's
    `MeanShift` climbs a density that stays fixed.

    Parameters
    ----------
    points : array-like of shape (n,) or (n, d)
    width : float, optional
        The radius of a neighbourhood. By default, Silverman's optimal width for the Epanechnikov
        kernel.

    Returns
    -------
    (n,) array of int
        Clusters are numbered in the order of their first points.

    Examples
    --------
    >>> mean_shift([0.0, 0.1, 5.0, 0.2, 5.1]).tolist()
    [0, 0, 1, 0, 1]
    """
    values = np.array(points, dtype=np.float64, order="C")
    if values.ndim not in (1, 2) or not np.isfinite(values).all():
        raise FrustuleError("points must be an (n,) or (n, d) array of finite numbers")
    if width is not None and not width > 0:
        raise FrustuleError(f"width must be positive, not {width}")
    columns = values[:, None] if values.ndim == 1 else values
    return mean_shift_groups(columns, np.array([0, len(values)], np.int64), float(width or 0))


@kernel
def mean_shift_groups(points: Floats, offsets: Integers, width: float) -> Integers:
    """`mean_shift` each of ``points[offsets[i]:offsets[i + 1]]``; a `width` of 0 is automatic."""
    labels = np.empty(len(points), np.int64)
    places, moved = points.copy(), np.empty_like(points)
    dimensions = points.shape[1]
    for group in range(len(offsets) - 1):
        first, end = offsets[group], offsets[group + 1]
        radius = width if width > 0 else optimal_width(points[first:end])
        for _ in range(_MOST_STEPS):
            for i in range(first, end):
                neighbours = 0
                moved[i] = 0.0
                for j in range(first, end):
                    if _are_neighbours(places, i, j, radius):
                        neighbours += 1
                        for axis in range(dimensions):
                            moved[i, axis] += places[j, axis]
                for axis in range(dimensions):
                    moved[i, axis] /= neighbours
            farthest = 0.0
            for i in range(first, end):
                for axis in range(dimensions):
                    farthest = max(farthest, abs(moved[i, axis] - places[i, axis]))
                    places[i, axis] = moved[i, axis]
            if farthest <= 1e-9 * radius:
                break

        clusters = 0
        for i in range(first, end):
            j = first
            while not _are_neighbours(places, i, j, radius):
                j += 1
            labels[i] = labels[j] if j < i else clusters
            clusters += j == i
    return labels


@kernel
def optimal_width(points: Floats) -> float:
    """Silverman's window width for the Epanechnikov kernel, for ``(n, d)`` points."""
    count, dimensions = points.shape
    squares = 0.0
    for axis in range(dimensions):
        mean = 0.0
        for i in range(count):
            mean += points[i, axis] / count
        for i in range(count):
            squares += (points[i, axis] - mean) ** 2
    unit_ball = math.pi ** (dimensions / 2) / math.gamma(dimensions / 2 + 1)
    constant = 8 * (dimensions + 4) * (2 * math.sqrt(math.pi)) ** dimensions / unit_ball
    deviation = math.sqrt(squares / (count * dimensions))
    return float((constant / count) ** (1 / (dimensions + 4)) * deviation)


@kernel
def _are_neighbours(places: Floats, i: int, j: int, radius: float) -> bool:
    squared = 0.0
    for axis in range(places.shape[1]):
        squared += (places[i, axis] - places[j, axis]) ** 2
    return squared <= radius**2
