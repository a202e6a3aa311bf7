"""A vector that describes a valve's face, whatever its pose, contrast and magnification.

Most of it is the covariance of the maps in `face_channels` over the face (Tuzel et al. 2006): which
densities, directions and dots occur together, and where. Its matrix logarithm makes such
covariances comparable by Euclidean distance. Nothing here is learnt from data.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from frustule._parallel import Progress, map_in_threads
from frustule._types import Floats32
from frustule.imaging import face_channels as channels
from frustule.imaging.posed import pose_valve
from frustule.specimen import Specimen

#: Raised whenever `face_features` gives other numbers, so that stored models are rebuilt.
VERSION = 1

_CHANNEL_COUNT = 82
FEATURE_COUNT = _CHANNEL_COUNT * (_CHANNEL_COUNT + 1) // 2

# Added to every variance, so that the logarithm does not magnify maps that hardly vary.
_VARIANCE_FLOOR = 0.15


def face_features(
    specimens: Iterable[Specimen], n_jobs: int | None = None, progress: Progress | None = None
) -> Floats32:
    """Describe the faces of specimens that carry pictures.

    Returns
    -------
    ndarray of shape (len(specimens), FEATURE_COUNT)
    """
    rows = map_in_threads(_describe, list(specimens), n_jobs, progress)
    return np.array(rows, np.float32).reshape(-1, FEATURE_COUNT)


def _describe(specimen: Specimen) -> Floats32:
    valve = pose_valve(specimen)
    pictures = channels.pyramid(valve)
    maps = (
        np.log(channels.stria_strengths(valve, pictures) + 0.1),
        4 * channels.relief(valve, pictures),
        4 * np.sqrt(channels.hat_heights(valve, pictures)),
        2 * channels.places(valve),
    )
    cover = valve.cover.ravel()
    cells = np.concatenate([each.reshape(-1, cover.size) for each in maps])
    return _log_covariance(cells[:, cover > 0], cover[cover > 0] / cover.sum())


def _log_covariance(values: Floats32, weights: Floats32) -> Floats32:
    centred = values - (values @ weights)[:, None]
    variances, axes = np.linalg.eigh((centred * weights) @ centred.T)
    logarithm = (axes * np.log(variances + _VARIANCE_FLOOR)) @ axes.T
    return np.asarray(logarithm[np.triu_indices(len(values))])
