"""The compiled core of the elastic matcher: cyclic alignment of two profiles.

A table holds the cost of pairing point ``i`` of one outline with point ``j`` of the other. A path
through it steps by (1, 1), (1, 2) or (2, 1), so a stretch of one outline may meet from half to
twice as much of the other. No step stays in its row: a whole row is therefore one vector operation,
and with the columns joined into a cylinder, one sweep tries every start point at once.

Tables are flat, and their sizes constant, because that is what lets LLVM vectorise these loops.
"""

from __future__ import annotations

import numpy as np

from frustule._compiled import kernel
from frustule._types import Floats32, Integers

#: Points along an outline.
POINTS = 96
#: Measurements at a point. A mirror keeps the first half and negates the second.
CHANNELS = 16

_HALF = CHANNELS // 2 * POINTS
_VIEW = CHANNELS * POINTS
# Two rows above the table and a vector's width to its left repeat the far side of the cylinder.
_MARGIN = 16
_WIDTH = _MARGIN + POINTS
_ORIGIN = 2 * _WIDTH + _MARGIN
_TABLE = (POINTS + 2) * _WIDTH

_STRETCH_COST = np.float32(0.25)
_SKIPPED_SHARE = np.float32(0.5)
_UNREACHABLE = np.float32(1e9)


def align_pairs(
    first: Floats32, second: Floats32, rows: Integers, columns: Integers, mirror: bool
) -> Floats32:
    """Mean cost a point of aligning ``first[rows[k]]`` with ``second[columns[k]]``, for each k.

    Profiles are ``(n, 2, CHANNELS, POINTS)``. The result is ``(len(rows), 2)``: outline and body.
    """
    first, second = (
        np.require(profiles, np.float32, ["C", "W"]).reshape(-1, 2 * _VIEW)
        for profiles in (first, second)
    )
    # Looking the indices up checks them, which the kernel does not, and resolves negative ones.
    rows, columns = np.arange(len(first))[rows], np.arange(len(second))[columns]
    costs = np.empty((len(rows), 2), np.float32)
    _align_pairs(first, second, rows, columns, bool(mirror), _blank_tables(5), costs)
    return costs


def _blank_tables(count: int) -> Floats32:
    """Tables whose rows start on 64-byte cache lines, which saves a sixth of the time."""
    room = np.zeros(count * _TABLE + _MARGIN, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + count * _TABLE].reshape(count, _TABLE)


@kernel
def _align_pairs(
    first: Floats32,
    second: Floats32,
    rows: Integers,
    columns: Integers,
    mirror: bool,
    tables: Floats32,
    costs: Floats32,
) -> None:
    for pair in range(len(rows)):
        one, other = first[rows[pair]], second[columns[pair]]
        outline, body = one[:_VIEW], one[_VIEW:]
        other_outline, other_body = other[:_VIEW], other[_VIEW:]
        costs[pair, 0] = costs[pair, 1] = _align(outline, other_outline, mirror, tables)
        if _differ(outline, body) or _differ(other_outline, other_body):
            costs[pair, 1] = _align(body, other_body, mirror, tables)


@kernel
def _differ(one: Floats32, other: Floats32) -> bool:
    differences = 0
    for i in range(_VIEW):
        differences += one[i] != other[i]
    return differences > 0


@kernel
def _align(one: Floats32, other: Floats32, mirror: bool, tables: Floats32) -> float:
    """Find the best open path from any start, then the best closed one through its end."""
    split = 0
    while one[split] == other[split]:
        split += 1
        if split == _VIEW:
            return 0.0
    # Taking the pair in dictionary order makes the distance symmetric to the last bit.
    down = one if one[split] < other[split] else other
    across = other if one[split] < other[split] else one

    # A bare literal as an argument would have its kernel compiled a second time.
    zeros, shared, totals = tables[2], tables[3], tables[4]
    _add_costs(down[:_HALF], across[:_HALF], np.int64(1), zeros, shared)
    least, best_side, best_end = _UNREACHABLE, 0, 0
    for side in range(2 if mirror else 1):
        _add_costs(down[_HALF:], across[_HALF:], 1 - 2 * side, shared, tables[side])
        _sweep(tables[side], np.int64(-1), totals)
        for end in range(POINTS):
            total = totals[_TABLE - POINTS + end]
            if total < least:
                least, best_side, best_end = total, side, end
    _sweep(tables[best_side], best_end, totals)
    return float(totals[_TABLE - POINTS + best_end]) / POINTS


@kernel(fastmath=True)
def _add_costs(
    one: Floats32, other: Floats32, sign: int | np.int64, base: Floats32, costs: Floats32
) -> None:
    """Add city-block distances over half the channels to `base`; `sign` -1 mirrors `one`."""
    factor = np.float32(sign)
    for row in range(POINTS):
        i = np.uint8((POINTS + sign * row) % POINTS)  # Unsigned, or the loads become gathers.
        for j in range(POINTS):
            cost = base[_ORIGIN + i * _WIDTH + j]
            for channel in range(CHANNELS // 2):
                cost += abs(factor * one[channel * POINTS + i] - other[channel * POINTS + j])
            costs[_ORIGIN + row * _WIDTH + j] = cost
        costs[_ORIGIN + row * _WIDTH - 1] = costs[_ORIGIN + row * _WIDTH + POINTS - 1]
    for j in range(_WIDTH):
        costs[_WIDTH + j] = costs[_TABLE - _WIDTH + j]


@kernel(fastmath=True)
def _sweep(costs: Floats32, start: int | np.int64, totals: Floats32) -> None:
    """Total the cheapest paths that follow on from column `start`, or from any if it is -1."""
    for j in range(_WIDTH):
        totals[j] = _UNREACHABLE
        totals[_WIDTH + j] = 0 if start < 0 or (j - _MARGIN) % POINTS == start else _UNREACHABLE
    for row in range(POINTS):
        for j in range(POINTS):
            cell = _ORIGIN + row * _WIDTH + j
            stretched = min(
                totals[cell - _WIDTH - 2] + _SKIPPED_SHARE * costs[cell - 1],
                totals[cell - 2 * _WIDTH - 1] + _SKIPPED_SHARE * costs[cell - _WIDTH],
            )
            totals[cell] = costs[cell] + min(totals[cell - _WIDTH - 1], stretched + _STRETCH_COST)
        for cell in range(_ORIGIN + row * _WIDTH - 2, _ORIGIN + row * _WIDTH):
            totals[cell] = totals[cell + POINTS]
