"""Gaussian smoothing of circular signals, with a width that narrows where the signal is strong.

These are Eqs. 1-7 of Jalba et al. (2005). Widths are shares of the signal's length.
"""

import math

import numpy as np

from frustule._compiled import kernel
from frustule._types import Array, Floats

# A Gaussian of width σ passes less than 1e-12 of any harmonic above this over σ.
_BANDWIDTH = 1.2


def smooth_evenly(signals: Floats, sigma: float) -> Floats:
    """Smooth each row of an ``(m, n)`` array with the same Gaussian."""
    spectra = np.fft.rfft(signals)
    spectra *= np.exp(-2 * (np.pi * sigma * np.arange(spectra.shape[1])) ** 2)
    return np.fft.irfft(spectra, signals.shape[1])


def adaptive_sigmas(
    pilot: Floats, window: float, sigma_min: float, sigma_max: float, mu_0: float
) -> Floats:
    """Eq. 7: the width to use at each sample, from the mean size of `pilot` in a `window` there.

    It is `sigma_max` where that mean is 0 and twice `sigma_min` where it is `mu_0`.
    """
    size = pilot.shape[1]
    reach = int(window * size / 2)
    sums = np.pad(np.abs(pilot), [(0, 0), (reach + 1, reach)], mode="wrap").cumsum(axis=1)
    mu = (sums[:, -size:] - sums[:, :size]) / (2 * reach + 1)
    steepness = (sigma_max - 2 * sigma_min) / (mu_0 * sigma_min)
    return np.asarray(sigma_min + (sigma_max - sigma_min) / (1 + steepness * mu))


def smooth_adaptively(signals: Floats, sigmas: Floats, sigma_min: float) -> Floats:
    """Smooth each sample of an ``(m, n)`` array with its own width, none below `sigma_min`.

    Summing the few harmonics that survive is exact, and much less work than convolving.
    """
    size = signals.shape[1]
    spectra = np.fft.rfft(signals, norm="forward")
    spectra[:, 1 : (size + 1) // 2] *= 2  # Each of these also stands for its conjugate.
    surviving = np.ascontiguousarray(spectra[:, : math.ceil(_BANDWIDTH / sigma_min) + 1])
    phases = np.outer(np.arange(surviving.shape[1]), np.arange(size)) % size
    angles = 2 * np.pi * np.arange(size) / size
    first_gains = np.exp(-2 * (np.pi * sigmas) ** 2)
    return _sum_harmonics(surviving, np.cos(angles)[phases], np.sin(angles)[phases], first_gains)


@kernel
def _sum_harmonics(spectra: Array, cosines: Floats, sines: Floats, first_gains: Floats) -> Floats:
    count, size = first_gains.shape
    smoothed, gains, ratios = np.zeros((count, size)), np.empty(size), np.empty(size)
    for index in range(count):
        # Harmonic k has the first one's gain to the power k², which is built up by products.
        for i in range(size):
            gains[i], ratios[i] = 1.0, first_gains[index, i]
        for k in range(spectra.shape[1]):
            real, imaginary = spectra[index, k].real, spectra[index, k].imag
            for i in range(size):
                smoothed[index, i] += gains[i] * (real * cosines[k, i] - imaginary * sines[k, i])
                gains[i] *= ratios[i]
                ratios[i] *= first_gains[index, i] ** 2
    return smoothed
