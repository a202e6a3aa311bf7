"""A short vector for each outline, whose nearest neighbours are worth matching elastically."""

from __future__ import annotations

import numpy as np
from scipy.fft import rfft

from frustule._types import Floats32
from frustule.retrieval.alignment import CHANNELS

#: Raise this with any change to profiles or signatures: saved galleries are then indexed afresh.
SIGNATURE_VERSION = 1

# Stretching an outline moves power between neighbouring harmonics, so higher ones are pooled.
_BAND_STARTS = (1, 2, 3, 4, 6, 10)
SIGNATURE_LENGTH = CHANNELS * len(_BAND_STARTS) + CHANNELS // 2


def signatures(profiles: Floats32) -> Floats32:
    """Each measurement's mean and amplitude spectrum, which no start point or mirror changes.

    Parameters
    ----------
    profiles : array from `frustule.retrieval.profiles.describe`

    Returns
    -------
    (len(profiles), 104) float32 array
        To be compared by Euclidean distance.
    """
    spectra = rfft(profiles, norm="forward")
    power = np.add.reduceat(spectra.real**2 + spectra.imag**2, _BAND_STARTS, axis=-1)
    # A power under a half keeps the strongest harmonics from drowning the rest.
    amplitudes = (power**0.375).mean(axis=1).reshape(len(profiles), CHANNELS * len(_BAND_STARTS))
    means = spectra[:, :, : CHANNELS // 2, 0].real.mean(axis=1)
    return np.hstack([amplitudes, means], dtype=np.float32)
