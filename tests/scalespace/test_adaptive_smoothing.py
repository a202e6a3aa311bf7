import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from frustule.scalespace.adaptive_smoothing import (
    adaptive_sigmas,
    smooth_adaptively,
    smooth_evenly,
)


def convolved(signal, sigma):
    return gaussian_filter1d(signal, sigma * signal.shape[-1], mode="wrap", truncate=9)


@pytest.mark.parametrize("size", [200, 201])
def test_equals_convolving_with_each_samples_own_gaussian(size):
    random = np.random.default_rng(0)
    signals, sigmas = random.normal(size=(2, size)), random.uniform(0.02, 0.08, (2, size))
    expected = [
        [convolved(signal, sigma)[i] for i, sigma in enumerate(widths)]
        for signal, widths in zip(signals, sigmas, strict=True)
    ]
    np.testing.assert_allclose(smooth_adaptively(signals, sigmas, 0.02), expected, atol=1e-11)
    np.testing.assert_allclose(smooth_evenly(signals, 0.035), convolved(signals, 0.035), atol=1e-11)


def test_the_width_meets_the_conditions_of_eqs_4_and_5():
    pilot = np.repeat([[0.0], [0.015], [-0.015], [1e9]], 100, axis=1)
    sigmas = adaptive_sigmas(pilot, window=0.05, sigma_min=0.02, sigma_max=0.08, mu_0=0.015)
    np.testing.assert_allclose(sigmas[:, 0], [0.08, 0.04, 0.04, 0.02])


def test_the_width_is_eq_7_of_the_mean_size_in_a_centred_window():
    pilot = np.random.default_rng(0).normal(0, 0.02, (1, 100))
    mu = uniform_filter1d(np.abs(pilot), 11, mode="wrap")
    expected = 0.02 + 0.06 / (1 + 0.04 / (0.015 * 0.02) * mu)
    np.testing.assert_allclose(adaptive_sigmas(pilot, 0.1, 0.02, 0.08, 0.015), expected)
