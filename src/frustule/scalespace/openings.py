"""Hat scale spaces from openings of growing size.

Jalba et al. (2005, section 2.3) open the signal with ever longer segments, and take a peak out
once its top-hat stops growing. A flat opening removes exactly the peak components narrower than
its segment, so a peak stops growing where its width jumps over a whole step. That can only be
where the max-tree branches or has a plateau: one pass over the features of `hats` replaces all
the openings.
"""

import numpy as np

from frustule._compiled import kernel
from frustule._types import Array, Booleans, Integers
from frustule.scalespace.hats import ScaleSpaces


def merge_by_openings(spaces: ScaleSpaces, step: int) -> ScaleSpaces:
    """Merge each feature into its parent unless openings that grow by `step` tell them apart.

    Parameters
    ----------
    spaces : ScaleSpaces
        Peaks or valleys, from `frustule.scalespace.hats.build_scale_spaces`.
    step : int
        At least 2. The opening at level ``l`` removes what is at most ``l * step`` samples wide.

    Returns
    -------
    ScaleSpaces
        In which ``scale`` is the level at which the feature was whole.
    """
    features = spaces.features.copy()
    distinct = _merge(features, spaces.offsets, step)
    return select(ScaleSpaces(features, spaces.offsets), distinct)


def select(spaces: ScaleSpaces, kept: Booleans) -> ScaleSpaces:
    """Keep some rows; each then stands on its nearest ancestor that is kept."""
    features, offsets = spaces.features.copy(), spaces.offsets
    rows_before = np.concatenate([[0], np.cumsum(kept)])
    _renumber_parents(features, offsets, kept, rows_before)
    return ScaleSpaces(features[kept], rows_before[offsets])


def innermost(spaces: ScaleSpaces) -> ScaleSpaces:
    """Keep the features in which no other is nested: one at most for each part of the signal."""
    features, offsets = spaces
    parents = features["parent"] + offsets[spaces.owners()]
    kept = np.ones(len(features), np.bool_)
    kept[parents[features["parent"] >= 0]] = False
    return select(spaces, kept)


@kernel
def _merge(features: Array, offsets: Integers, step: int) -> Booleans:
    distinct = np.ones(len(features), np.bool_)
    for index in range(len(offsets) - 1):
        for row in range(offsets[index], offsets[index + 1]):
            feature = features[row]
            feature["scale"] = (feature["extent"] + step - 1) // step
            if feature["parent"] < 0:
                continue
            parent = features[offsets[index] + feature["parent"]]
            # A parent's summit never changes in width, though a merged peak may rise from it.
            if parent["summit_extent"] > (feature["scale"] + 1) * step:
                continue
            distinct[row] = False
            volume = (feature["mean"] - feature["base"]) * feature["extent"]
            parent["mean"] += volume / parent["extent"]
            if abs(feature["extremum"] - parent["base"]) > abs(parent["extremum"] - parent["base"]):
                parent["extremum"], parent["position"] = feature["extremum"], feature["position"]
    return distinct


@kernel
def _renumber_parents(
    features: Array, offsets: Integers, kept: Booleans, rows_before: Integers
) -> None:
    for index in range(len(offsets) - 1):
        first = offsets[index]
        for row in range(offsets[index + 1] - 1, first - 1, -1):  # Parents come first, this way.
            parent = first + features[row]["parent"]
            if parent >= first and kept[parent]:
                features[row]["parent"] = rows_before[parent] - rows_before[first]
            elif parent >= first:
                features[row]["parent"] = features[parent]["parent"]
