"""Length, width and symmetry of an outline, taken along and across its apical axis."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from frustule._compiled import kernel
from frustule._types import Floats
from frustule.outline.geometry import centroid

SECTION_COUNT = 256

# With second moments closer than this, a square or a disc has no principal axis to speak of.
_LEAST_MOMENT_RATIO = 1.2
# A round valve is no longer than this many widths, and its radius varies by less than this share.
_ROUND_ELONGATION = 1.1
_ROUND_RADIUS_SPREAD = 0.04


@dataclass(frozen=True, slots=True)
class Sections:
    """An outline cut into evenly spaced sections across its apical axis.

    Attributes
    ----------
    centre : ndarray of shape (2,)
        The point of the axis that lies halfway between the poles. The axis passes through the
        centroid.
    axis : ndarray of shape (2,)
        Unit vector along the apical axis. Which pole it points to is arbitrary.
    length : float
        Distance between the poles, along the axis.
    breadth : float
        Extent across the axis. In a curved valve that is more than the `width`.
    low, high : ndarray of shape (SECTION_COUNT,)
        Where each section meets the two margins, measured from the axis along `normal`.
    """

    centre: Floats
    axis: Floats
    length: float
    breadth: float
    low: Floats
    high: Floats

    @property
    def normal(self) -> Floats:
        """Unit vector across the apical axis."""
        return np.array([-self.axis[1], self.axis[0]])

    @property
    def stations(self) -> Floats:
        """Position of each section along the axis, measured from `centre`."""
        return ((np.arange(SECTION_COUNT) + 0.5) / SECTION_COUNT - 0.5) * self.length

    @property
    def offset(self) -> float:
        """How far the middle of the `breadth` lies from the axis, along `normal`."""
        return float(self.low.min() + self.high.max()) / 2

    def margins_at(self, along: Floats) -> tuple[Floats, Floats]:
        """Return `low` and `high` at any positions along the axis."""
        stations = self.stations
        return np.interp(along, stations, self.low), np.interp(along, stations, self.high)

    @property
    def width(self) -> float:
        """The widest section, taken square to the valve's midline where that is curved."""
        slope = _slope_operator() @ (self.low + self.high) / self.length
        widths = (self.high - self.low) / np.hypot(1, slope)
        # The short mean keeps the steps of a traced margin from counting as width.
        return float(np.convolve(widths, np.full(5, 1 / 5), mode="valid").max())

    @property
    def is_round(self) -> bool:
        """Whether the outline is close enough to a circle to be described by a diameter."""
        if self.length > _ROUND_ELONGATION * self.breadth:
            return False
        radii = np.hypot(self.stations, np.stack([self.low, self.high]))
        return bool(radii.std() < _ROUND_RADIUS_SPREAD * radii.mean())

    @property
    def apical_asymmetry(self) -> float:
        """One minus the overlap with the mirror image about the apical axis."""
        return self._mismatch(-self.high, -self.low)

    @property
    def transapical_asymmetry(self) -> float:
        """One minus the overlap with the mirror image about the section through `centre`."""
        return self._mismatch(self.low[::-1], self.high[::-1])

    def _mismatch(self, low: Floats, high: Floats) -> float:
        shared = np.maximum(np.minimum(self.high, high) - np.maximum(self.low, low), 0).sum()
        return max(0.0, float(1 - shared / (2 * (high - low).sum() - shared)))


def cut_sections(ring: Floats) -> Sections:
    """Find the apical axis of a checked `(n, 2)` outline and cut the outline across it.

    The apical axis is the long principal axis of the enclosed area, which in a curved valve runs
    parallel to the line between the poles. Shapes with no such axis are laid on their narrowest
    side.

    Examples
    --------
    >>> bar = cut_sections(np.array([(0.0, 0), (160, 120), (148, 136), (-12, 16)]))
    >>> round(bar.length, 6), round(bar.width, 6), bar.is_round
    (200.0, 20.0, False)
    """
    middle = centroid(ring)
    points = ring - middle
    axis = _apical_axis(points)
    along, across = points @ axis, points @ np.array([-axis[1], axis[0]])
    start, length = along.min(), float(np.ptp(along))
    low, high = _crossings((along - start) * (SECTION_COUNT / length) - 0.5, across)
    return Sections(
        middle + axis * (start + length / 2), axis, length, float(np.ptp(across)), low, high
    )


def _apical_axis(points: Floats) -> Floats:
    """Return the unit vector along the length of an outline whose centroid is at the origin."""
    following = np.roll(points, -1, axis=0)
    weights = (points[:, 0] * following[:, 1] - following[:, 0] * points[:, 1])[:, None]
    # Second moments of the fan of triangles from the origin, up to a positive factor.
    moments = sum((weights * p).T @ p for p in (points, following, points + following))
    (minor, major), directions = np.linalg.eigh(moments / weights.sum())
    if major >= _LEAST_MOMENT_RATIO * minor:
        return np.array(directions[:, 1])

    from scipy.spatial import ConvexHull

    hull = points[ConvexHull(points).vertices]
    sides = np.roll(hull, -1, axis=0) - hull
    turns = np.unwrap(np.arctan2(sides[:, 1], sides[:, 0]))
    # Rotating calipers: the vertex farthest from a side is where the hull has turned by 180°.
    opposite = np.searchsorted(np.append(turns, turns + 2 * np.pi), turns + np.pi) % len(hull)
    reach = hull[opposite] - hull
    narrowest = turns[np.argmin(np.cos(turns) * reach[:, 1] - np.sin(turns) * reach[:, 0])]
    return np.array([np.cos(narrowest), np.sin(narrowest)])


@kernel
def _crossings(along: Floats, across: Floats) -> tuple[Floats, Floats]:
    """Return the least and greatest `across` at which the ring meets each whole `along`."""
    low = np.full(SECTION_COUNT, np.inf)
    high = np.full(SECTION_COUNT, -np.inf)
    for i in range(len(along)):
        start, end = along[i - 1], along[i]
        if start == end:
            continue
        slope = (across[i] - across[i - 1]) / (end - start)
        for section in range(int(np.ceil(min(start, end))), int(np.floor(max(start, end))) + 1):
            crossing = across[i - 1] + slope * (section - start)
            low[section] = min(low[section], crossing)
            high[section] = max(high[section], crossing)
    return low, high


@cache
def _slope_operator() -> Floats:
    """The matrix that fits a quartic to values at the sections and gives its slope per half length.

    The ends are left out of the fit: there a section runs through a pole, not between margins.
    """
    positions = (np.arange(SECTION_COUNT) + 0.5) * 2 / SECTION_COUNT - 1
    powers = np.vander(positions, 5, increasing=True)
    fit = np.linalg.pinv(powers * (np.abs(positions) < 0.85)[:, None])
    return np.asarray((powers[:, :-1] * np.arange(1, 5)) @ fit[1:])
