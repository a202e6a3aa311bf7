"""The outline descriptor of the default Identifier: statistics of many signals along the curve."""

from __future__ import annotations

import itertools
from functools import cache

import numpy as np
from numpy.typing import NDArray

from frustule._types import Array, Floats
from frustule.descriptors.base import OutlineTransformer
from frustule.errors import FrustuleError
from frustule.outline.rings import Rings, pack
from frustule.outline.sampling import resample, smooth

#: Closed curves as x + iy, of shape (outlines, points).
_Curves = NDArray[np.complex128]
#: Arrays with a row for each outline, by name.
_Named = dict[str, Floats]

_POINTS = 128
_OVERSAMPLING = 4
_STEP = 2 * np.pi / _POINTS  # Between the points of a unit circle.
_TINY = 1e-9


class ContourStatistics(OutlineTransformer):
    """Describe outlines by how much of their length bends, bulges or faces another part.

    Signals are taken along the outline at several scales: turning angles, chords, curvature, and
    how two points a fixed way apart lie to each other. Each is summed up by its quantiles, and by
    its correlations with the others. Neither needs a start point or an axis, so a nearly
    symmetric valve cannot flip from one description to another. The same is done again with the
    outline stretched until it is as wide as it is long, which brings out a slender valve's margin.

    The vector does not change with position, rotation, scale, mirroring, start point or direction.
    Its columns overlap heavily: it suits a learnt metric, and not a plain Euclidean one.

    Parameters
    ----------
    smoothing : float
        The width of a Gaussian that takes the roughness of tracing off first, as a share of the
        outline's length.
    stretched : bool
        Whether to describe the stretched outline too.
    n_jobs : int, optional
        Threads to use; -1 for every core.
    """

    _batch_size = 64

    def __init__(
        self, *, smoothing: float = 0.0, stretched: bool = True, n_jobs: int | None = None
    ) -> None:
        self.smoothing = smoothing
        self.stretched = stretched
        self.n_jobs = n_jobs

    def _describe(self, rings: Rings) -> Floats:
        return np.hstack(
            [columns for _, columns in _statistics(rings, self.smoothing, self.stretched)]
        )

    def _feature_names(self) -> tuple[str, ...]:
        return _column_names(bool(self.stretched))

    def _check_parameters(self) -> None:
        if not 0 <= self.smoothing <= 0.1:
            raise FrustuleError(f"smoothing must lie between 0 and 0.1, not {self.smoothing}")


@cache
def _column_names(stretched: bool) -> tuple[str, ...]:
    return tuple(
        name for names, _ in _statistics(pack([np.eye(3, 2)]), 0, stretched) for name in names
    )


def _statistics(rings: Rings, smoothing: float, stretched: bool) -> list[tuple[list[str], Floats]]:
    """Blocks of columns, each with its names."""
    dense = _sampled(rings)
    if smoothing:
        dense = _sampled_again(_smoothed(dense, smoothing))
    rounded, elongation = _stretched_round(dense)
    curves = _coarse(dense)
    bends = _bends(curves)
    blocks = [
        (["elongation"], elongation),
        _quantiles(bends, 8),
        _correlations(bends),
        _quantiles(_pairs(curves), 5),
        _quantiles(_curvatures(curves), 6),
    ]
    if stretched:
        curves = _coarse(_sampled_again(rounded))
        bends = _bends(curves)
        more = [_quantiles(bends, 6), _correlations(bends), _quantiles(_pairs(curves), 3)]
        blocks += [([f"stretched_{name}" for name in names], block) for names, block in more]
    return blocks


def _sampled_again(curves: _Curves) -> _Curves:
    """Restore equal steps to curves that have been deformed."""
    offsets = np.arange(len(curves) + 1) * curves.shape[1]
    return _sampled(Rings(curves.view(np.float64).reshape(-1, 2), offsets))


def _smoothed(curves: _Curves, share: float) -> _Curves:
    points = smooth(curves[..., None].view(np.float64), share * curves.shape[1])
    return np.ascontiguousarray(points).view(np.complex128)[..., 0]


def _sampled(rings: Rings) -> _Curves:
    curves = resample(rings, _POINTS * _OVERSAMPLING).view(np.complex128)[..., 0]
    return _standardised(curves - curves[:, :1])


def _standardised(curves: _Curves) -> _Curves:
    """Put the centre of the enclosed area at 0, and make the mean squared radius 1."""
    following = _ahead(curves, 1)
    triangles = (curves.conj() * following).imag
    centre = ((curves + following) * triangles).sum(axis=1) / (3 * _area(triangles))
    centred = curves - centre[:, None]
    return np.asarray(centred / np.sqrt((np.abs(centred) ** 2).mean(axis=1, keepdims=True)))


def _area(triangles: Floats) -> Floats:
    """Twice the enclosed area; sampling can leave a hair-thin outline with none."""
    return np.asarray(np.maximum(triangles.sum(axis=1), _TINY))


def _stretched_round(curves: _Curves) -> tuple[_Curves, Floats]:
    """Make the second moments of the area equal; also gives the log of the stretch."""
    following = _ahead(curves, 1)
    triangles = (curves.conj() * following).imag
    total = np.abs(curves) ** 2 + np.abs(following) ** 2 + (curves * following.conj()).real
    excess = curves**2 + following**2 + curves * following
    anisotropy = ((excess * triangles).sum(axis=1) / _area(total * triangles))[:, None]
    anisotropy /= np.maximum(np.abs(anisotropy) * (1 + _TINY), 1)
    rounded = curves - curves.conj() * anisotropy / (1 + np.sqrt(1 - np.abs(anisotropy) ** 2))
    return rounded, np.arctanh(np.abs(anisotropy))


def _coarse(dense: _Curves) -> _Curves:
    """Keep `_POINTS` points, smoothed first so that it hardly matters where they fall."""
    return _smoothed(dense, 0.5 / _POINTS)[:, ::_OVERSAMPLING].copy()


def _bends(curves: _Curves) -> _Named:
    """What each point makes with the centre, and with the two points some steps either side."""
    signals = {
        "radius": np.abs(curves),
        "diameter": np.abs(curves - _ahead(curves, _POINTS // 2)),
        "support": (_tangents(curves, 1) * curves.conj()).imag,
    }
    for steps in (1, 2, 4, 8, 16, 32):
        forward = _ahead(curves, steps) - curves
        backward = _ahead(forward, -steps)
        turn = forward * backward.conj()
        # Where a spur doubles back, rounding alone must not decide between a half turn each way.
        signals[f"angle{steps}"] = np.arctan2(turn.imag + _TINY, turn.real)
        signals[f"triangle{steps}"] = turn.imag / (steps * _STEP) ** 2
        if steps > 2:
            signals[f"chord{steps}"] = np.abs(forward + backward) / (steps * _STEP)
    return signals


def _pairs(curves: _Curves) -> _Named:
    """How the outline runs at the two ends of a chord, whichever end comes first."""
    tangents = _tangents(curves, 2)
    signals: _Named = {}
    for steps in (6, 12, 20, 28, 36, 44, 54, 64):
        chords = _ahead(curves, steps) - curves
        lengths = np.abs(chords)
        onto_chord = chords.conj() / (lengths + _TINY)
        first, second = tangents * onto_chord, _ahead(tangents, steps) * onto_chord
        both, change = first + second, first - second
        signals |= {
            f"pair{steps}_length": lengths,
            f"pair{steps}_bow": change.imag,
            f"pair{steps}_twist": np.abs(both.imag),
            f"pair{steps}_alignment": both.real,
            f"pair{steps}_skew": np.abs(change.real),
        }
    return signals


def _curvatures(curves: _Curves) -> _Named:
    """The curvature scale space: curvature, its slope and its peakedness, as smoothing grows."""
    frequencies = 2 * np.pi * np.fft.fftfreq(_POINTS)
    spectrum = np.fft.fft(curves)
    signals: _Named = {}
    for sigma in (0.7, 1.4, 2.8, 5.6, 11):
        derived = spectrum * (1j * frequencies * np.exp(-((frequencies * sigma) ** 2) / 2) / _STEP)
        derived[:, _POINTS // 2] = 0  # This wave runs neither way, so it has no mirror image.
        velocity = np.fft.ifft(derived)
        curvature = (np.fft.ifft(derived * (1j * frequencies / _STEP)) * velocity.conj()).imag
        after, before = _ahead(curvature, 1), _ahead(curvature, -1)
        signals |= {
            f"curvature{sigma}": curvature,
            f"speed{sigma}": np.abs(velocity),
            f"slope{sigma}": np.abs(after - before) * sigma,
            f"peakedness{sigma}": (2 * curvature - after - before) * sigma**2,
        }
    return signals


def _quantiles(signals: _Named, count: int) -> tuple[list[str], Floats]:
    """Each signal's mean over `count` bands of its sorted values; the outer bands are narrow."""
    values = np.stack(list(signals.values()), axis=1)
    values.sort()
    edges = np.rint(_POINTS * np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2).astype(int)
    means = np.add.reduceat(values, edges[:-1], axis=2) / np.diff(edges)
    names = [f"{name}_band{band + 1}" for name in signals for band in range(count)]
    return names, means.reshape(len(values), -1)


def _correlations(signals: _Named) -> tuple[list[str], Floats]:
    """Which signals rise together. Triangles are left out: they follow the angles closely."""
    kept = [name for name in signals if not name.startswith("triangle")]
    values = np.stack([signals[name] for name in kept], axis=1)
    values -= values.mean(axis=2, keepdims=True)
    values /= values.std(axis=2, keepdims=True) + 0.01  # On a circle they are all constant.
    rows, columns = np.triu_indices(len(kept), 1)
    names = [f"{first}_with_{second}" for first, second in itertools.combinations(kept, 2)]
    return names, (values @ values.transpose(0, 2, 1))[:, rows, columns] / _POINTS


def _tangents(curves: _Curves, steps: int) -> _Curves:
    directions = _ahead(curves, steps) - _ahead(curves, -steps)
    return np.asarray(directions / (np.abs(directions) + 1e-4))


def _ahead(values: Array, steps: int) -> Array:
    return np.roll(values, -steps, axis=1)
