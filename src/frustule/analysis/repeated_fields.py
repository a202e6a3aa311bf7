"""Find fields that were photographed or saved twice, from how their objects lie."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from frustule._types import Floats

# Two boxes are the same valve when they agree within this share of a typical valve.
_TOLERANCE = 0.04
# Fewer valves than this can fall into the same pattern by chance.
_FEWEST_MATCHES = 3
# A field repeats another when at least this share of its objects is found there.
_SHARE_REPEATED = 2 / 3
_CANDIDATES = 4


def find_repeats(fields: Sequence[Floats]) -> dict[int, int]:
    """Find the fields whose objects repeat the pattern of an earlier field.

    This finds a picture saved again in another format, and a field photographed again
    after the stage moved a little. Each object and its nearest neighbour make a key
    that a shift leaves unchanged; fields that share a key are then compared in full.

    Parameters
    ----------
    fields : sequence of ndarray of shape (n_objects, 4)
        The left, top, right and bottom of each object's box, in pixels.

    Returns
    -------
    dict of int to int
        For each repeat, the position of the earlier field that it repeats.
    """
    usable = [index for index, boxes in enumerate(fields) if len(boxes) >= _FEWEST_MATCHES]
    if len(usable) < 2:
        return {}
    boxes = np.concatenate([fields[index] for index in usable])
    owners = np.repeat(usable, [len(fields[index]) for index in usable])
    keys = np.concatenate([_neighbour_keys(fields[index]) for index in usable])
    tolerance = _TOLERANCE * float(np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1)))
    distances, twins = KDTree(keys).query(
        keys, k=_CANDIDATES, p=np.inf, distance_upper_bound=tolerance
    )
    repeats: dict[int, int] = {}
    for one, rank in zip(*np.nonzero(np.isfinite(distances)), strict=True):
        other = twins[one, rank]
        later, earlier = int(owners[one]), int(owners[other])
        if earlier < later and later not in repeats:
            shift = np.tile(boxes[other, :2] - boxes[one, :2], 2)
            if _is_found_in(fields[later] + shift, fields[earlier], tolerance):
                repeats[later] = earlier
    return repeats


def _neighbour_keys(boxes: Floats) -> Floats:
    corners, sizes = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    nearest = KDTree(corners).query(corners, k=2)[1][:, 1]
    return np.hstack([sizes, sizes[nearest], corners[nearest] - corners])


def _is_found_in(boxes: Floats, others: Floats, tolerance: float) -> bool:
    distances = KDTree(others).query(boxes, p=np.inf)[0]
    matches = int(np.count_nonzero(distances <= tolerance))
    return matches >= max(_FEWEST_MATCHES, _SHARE_REPEATED * len(boxes))
