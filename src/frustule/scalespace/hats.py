"""Top-hat and bottom-hat scale spaces of circular signals, in linear time.

Jalba, Wilkinson and Roerdink (2006, Eqs. 5-9) shave a signal again and again, each
time cutting every peak down to the first level at which it widens abruptly. On a
ring that happens only where two peaks merge or a flank has a plateau. So the whole
scale space is the max-tree of the signal's turning points and plateaus, which one
pass with a stack finds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from frustule._compiled import kernel
from frustule._types import Array, Floats, Integers
from frustule.errors import FrustuleError

FEATURE = np.dtype(
    [
        ("extremum", np.float64),
        ("base", np.float64),
        ("mean", np.float64),
        ("position", np.float64),
        ("start", np.int32),
        ("extent", np.int32),
        ("summit_extent", np.int32),
        ("parent", np.int32),
        ("scale", np.int32),
    ],
    align=True,
)
"""One row of a scale space; `hat_scale_spaces` explains the fields."""

PEAKS, VALLEYS = 1.0, -1.0
"""The sign by which a signal is multiplied to turn the features wanted into peaks."""


class ScaleSpaces(NamedTuple):
    """The scale spaces of many signals, one after another in one table."""

    features: Array
    """Rows of `FEATURE`; ``parent`` counts from the first row of the same signal."""
    offsets: Integers
    """Signal ``i`` owns the rows ``offsets[i]:offsets[i + 1]``."""

    def owners(self) -> Integers:
        """The signal that each row belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def hat_scale_spaces(signal: ArrayLike) -> tuple[Array, Array]:
    """Split a circular signal into its nested peaks and its nested valleys.

    Parameters
    ----------
    signal : array-like of shape (n,)
        Finite values; the last is a neighbour of the first. They are compared
        exactly, so round away any noise that should not count as a peak.

    Returns
    -------
    peaks, valleys : structured arrays
        A row for each feature, nested ones before those that they stand on.
        ``pandas.DataFrame(peaks)`` makes a table of them. The fields are

        extremum
            The signal's value at the summit of the peak or the floor of the valley.
        base
            The value at which the feature is cut off.
        mean
            Its mean value, once the features nested in it are cut off.
        position
            The middle of its summit, in samples.
        start, extent
            Its first sample and number of samples; it may run on past the last.
        summit_extent
            The number of samples in its flat summit, which is where nested
            features stand.
        parent
            The row of the feature that it stands on, or -1.
        scale
            The iteration ``s`` of Eq. 9 whose residual holds it.

    Examples
    --------
    Two small peaks stand on a wide one:

    >>> peaks, valleys = hat_scale_spaces([0, 1, 5, 2, 4, 1])
    >>> peaks[["extremum", "base", "start", "extent", "parent"]].tolist()
    [(5.0, 2.0, 2, 1, 2), (4.0, 2.0, 4, 1, 2), (2.0, 0.0, 1, 5, -1)]
    """
    values = np.array(signal, dtype=np.float64)
    if values.ndim != 1 or values.size == 0 or not np.isfinite(values).all():
        raise FrustuleError("signal must be a non-empty 1-D array of finite numbers")
    peaks, valleys = (
        build_scale_spaces(values[np.newaxis], sign).features.copy() for sign in (PEAKS, VALLEYS)
    )
    return peaks, valleys


def build_scale_spaces(signals: Floats, sign: float) -> ScaleSpaces:
    """Return the `PEAKS` or `VALLEYS` of each row of a finite ``(m, n)`` array."""
    # A signal has fewer features than samples, and rows never written cost nothing.
    features = np.empty(signals.size, FEATURE)
    offsets = np.zeros(len(signals) + 1, np.int64)
    _find_features(signals, sign, features, offsets)
    return ScaleSpaces(features[: offsets[-1]], offsets)


def stack_features(features: Array, sample_count: int, top: str = "extremum") -> Floats:
    """Rebuild a signal as blocks of the features' widths, piled on one another.

    Parameters
    ----------
    features : structured array
        Peaks or valleys, from `hat_scale_spaces`.
    sample_count : int
        The length of the signal.
    top : {"extremum", "mean"}
        The field that gives each block its height.

    Returns
    -------
    ndarray of shape (sample_count,)
        The height of the pile above the signal's minimum or, for valleys, its
        negative depth below the maximum.

    Examples
    --------
    >>> peaks, _ = hat_scale_spaces([0, 1, 5, 2, 4, 1])
    >>> stack_features(peaks, 6).tolist()
    [0.0, 2.0, 5.0, 2.0, 4.0, 2.0]
    """
    heights, starts = features[top] - features["base"], features["start"]
    steps = np.zeros(2 * sample_count)  # Twice round, for the blocks that pass the last sample.
    np.add.at(steps, starts, heights)
    np.add.at(steps, starts + features["extent"], -heights)
    return np.asarray(steps.cumsum().reshape(2, -1).sum(axis=0))


@kernel
def _find_features(signals: Floats, sign: float, features: Array, offsets: Integers) -> None:
    size = signals.shape[1]
    line, turns = np.empty(2 * size), np.empty(size, np.int64)
    # The features begun and not yet ended, from the lowest up.
    open_summit, open_first = np.empty(size + 1), np.empty(size + 1, np.int64)
    # The features ended whose parent has not, with their first samples.
    orphan_row, orphan_first = np.empty(size, np.int64), np.empty(size, np.int64)

    row = 0
    for index in range(len(signals)):
        turn_count, lowest = _unroll(signals, index, sign, line, turns)
        # No peak spans the lowest sample, so go round once from there.
        open_summit[0] = line[turns[lowest]]
        depth = orphans = last = 0
        for turn in range(lowest + 1, lowest + turn_count + 1):
            sample = turns[turn] if turn < turn_count else turns[turn - turn_count] + size
            first, level = sample, line[sample]
            while level < open_summit[depth]:
                summit, first = open_summit[depth], min(first, open_first[depth])
                depth -= 1
                base = max(level, open_summit[depth])

                # Each walk goes on from where the nested feature's stopped, so every sample is
                # passed once. Unsigned indices spare Numba its test for negative ones.
                while line[np.uint64(first - 1)] == summit:
                    first -= 1
                while line[np.uint64(last + 1)] == summit:
                    last += 1
                feature = features[row]
                middle, total = (first + last) / 2, summit * (last - first + 1)
                feature["position"] = middle if middle < size else middle - size
                feature["summit_extent"] = last - first + 1
                while line[np.uint64(first - 1)] > base:
                    first -= 1
                    total += line[np.uint64(first)]
                while line[np.uint64(last + 1)] > base:
                    last += 1
                    total += line[np.uint64(last)]

                feature["extremum"], feature["base"] = sign * summit, sign * base
                feature["mean"] = sign * total / (last - first + 1)
                feature["start"] = first if first < size else first - size
                feature["extent"] = last - first + 1
                feature["parent"], feature["scale"] = -1, 0
                while orphans > 0 and orphan_first[orphans - 1] >= first:
                    orphans -= 1
                    child = features[orphan_row[orphans]]
                    child["parent"] = row - offsets[index]
                    feature["scale"] = max(feature["scale"], child["scale"] + 1)
                orphan_row[orphans], orphan_first[orphans] = row, first
                orphans += 1
                row += 1
            if level > open_summit[depth]:
                depth += 1
                open_summit[depth], open_first[depth] = level, first
            last = sample
        offsets[index + 1] = row


@kernel
def _unroll(
    signals: Floats, index: int, sign: float, line: Floats, turns: Integers
) -> tuple[int, int]:
    """Lay a signal out twice, and list the samples at which it turns or is flat.

    Returns their number, and the place in the list of the lowest.
    """
    size = signals.shape[1]
    for sample in range(size):
        line[sample] = line[np.uint64(size + sample)] = sign * signals[index, sample]
    count, rise = 0, line[0] - line[size - 1]
    for sample in range(size):
        next_rise = line[sample + 1] - line[sample]
        turns[np.uint64(count)] = sample
        count += (min(rise, next_rise) <= 0) & (max(rise, next_rise) >= 0)
        rise = next_rise
    lowest = 0
    for turn in range(count):
        if line[turns[turn]] < line[turns[lowest]]:
            lowest = turn
    return count, lowest
