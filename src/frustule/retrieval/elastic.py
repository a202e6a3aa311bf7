"""The elastic distance between outlines that `frustule.retrieval.profiles.describe` has prepared.

Examples
--------
>>> from frustule.retrieval.profiles import describe
>>> square, kite = [(0, 0), (1, 0), (1, 1), (0, 1)], [(0, 0), (1, 1), (0, 4), (-1, 1)]
>>> profiles = describe([square, kite, [(5, 5), (7, 7), (5, 9), (3, 7)]])
>>> (match_pairs(profiles, profiles, 0, [1, 2]) < 1e-3).tolist()
[False, True]
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from frustule._parallel import Progress, map_in_threads, slices
from frustule._types import Floats, Floats32
from frustule.retrieval.alignment import align_pairs

# Bodies that match better than their outlines do take this share of the distance.
_BODY_SHARE = 0.7
_PAIRS_A_TASK = 2048


def match_pairs(
    first: Floats32,
    second: Floats32,
    rows: ArrayLike,
    columns: ArrayLike,
    *,
    mirror: bool = True,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Elastic distances between chosen pairs: ``first[rows]`` and ``second[columns]``.

    Parameters
    ----------
    first, second : arrays from `describe`
    rows, columns : integer arrays
        They are broadcast together, and the result has their shape. For a shortlist of shape
        ``(len(first), k)``, pass ``np.arange(len(first))[:, None]`` and the shortlist.
    mirror : bool
        Whether an outline may match the other's mirror image.
    n_jobs : int, optional
        Threads.
    progress : callable, optional
        Called with ``(done, total)``.
    """
    rows, columns = np.broadcast_arrays(rows, columns)
    distances = np.empty(rows.shape)

    def match(task: slice) -> None:
        costs = align_pairs(first, second, rows.flat[task], columns.flat[task], mirror)
        outline, body = costs.astype(np.float64).T
        distances.flat[task] = outline - _BODY_SHARE * np.maximum(outline - body, 0)

    map_in_threads(match, slices(distances.size, _PAIRS_A_TASK), n_jobs, progress)
    return distances


def match_all(
    first: Floats32,
    second: Floats32 | None = None,
    *,
    mirror: bool = True,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Elastic distances from each of `first` to each of `second`, or to each other."""
    if second is not None:
        rows, columns = np.ogrid[: len(first), : len(second)]
        return match_pairs(
            first, second, rows, columns, mirror=mirror, n_jobs=n_jobs, progress=progress
        )
    distances = np.zeros((len(first), len(first)))

    def match_with_later(row: int) -> None:
        later = np.arange(row + 1, len(first))
        distances[row, later] = match_pairs(first, first, row, later, mirror=mirror)
        distances[later, row] = distances[row, later]

    map_in_threads(match_with_later, range(len(first)), n_jobs, progress)
    return distances
