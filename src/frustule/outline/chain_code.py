"""Freeman chain codes, and the turns that they make."""

import math

import numpy as np

from frustule._compiled import kernel
from frustule._types import Floats, Integers

# The code of the link (dx, dy) is at [dy + 1, dx + 1].
_CODES = np.array([[5, 6, 7], [4, -1, 0], [3, 2, 1]])


def chain_turns(samples: Floats) -> Floats:
    """Lay each curve on a pixel grid, and say how its chain code turns near each sample.

    A chain code depends on how the curve lies on the grid, so the curve itself sets the grid:
    pixels are one step wide, the first sample is on one, and an axis runs through the centroid.

    Parameters
    ----------
    samples : (m, n, 2) array
        From `frustule.outline.sampling.resample`.

    Returns
    -------
    (m, n) array
        In eighths of a full turn, positive where the curve is convex. It is all noise until it is
        smoothed, and is then the curvature for each pixel.
    """
    points = samples.view(np.complex128)[..., 0]
    points = points - points[:, :1]
    axes = points.mean(axis=1, keepdims=True)
    steps = np.abs(points - np.roll(points, 1, axis=1)).max(axis=1, keepdims=True)
    posed = points * (axes.conj() / (np.abs(axes) * steps))
    return _turns(posed.view(np.float64).reshape(samples.shape))


@kernel
def _turns(rings: Floats) -> Floats:
    count, size = rings.shape[:2]
    turns = np.zeros((count, size))
    for index in range(count):
        codes = chain_code(rings[index])
        # Diagonal links count as longer, or a circle would seem to have four corners.
        length = passed = 0.0
        for code in codes:
            length += math.sqrt(1 + code % 2)
        for link, code in enumerate(codes):
            turn, place = (code - codes[link - 1] + 4) % 8 - 4, passed / length * size
            before = int(place)
            turns[index, before] += turn * (1 - (place - before))
            turns[index, (before + 1) % size] += turn * (place - before)
            passed += math.sqrt(1 + code % 2)
    return turns


@kernel
def chain_code(ring: Floats) -> Integers:
    """Freeman's code of a closed curve: a link to the pixel nearest each crossing of the grid.

    Link ``k`` points ``k * 45°`` from the x-axis towards the y-axis. Links that retrace the one
    before cancel, so a spur less than a pixel wide is left out.

    Parameters
    ----------
    ring : (n, 2) array of float
        Pixel centres lie at whole numbers. Points must be at most a pixel apart.

    Examples
    --------
    >>> chain_code(np.array([(0.0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)])).tolist()
    [0, 0, 2, 4, 4, 6]
    """
    size = len(ring)
    codes = np.empty(3 * size, np.int64)
    count = 0
    column, row = round(ring[0, 0]), round(ring[0, 1])
    for i in range(size):
        x, y = ring[i, 0], ring[i, 1]
        dx, dy = ring[(i + 1) % size, 0] - x, ring[(i + 1) % size, 1] - y
        at_x, at_y = _crossing(x, dx), _crossing(y, dy)
        for share in (min(at_x, at_y), max(at_x, at_y), 1.0 if i == size - 1 else math.inf):
            if share > 1:
                continue
            next_column, next_row = round(x + share * dx), round(y + share * dy)
            code = _CODES[np.sign(next_row - row) + 1, np.sign(next_column - column) + 1]
            column, row = next_column, next_row
            if code >= 0 and count > 0 and abs(code - codes[count - 1]) == 4:
                count -= 1
            elif code >= 0:
                codes[count] = code
                count += 1
    first = 0
    while count > first and abs(codes[first] - codes[count - 1]) == 4:
        first, count = first + 1, count - 1
    return codes[first:count]


@kernel
def _crossing(start: float, change: float) -> float:
    """The share of a step at which it reaches the next whole number; infinite if it stays put."""
    if change == 0:
        return math.inf
    return ((math.floor(start) + 1 if change > 0 else math.ceil(start) - 1) - start) / change
