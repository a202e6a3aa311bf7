"""Descriptors from the Fourier series of the outline."""

import numpy as np
from numpy.typing import ArrayLike

from frustule._types import Floats
from frustule.descriptors.base import OutlineTransformer
from frustule.errors import FrustuleError
from frustule.outline.harmonics import curves, harmonics, standard_harmonics
from frustule.outline.rings import Rings


class FourierDescriptors(OutlineTransformer):
    """The amplitudes of the outline's complex Fourier series, over that of the first harmonic.

    Parameters
    ----------
    count : int
        The number of amplitudes, taken from the harmonics -1, 2, -2, 3...
    n_jobs : int, optional
        Threads to use; -1 is every core.

    Examples
    --------
    A square has only the harmonics 1, -3, 5, -7... with amplitudes 1/k²:

    >>> FourierDescriptors(5).transform([[(0, 0), (1, 0), (1, 1), (0, 1)]]).round(3).tolist()
    [[0.0, 0.0, 0.0, 0.0, 0.111]]
    """

    def __init__(self, count: int = 128, *, n_jobs: int | None = None) -> None:
        self.count = count
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        if self.count < 1:
            raise FrustuleError(f"count must be at least 1, not {self.count}")

    def _waves(self) -> list[int]:
        return [(place + 1) // 2 * (1 if place % 2 else -1) for place in range(2, self.count + 2)]

    def _describe(self, rings: Rings) -> Floats:
        amplitudes = abs(harmonics(rings, self.count // 2 + 1))
        return np.asarray(amplitudes[:, self._waves()] / amplitudes[:, 1:2])

    def _feature_names(self) -> list[str]:
        return [f"harmonic_{wave}".replace("-", "minus_") for wave in self._waves()]


class EllipticFourier(OutlineTransformer):
    """Normalised elliptic Fourier coefficients (Kuhl and Giardina 1982), with no 180° ambiguity.

    The usual normalisation starts from whichever end of the long axis is nearer the first point,
    which flips the sign of every even harmonic at random. Here the shape alone decides.

    Parameters
    ----------
    order : int
        The number of harmonics. Each gives the columns a, b, c, d of ``x = a cos + b sin`` and
        ``y = c cos + d sin``.
    mirror : bool
        Whether a mirror image gets the same coefficients. False keeps handedness.
    n_jobs : int, optional
        Threads to use; -1 is every core.

    Examples
    --------
    >>> wedge = np.array([(0, -2), (9, -1), (9, 1), (0, 2)])
    >>> fourier = EllipticFourier(order=10)
    >>> coefficients = fourier.transform([wedge, -wedge])
    >>> np.allclose(*coefficients), fourier.inverse_transform(coefficients).shape
    (True, (2, 200, 2))
    """

    def __init__(self, order: int = 20, *, mirror: bool = True, n_jobs: int | None = None) -> None:
        self.order = order
        self.mirror = mirror
        self.n_jobs = n_jobs

    def inverse_transform(self, X: ArrayLike, count: int = 200) -> Floats:
        """Draw each row of coefficients as `count` points, giving (len(X), count, 2).

        The outlines are centred and lie along x, with a first ellipse of half-length 1.
        """
        rows = np.asarray(X, np.float64)
        if rows.shape[1:] != (4 * self.order,):
            raise FrustuleError(f"expected rows of {4 * self.order} coefficients, not {rows.shape}")
        a, b, c, d = (rows[:, letter::4] for letter in range(4))
        forward, backward = a + d + 1j * (c - b), a - d + 1j * (c + b)
        return curves(np.hstack([np.zeros((len(rows), 1)), forward, backward[:, ::-1]]) / 2, count)

    def _check_parameters(self) -> None:
        if self.order < 1:
            raise FrustuleError(f"order must be at least 1, not {self.order}")

    def _describe(self, rings: Rings) -> Floats:
        series = standard_harmonics(rings, self.order, self.mirror)
        forward, backward = series[:, 1 : self.order + 1], series[:, : self.order : -1]
        cosines, sines = forward + backward, 1j * (forward - backward)
        table = np.stack([cosines.real, sines.real, cosines.imag, sines.imag], axis=-1)
        # The pose fixes a1, b1 and c1. A scaler would blow their rounding errors up into features.
        return np.asarray(table.reshape(len(rings), -1).round(13))

    def _feature_names(self) -> list[str]:
        return [f"{letter}{wave}" for wave in range(1, self.order + 1) for letter in "abcd"]
