"""Fourier series of closed curves, and the standard pose that follows from them.

A curve is ``z(t) = x + iy = sum(c[k] exp(ikt))``, with t running from 0 to 2π at constant speed.
Coefficients lie in NumPy's order, ``0, 1 ... order, -order ... -1``, so ``c[:, k]`` is harmonic k
for either sign. ``c[:, 0]`` is zero: the curve is centred.
"""

import math

import numpy as np

from frustule._compiled import kernel
from frustule._types import Array, Floats, Integers
from frustule.outline.rings import Rings

#: Only these harmonics choose the pose, so that it is the same at every order.
_POSE_ORDER = 8
# A shape has a long axis unless another harmonic is this many times stronger than its elongation.
_ELONGATION_PREFERENCE = 3.0


def harmonics(rings: Rings, order: int) -> Array:
    """Return the exact (len(rings), 2 order + 1) complex coefficients of each polygon."""
    coefficients = np.zeros((len(rings), 2 * order + 1), np.complex128)
    work = np.empty((6, np.diff(rings.offsets).max(initial=0)))
    _harmonics(np.require(rings.points, np.float64, ["C", "W"]), rings.offsets, work, coefficients)
    return coefficients


def standard_harmonics(rings: Rings, order: int, mirror: bool = True) -> Array:
    """Return `harmonics` of each ring in a pose that depends on its shape alone.

    The first ellipse lies along x with a half-length of 1, and the curve starts at its right end
    (Kuhl and Giardina 1982). A shape with no long axis, such as a triangle or a star, starts at
    one of its lobes. Of the poses that remain, the one that best fits a fixed lopsided shape is
    taken. Its mirror images count among them if `mirror` is true.
    """
    coefficients = harmonics(rings, max(order, _POSE_ORDER))
    first = coefficients[:, 1:2]
    coefficients *= first.conj() / abs(first) / (abs(first) + abs(coefficients[:, -1:]))

    # Moving the start by an angle, with the first harmonic held still, turns harmonic k by k - 1
    # times that angle. So the leading harmonic leaves |k - 1| starts to choose from.
    waves = frequencies(_POSE_ORDER)
    low = coefficients[:, waves]
    preference = np.select([waves == -1, waves == 1], [_ELONGATION_PREFERENCE, 0], 1)
    leading = waves[np.argmax(abs(low) * preference + (waves == -1) * 1e-12, axis=1)][:, None]
    phase = np.angle(np.take_along_axis(low, leading, axis=1))
    starts = (2 * np.pi * np.arange(_POSE_ORDER + 1) - phase) / (leading - 1)
    candidates = low[:, None] * np.exp(1j * starts[..., None] * (waves - 1))

    template = _lopsided_shape()
    own_fit, mirror_fit = candidates.real @ template.real, candidates.imag @ template.imag
    best = np.argmax(own_fit + (abs(mirror_fit) if mirror else mirror_fit), axis=1)[:, None]
    waves = frequencies(order)
    posed = coefficients[:, waves] * np.exp(1j * np.take_along_axis(starts, best, 1) * (waves - 1))
    mirrored = mirror & (np.take_along_axis(mirror_fit, best, 1) < 0)
    return np.asarray(np.where(mirrored, posed.conj(), posed))


def curves(coefficients: Array, count: int) -> Floats:
    """Sum series of shape (n, 2 order + 1) at `count` equal steps, as (n, count, 2) points."""
    spectrum = np.zeros((len(coefficients), count), np.complex128)
    # With few points, several harmonics take the same values on them.
    for column, wave in enumerate(frequencies(coefficients.shape[1] // 2)):
        spectrum[:, wave % count] += coefficients[:, column]
    points = np.fft.ifft(spectrum, norm="forward")
    return np.stack([points.real, points.imag], axis=-1)


def frequencies(order: int) -> Integers:
    """The harmonic that each column of coefficients holds."""
    return np.roll(np.arange(-order, order + 1), -order)


def _lopsided_shape() -> Array:
    """Departures from an ellipse: larger on the left, arched upwards, a little sigmoid."""
    waves = frequencies(_POSE_ORDER)
    # A trace of every harmonic settles shapes that have none of the three main departures.
    template: Array = 0.01 * np.exp(1j * (waves + 0.5) ** 2)
    template[[2, -2]] += [-1 + 1j, 1 + 1j]
    template[[3, -3]] += 1j
    return template


@kernel(fastmath=True)
def _harmonics(points: Floats, offsets: Integers, work: Floats, coefficients: Array) -> None:
    # Integrating twice by parts leaves a sum over the corners: each adds its change of direction.
    turn_x, turn_y, step_cosine, step_sine = work[0], work[1], work[2], work[3]
    cosine, sine = work[4], work[5]
    for index in range(len(coefficients)):
        ring = points[offsets[index] : offsets[index + 1]]
        size, perimeter = len(ring), 0.0
        last_x = last_y = 0.0
        for i in range(-1, size):
            j = i + 1 if i + 1 < size else 0
            dx, dy = ring[j, 0] - ring[i, 0], ring[j, 1] - ring[i, 1]
            length = math.sqrt(dx * dx + dy * dy)
            if i >= 0:
                turn_x[i], turn_y[i] = last_x - dx / length, last_y - dy / length
                sine[i] = perimeter
                perimeter += length
            last_x, last_y = dx / length, dy / length
        for i in range(size):
            angle = 2 * math.pi * sine[i] / perimeter
            cosine[i] = step_cosine[i] = math.cos(angle)
            sine[i] = step_sine[i] = math.sin(angle)
        for k in range(1, coefficients.shape[1] // 2 + 1):
            x_cosine = x_sine = y_cosine = y_sine = 0.0
            for i in range(size):
                now_cosine, now_sine = cosine[i], sine[i]
                x_cosine += turn_x[i] * now_cosine
                x_sine += turn_x[i] * now_sine
                y_cosine += turn_y[i] * now_cosine
                y_sine += turn_y[i] * now_sine
                cosine[i] = now_cosine * step_cosine[i] - now_sine * step_sine[i]
                sine[i] = now_sine * step_cosine[i] + now_cosine * step_sine[i]
            scale = perimeter / (2 * math.pi * k) ** 2
            coefficients[index, k] = scale * complex(x_cosine + y_sine, y_cosine - x_sine)
            coefficients[index, -k] = scale * complex(x_cosine - y_sine, y_cosine + x_sine)
