"""Putting a sample of outlines in one pose, and splitting symmetric from asymmetric shape.

With its apical axis along x, a valve can still lie in four ways. Choosing each flip to fit the
sample's mean is right for a real asymmetry. For mere noise it would line the noise up, and make
the mean lopsided. So each kind of asymmetry steers the flip only where it stands out from noise.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from frustule._types import Array, Booleans, Floats, Integers
from frustule.errors import FrustuleError
from frustule.outline.geometry import centroid
from frustule.outline.harmonics import curves, standard_harmonics
from frustule.outline.rings import pack
from frustule.outline.sampling import smooth
from frustule.specimen import OutlineLike

POINT_COUNT = 128

#: The kinds of asymmetry: unlike poles (*Gomphonema*), unlike sides (*Cymbella*), and a twist that
#: survives a half turn (*Gyrosigma*).
ASYMMETRIES = ("heteropolar", "dorsiventral", "sigmoid")

# The four flips: none, left for right, top for bottom, and a half turn. Each has its factors for
# x and y, its new order of points, and its effect on the sign of each kind of asymmetry.
_FACTORS = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
_STEPS, _HALF = np.arange(POINT_COUNT), POINT_COUNT // 2
_ORDERS = np.array([_STEPS, _HALF - _STEPS, -_STEPS, _HALF + _STEPS]) % POINT_COUNT
_SIGNS = np.column_stack([_FACTORS, _FACTORS.prod(axis=1)])
_ALL_FLIPS, _TURNS = np.array([0, 1, 2, 3]), np.array([0, 3])

# Asymmetry is judged on this many of the longest waves of each kind.
_WAVE_COUNT = 5
# Root-mean-square shifts of the margin, as shares of the outline's radius.
_INVISIBLE, _PLAIN, _GLARING = 0.001, 0.02, 0.06
_NOISE_MULTIPLE = 4.0
# A faint asymmetry counts only when this many outlines share it.
_LEAST_FAINT_COUNT = 5
# The 20th percentile of the size of a standard normal variable.
_QUIET_PERCENTILE, _QUIET_SIZE = 20, 0.253
# A sample in which fewer specimens than this show an asymmetry counts as symmetric.
_RARE_SHARE = 0.1


@dataclass(frozen=True)
class PosedOutlines:
    """Outlines whose points correspond, as `pose` returns them.

    Attributes
    ----------
    outlines : (n, 128, 2) array
        Centred, with a root-mean-square radius of 1. Points are equally spaced, and
        run clockwise on the screen from the right pole.
    shows : (n, 3) bool array
        Whether each outline has each of the `ASYMMETRIES`, beyond noise.
    mirror : bool
        Whether outlines were allowed to be mirrored.
    """

    outlines: Floats
    shows: Booleans
    mirror: bool

    @property
    def symmetric(self) -> Floats:
        """Each outline averaged over its four flips, so that no choice of flip can affect it."""
        return _symmetric_part(self.outlines)

    @property
    def asymmetric(self) -> Floats:
        """What each outline adds to its `symmetric` part."""
        return self.outlines - self.symmetric

    def subset(self, chosen: Array) -> "PosedOutlines":
        """Return the outlines picked by a mask or by indices, in the same pose."""
        return PosedOutlines(self.outlines[chosen], self.shows[chosen], self.mirror)

    def equivalent_orders(self) -> Integers:
        """The (m, 128) orders of points that are all alike, given the sample's symmetry."""
        flips = _ALL_FLIPS if self.mirror else _TURNS
        shown = self.shows.mean(axis=0) >= _RARE_SHARE
        return np.asarray(_ORDERS[flips[(_SIGNS[flips][:, shown] > 0).all(axis=1)]])


def pose(X: Iterable[OutlineLike], *, mirror: bool = True) -> PosedOutlines:
    """Lay outlines along x, at one size and from one start, each flipped to fit the others.

    Where the sample has a larger pole it lies on the left, and an arched sample arches upwards.
    The result does not depend on the place, size, angle, start, direction or order of the outlines.

    Parameters
    ----------
    X : list of (n, 2) arrays or of Specimen
    mirror : bool
        Whether an outline may be mirrored. Valves land on either face, so it usually may. False
        allows only half turns, which keeps handedness.

    Examples
    --------
    >>> wedge = np.array([(0, -1), (9, -2), (9, 2), (0, 1)])
    >>> posed = pose([wedge, -wedge, wedge[::-1, ::-1]])
    >>> np.allclose(posed.outlines, posed.outlines[0]), posed.shows[0].tolist()
    (True, [True, False, False])
    """
    rings = pack(X)
    if not len(rings):
        raise FrustuleError("there are no outlines to pose")
    series = standard_harmonics(rings, POINT_COUNT // 2 - 1, mirror)
    outlines = curves(series / np.linalg.norm(series, axis=1, keepdims=True), POINT_COUNT)

    waves = _asymmetry_waves(outlines)
    shows = _beyond_noise(waves)
    allowed = _ALL_FLIPS if mirror else _TURNS
    outlines = _flipped(outlines, allowed[_fit_to_mean(waves, shows, _SIGNS[allowed])])
    upright = allowed[np.argmax(_SIGNS[allowed] @ _leanings(outlines, shows))]
    return PosedOutlines(_flipped(outlines, upright), shows, mirror)


def _flipped(outlines: Floats, flips: Integers | int) -> Floats:
    """Apply one flip to all of the outlines, or one to each."""
    reordered = outlines[np.arange(len(outlines))[:, None], _ORDERS[flips]]
    return np.asarray(reordered * _FACTORS[flips][..., None, :])


def _symmetric_part(outlines: Floats) -> Floats:
    return np.asarray(sum(_flipped(outlines, flip) for flip in _ALL_FLIPS) / 4)


def _asymmetry_waves(outlines: Floats) -> Floats:
    """Return (n, 3 kinds, waves) amplitudes of the margin's shift away from symmetry.

    Only the shift across the margin counts: points that slide along it change no shape.
    """
    # A rough margin is longer, and pulls the mean of the points to its side; the area is steadier.
    outlines = outlines - centroid(outlines)[:, None]
    symmetric = _symmetric_part(outlines)
    even = smooth(symmetric, 2.0) @ (1, 1j)
    normals = np.exp(1j * np.angle(np.roll(even, -1, axis=1) - np.roll(even, 1, axis=1))) / 1j
    shifts = ((outlines - symmetric) @ (1, 1j) * normals.conj()).real
    spectrum = np.sqrt(2) * np.fft.rfft(shifts, norm="forward")[:, : 2 * _WAVE_COUNT + 1]
    return np.stack(
        [spectrum.real[:, 1::2], spectrum.imag[:, 1::2], spectrum.imag[:, 2::2]], axis=1
    )


def _beyond_noise(waves: Floats) -> Booleans:
    """Tell which kinds of asymmetry each outline really has. No flip changes the answer."""
    patterns = np.linalg.eigh(np.einsum("nki,nkj->kij", waves, waves))[1][..., -1]
    amounts = abs(np.einsum("nki,ki->nk", waves, patterns))
    typical = np.sqrt(np.mean(amounts**2, axis=0))

    # Noise crowds around zero. An asymmetry that the whole sample shares keeps away from zero,
    # so its amounts are more even than in any of 2,000 samples of noise.
    noise = abs(np.random.default_rng(0).standard_normal((2000, min(len(waves), 300))))
    evenness_of_noise = np.max(noise.mean(axis=1) / np.sqrt(np.mean(noise**2, axis=1)))
    shared = amounts.mean(axis=0) > (evenness_of_noise + 1e-9) * typical

    sizes = np.linalg.norm(waves, axis=-1)
    shared |= np.mean(sizes > _PLAIN, axis=0) > 0.8

    # In a mixed sample, the quiet outlines and the quietest kind show how large the noise is.
    quiet = np.percentile(amounts, _QUIET_PERCENTILE, axis=0, method="nearest") / _QUIET_SIZE
    outstanding = amounts > _NOISE_MULTIPLE * quiet
    faint = outstanding & (amounts > _NOISE_MULTIPLE * typical.min())
    outstanding &= (sizes > _PLAIN) | (faint & (faint.sum(axis=0) >= _LEAST_FAINT_COUNT))
    return np.asarray(((shared | outstanding) & (sizes > _INVISIBLE)) | (sizes > _GLARING))


def _fit_to_mean(waves: Floats, shows: Booleans, signs: Integers) -> Integers:
    """Choose a row of `signs` for each outline, until no other fits the sample's mean better."""
    real = waves * shows[..., None]
    # Where nothing real decides, a coin does: a fast wave in the noise itself, so that it has
    # nothing to do with the noise's sign, yet falls the same way for the same outline.
    noise = waves.sum(axis=-1)
    coin = 1e-9 * np.sin(40 * noise / (np.sqrt(np.mean(noise**2, axis=0)) + 1e-12))
    choices = np.zeros(len(waves), np.int64)
    for _ in range(100):
        mean = np.einsum("nki,nk->ki", real, signs[choices]) / len(waves)
        previous, choices = (
            choices,
            ((np.einsum("nki,ki->nk", real, mean) + coin) @ signs.T).argmax(1),
        )
        if np.array_equal(previous, choices):
            break
    return choices


def _leanings(outlines: Floats, shows: Booleans) -> Floats:
    """Votes for keeping each asymmetry's sign: most for a larger left pole, then for an arch."""
    votes = np.zeros(len(ASYMMETRIES))
    for kind, weight in enumerate((2, 1)):
        if shows[:, kind].any():
            mean = outlines[shows[:, kind]].mean(axis=0)
            between_poles = (mean[0] + mean[_HALF]) / 2
            votes[kind] = weight * np.sign(between_poles - centroid(mean))[kind]
    return votes
