"""The outer border of a region, from the Freeman chain that links its border pixels."""

from __future__ import annotations

import numpy as np

from frustule._types import Floats, Integers
from frustule.outline.geometry import area

#: The (x, y) step of each code: 0 is east, and they turn anticlockwise on the screen.
STEPS = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])

_CODES = np.array([(3, 2, 1), (4, -1, 0), (5, 6, 7)])
_DIAMOND = np.array([(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)])


def codes_of(steps: Integers) -> Integers:
    """The code of each of ``(n, 2)`` steps to a neighbouring pixel; staying put has none."""
    codes: Integers = _CODES[steps[:, 1] + 1, steps[:, 0] + 1]
    return codes[codes >= 0]


def chain_border(codes: Integers) -> Floats:
    """The middle of each outer side of a closed chain's pixels, the first of which is at (0, 0).

    This is what marching squares gives for their mask, in time that grows with the border and not
    the area. A line through the pixels' centres would lose half a pixel all round.

    >>> float(abs(area(chain_border(np.repeat([6, 0, 2, 4], 9)))))
    99.5
    """
    if not len(codes):
        return _DIAMOND.copy()
    if area(STEPS[codes].cumsum(axis=0).astype(np.float64)) > 0:
        codes = (codes[::-1] + 4) % 8
    centres = STEPS[codes].cumsum(axis=0) + 0.5
    # The outside is swept anticlockwise, from the way back to the way on.
    turns = np.arange(1, 8)
    back = codes[:, None] + 4
    directions = (back + turns) & 7
    is_outside = turns <= (np.roll(codes, -1)[:, None] - back - 1) & 7
    pixel, turn = np.nonzero(is_outside & (directions & 1 == 0))
    border: Floats = centres[pixel] + STEPS[directions[pixel, turn]] / 2
    return border
