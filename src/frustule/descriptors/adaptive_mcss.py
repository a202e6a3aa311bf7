"""The 14-value descriptor: adaptive smoothing, hat scale spaces, and clusters of their features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from frustule._compiled import kernel
from frustule._types import Array, Booleans, Floats, Integers
from frustule.descriptors.base import OutlineTransformer
from frustule.errors import FrustuleError
from frustule.outline.chain_code import chain_turns
from frustule.outline.rings import Rings, pack
from frustule.outline.sampling import resample
from frustule.scalespace.adaptive_smoothing import (
    adaptive_sigmas,
    smooth_adaptively,
    smooth_evenly,
)
from frustule.scalespace.hats import PEAKS, VALLEYS, ScaleSpaces, build_scale_spaces
from frustule.scalespace.mean_shift import mean_shift_groups
from frustule.scalespace.openings import innermost, merge_by_openings, select
from frustule.specimen import OutlineLike

_ATTRIBUTES = {1: ("count", "curvature", "variance"), 2: ("curvature", "extent", "variance")}

# Curvature is rounded to this, so that symmetric features tie however rounding errors fall.
_RESOLUTION = 2.0**-26


@dataclass(frozen=True)
class ClusteredScaleSpace:
    """The steps of `AdaptiveMCSS` on one outline. Positions and extents count `points`.

    Curvatures are in eighths of a turn for each step between points.
    """

    #: Equidistant samples of the outline, of shape ``(n, 2)``.
    points: Floats
    #: The curvature after smoothing with the pilot's fixed width, of shape ``(n,)``.
    pilot: Floats
    #: The width then used at each point, as a share of the outline.
    sigmas: Floats
    #: The curvature after smoothing with `sigmas`.
    curvature: Floats
    #: Rows as `frustule.scalespace.hats.hat_scale_spaces` gives, but `scale` counts openings.
    peaks: Array
    valleys: Array
    #: Each peak's cluster; 0 is the one with the largest absolute curvature.
    peak_clusters: Integers
    valley_clusters: Integers


class AdaptiveMCSS(OutlineTransformer):
    """Describe outlines by clusters of the peaks and valleys of their curvature.

    This is the method of Jalba, Wilkinson, Roerdink, Bayer and Juggins, "Automatic diatom
    identification using contour analysis by morphological curvature scale spaces" (2005). The
    vector holds three values for each of the two strongest clusters of peaks and of valleys (zeros
    where there is none), the bending energy, and the number of features. Curvature is in eighths
    of a turn for each pixel of the chain code.

    The outline is put on the pixel grid in a pose of its own, so the vector does not change with
    position, rotation, scale, mirroring, start point or direction. Parts thinner than a pixel
    vanish.

    Parameters
    ----------
    feature_type : {1, 2}
        Type 1 gives a cluster's number of features, and the mean and variance of their curvature.
        Type 2 gives that mean, and the extent and variance of the points of highest curvature:
        those beyond their feature's mean.
    n_points : int
        The outline's length in pixels, which gives `mu_0` and `threshold` their meaning.
    sigma_min, sigma_max, sigma_pilot, window : float
        The narrowest, widest and pilot Gaussians, and the window over which the pilot's curvature
        is averaged, as shares of the outline.
    mu_0 : float
        The mean curvature at which the Gaussian is twice `sigma_min` wide.
    adaptive : bool
        With ``False``, the pilot's fixed smoothing is all there is.
    step : float
        How much the opening grows from level to level, as a share of the outline.
    threshold : float
        Features that rise less than this from their base are noise.
    nested : bool
        Keep the features on which others stand.
    split : bool
        Treat the convex and the concave parts of the outline apart. With ``nested=False`` that is
        the original method of Leymarie and Levine.
    n_clusters : int
        How many clusters of peaks, and of valleys, are described.
    bandwidth : float, optional
        The mean shift's radius; by default Silverman's, for each scale space.
    n_jobs : int, optional
        Threads to use; -1 for every core.

    Examples
    --------
    >>> square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    >>> AdaptiveMCSS().fit_transform([square]).shape
    (1, 14)
    """

    _batch_size = 128

    def __init__(
        self,
        feature_type: int = 2,
        *,
        n_points: int = 400,
        sigma_min: float = 0.02,
        sigma_max: float = 0.08,
        sigma_pilot: float = 0.035,
        window: float = 0.05,
        mu_0: float = 0.015,
        adaptive: bool = True,
        step: float = 0.02,
        threshold: float = 0.005,
        nested: bool = True,
        split: bool = False,
        n_clusters: int = 2,
        bandwidth: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.feature_type = feature_type
        self.n_points = n_points
        self.sigma_min = sigma_min
        self.sigma_max = sigma_max
        self.sigma_pilot = sigma_pilot
        self.window = window
        self.mu_0 = mu_0
        self.adaptive = adaptive
        self.step = step
        self.threshold = threshold
        self.nested = nested
        self.split = split
        self.n_clusters = n_clusters
        self.bandwidth = bandwidth
        self.n_jobs = n_jobs

    def scale_space(self, outline: OutlineLike) -> ClusteredScaleSpace:
        """Return the smoothing, the features and the clusters behind one outline's vector."""
        self._check_parameters()
        samples = resample(pack([outline]), self.n_points)
        pilot, sigmas, signals = self._smoothed(samples)
        peaks, valleys = self._features(signals, PEAKS), self._features(signals, VALLEYS)
        return ClusteredScaleSpace(
            samples[0],
            pilot[0],
            sigmas[0],
            signals[0],
            peaks.features,
            valleys.features,
            self._clusters(peaks),
            self._clusters(valleys),
        )

    def _describe(self, rings: Rings) -> Floats:
        *_, signals = self._smoothed(resample(rings, self.n_points))
        peaks, valleys = self._features(signals, PEAKS), self._features(signals, VALLEYS)
        return np.column_stack(
            [
                self._describe_clusters(signals, peaks),
                self._describe_clusters(signals, valleys),
                (signals**2).sum(axis=1),
                np.diff(peaks.offsets + valleys.offsets),
            ]
        )

    def _smoothed(self, samples: Floats) -> tuple[Floats, Floats, Floats]:
        """The pilot's curvature, the widths that it calls for, and the final curvature."""
        turns = chain_turns(samples)
        pilot = smooth_evenly(turns, self.sigma_pilot)
        if not self.adaptive:
            return pilot, np.full_like(pilot, self.sigma_pilot), _rounded(pilot)
        sigmas = adaptive_sigmas(pilot, self.window, self.sigma_min, self.sigma_max, self.mu_0)
        return pilot, sigmas, _rounded(smooth_adaptively(turns, sigmas, self.sigma_min))

    def _features(self, signals: Floats, sign: float) -> ScaleSpaces:
        if self.split:
            parts = np.stack([signals.clip(min=0), signals.clip(max=0)], axis=1)
            signals = parts.reshape(-1, self.n_points)
        step = max(2, round(self.step * self.n_points))
        spaces = merge_by_openings(build_scale_spaces(signals, sign), step)
        kept = np.abs(spaces.features["extremum"] - spaces.features["base"]) > self.threshold
        if self.split:
            kept &= _lie_in_one_part(signals, spaces)
        spaces = select(spaces, kept)
        spaces = spaces if self.nested else innermost(spaces)
        return _join_pairs(spaces) if self.split else spaces

    def _clusters(self, spaces: ScaleSpaces) -> Integers:
        """Each feature's cluster, counted from the strongest of its signal."""
        features, offsets = spaces
        points = _rounded(np.column_stack([features["extremum"], features["mean"]]))
        firsts = offsets[spaces.owners()]
        clusters = firsts + mean_shift_groups(points, offsets, float(self.bandwidth or 0))
        # There are as many places for clusters as features; those left empty sort last.
        strength, weight = (np.abs(_means(clusters, column, len(points))) for column in points.T)
        is_empty = np.bincount(clusters, minlength=len(points)) == 0
        ranks = np.empty(len(points), np.int64)
        ranks[np.lexsort((-weight, -strength, is_empty, firsts))] = np.arange(len(points)) - firsts
        return np.asarray(ranks[clusters])

    def _describe_clusters(self, signals: Floats, spaces: ScaleSpaces) -> Floats:
        ranks = self._clusters(spaces)
        kept = ranks < self.n_clusters
        features, owners = spaces.features[kept], spaces.owners()[kept]
        places, count = owners * self.n_clusters + ranks[kept], len(signals) * self.n_clusters
        curvatures = _means(places, features["extremum"], count)
        if self.feature_type == 1:
            variances = _means(places, (features["extremum"] - curvatures[places]) ** 2, count)
            columns = [np.bincount(places, minlength=count), curvatures, variances]
        else:
            crests = _crests(signals, owners, features, _rounded(features["mean"]))
            columns = [curvatures, *(_means(places, column, count) for column in crests.T)]
        return np.column_stack(columns).reshape(len(signals), -1)

    def _feature_names(self) -> list[str]:
        return [
            f"{side}{rank + 1}_{attribute}"
            for side in ("peaks", "valleys")
            for rank in range(self.n_clusters)
            for attribute in _ATTRIBUTES[self.feature_type]
        ] + ["bending_energy", "feature_count"]

    def _check_parameters(self) -> None:
        if self.feature_type not in _ATTRIBUTES:
            raise FrustuleError(f"feature_type must be 1 or 2, not {self.feature_type!r}")
        if self.n_points < 16:
            raise FrustuleError(f"n_points must be at least 16, not {self.n_points}")
        if self.n_clusters < 1:
            raise FrustuleError(f"n_clusters must be at least 1, not {self.n_clusters}")
        for name in ("sigma_min", "sigma_max", "sigma_pilot", "window", "step"):
            if not 0 < (share := getattr(self, name)) < 1:
                raise FrustuleError(f"{name} is a share of the outline, so it cannot be {share}")
        if self.sigma_max < 2 * self.sigma_min:
            raise FrustuleError("sigma_max must be at least twice sigma_min")
        if not self.mu_0 > 0 or not (self.bandwidth is None or self.bandwidth > 0):
            raise FrustuleError("mu_0 and bandwidth must be positive")


def _rounded(curvatures: Floats) -> Floats:
    return np.asarray(np.rint(curvatures / _RESOLUTION) * _RESOLUTION)


def _means(groups: Integers, values: Floats, count: int) -> Floats:
    """The mean of `values` in each of `count` groups; 0 for an empty one."""
    sizes = np.bincount(groups, minlength=count)
    return np.asarray(np.bincount(groups, values, count) / sizes.clip(min=1))


def _lie_in_one_part(parts: Floats, spaces: ScaleSpaces) -> Booleans:
    """Which features cover no sample at which the curvature was clipped to zero."""
    clipped = np.tile(parts == 0, 2).cumsum(axis=1)
    owners, first = spaces.owners(), spaces.features["start"]
    last = first + spaces.features["extent"] - 1
    return np.asarray(
        (parts[owners, first] != 0) & (clipped[owners, first] == clipped[owners, last])
    )


def _join_pairs(spaces: ScaleSpaces) -> ScaleSpaces:
    """Make one scale space of each two that follow one another."""
    features, offsets = spaces
    owners = spaces.owners()
    shifts = offsets[owners] - offsets[owners - owners % 2]
    features["parent"] += np.where(features["parent"] < 0, 0, shifts)
    return ScaleSpaces(features, offsets[::2].copy())


@kernel
def _crests(signals: Floats, owners: Integers, features: Array, means: Floats) -> Floats:
    """The share of the outline that lies beyond each feature's mean, and its variance."""
    size = signals.shape[1]
    crests = np.empty((len(features), 2))
    for row in range(len(features)):
        feature = features[row]
        sign = 1.0 if feature["extremum"] > feature["base"] else -1.0
        count, total, squares = 0, 0.0, 0.0
        for sample in range(feature["start"], feature["start"] + feature["extent"]):
            value = signals[owners[row], sample if sample < size else sample - size]
            # Nested features are cut off at the summit.
            excess = min(sign * value, sign * feature["extremum"]) - sign * means[row]
            if excess >= 0:
                count, total, squares = count + 1, total + excess, squares + excess**2
        crests[row, 0] = count / size
        crests[row, 1] = max(squares / count - (total / count) ** 2, 0.0)
    return crests
