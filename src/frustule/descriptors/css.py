"""Mokhtarian's curvature scale space: where, and at what scale, each concavity is smoothed away."""

import math

import numpy as np
from numpy.typing import ArrayLike

from frustule._compiled import kernel
from frustule._types import Booleans, Floats
from frustule.descriptors.base import OutlineTransformer
from frustule.descriptors.moments import normalised_moments
from frustule.errors import FrustuleError
from frustule.outline.geometry import area, perimeter
from frustule.outline.rings import Rings
from frustule.outline.sampling import resample

_POINT_COUNT = 200
_MAXIMUM_COUNT = 10
_GLOBAL_COUNT = 2
# Scales, as Gaussian widths in samples.
_SCALE_STEP = 0.1
_LEAST_SCALE = 1.0
_GREATEST_SCALE = _POINT_COUNT / 3
# A turn below this many radians a sample is rounding on a straight side.
_STRAIGHT = 1e-6
# Maxima below this share of the highest are noise.
_NOISE_SHARE = 0.1
# Matching: maxima this close in height may be aligned, and this close in place may be paired.
_ALIGNABLE_SHARE = 0.8
_REACH = 0.1
_ECCENTRICITY_WEIGHT, _CIRCULARITY_WEIGHT = 0.4, 0.3


class CurvatureScaleSpace(OutlineTransformer):
    """The maxima of the curvature scale space image (Mokhtarian and Mackworth 1992).

    The outline is smoothed until it is convex. A maximum is where two inflections meet and vanish.
    The 22 features are eccentricity and circularity, then the height and place of the ten highest
    maxima. Heights are Gaussian widths and places are distances from the highest maximum, both as
    shares of the perimeter. Missing maxima are zeros: a convex outline has none.

    Compare rows with `css_distances`.

    Parameters
    ----------
    n_jobs : int, optional
        Threads to use; -1 is every core.

    Examples
    --------
    >>> corner = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
    >>> heights = CurvatureScaleSpace().transform([corner])[0, 2::2]
    >>> int(np.count_nonzero(heights))
    1
    """

    def _describe(self, rings: Rings) -> Floats:
        points = resample(rings, _POINT_COUNT)
        xx, xy, yy = normalised_moments(rings)[:3]
        gap = np.hypot(xx - yy, 2 * xy)
        features = np.zeros((len(rings), _GLOBAL_COUNT + 2 * _MAXIMUM_COUNT))
        features[:, 0] = np.sqrt((xx + yy + gap) / (xx + yy - gap))
        features[:, 1] = perimeter(points) ** 2 / area(points)
        for row, curve in zip(features, points - points[:, :1], strict=True):
            maxima = _highest_maxima(curve).ravel()
            row[_GLOBAL_COUNT : _GLOBAL_COUNT + len(maxima)] = maxima
        return features

    def _feature_names(self) -> list[str]:
        return ["eccentricity", "circularity"] + [
            f"maximum_{rank + 1}_{what}"
            for rank in range(_MAXIMUM_COUNT)
            for what in ("height", "place")
        ]


def css_distances(A: ArrayLike, B: ArrayLike | None = None) -> Floats:
    """Match the maxima of each row of `A` with those of each row of `B`.

    The highest maxima are aligned, in both directions. Each maximum, from the highest down, then
    costs its distance from the nearest free one, or its height if there is none near. Relative
    differences of eccentricity and circularity are added, as in MPEG-7's contour descriptor.

    Parameters
    ----------
    A, B : (n, 22) and (m, 22) array_like
        Rows from `CurvatureScaleSpace`. `B` defaults to `A`.

    Returns
    -------
    (n, m) array
        Symmetric in its arguments, and zero between equal rows.
    """
    first = _matchable(A)
    second = first if B is None else _matchable(B)
    distances = np.empty((len(first), len(second)))
    _match_all(first, second, B is None, distances)
    return distances


def _matchable(features: ArrayLike) -> Floats:
    rows = np.array(features, np.float64, order="C")
    if rows.shape[1:] != (_GLOBAL_COUNT + 2 * _MAXIMUM_COUNT,):
        raise FrustuleError(f"expected rows from CurvatureScaleSpace, not an array of {rows.shape}")
    # MPEG-7's power law, which makes heights comparable with places.
    rows[:, _GLOBAL_COUNT::2] = 3.8 * (2 * rows[:, _GLOBAL_COUNT::2] ** 2) ** 0.6
    return rows


def _highest_maxima(curve: Floats) -> Floats:
    """Return (height, place) rows, highest first, in a direction that the shape itself decides."""
    found = np.empty((4 * _POINT_COUNT, 2))
    count = _find_maxima(curve[:, 0].copy(), curve[:, 1].copy(), found)
    if count == 0:
        return found[:0]
    heights, places = found[:count].T
    kept = heights >= _NOISE_SHARE * heights[-1]
    heights, places = heights[kept], places[kept]
    readings = [
        sorted(zip(-heights, direction * (places - origin) % _POINT_COUNT, strict=True))
        for origin in places[heights == heights[-1]]
        for direction in (1, -1)
    ]
    return np.abs(min(readings)[:_MAXIMUM_COUNT]) / _POINT_COUNT


@kernel
def _find_maxima(x: Floats, y: Floats, found: Floats) -> int:
    """Fill `found` with (scale, sample) rows by rising scale, and return how many there are."""
    size = len(x)
    concave, was_concave = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    spare = np.empty(size)
    count, passes, scale = 0, 0, _LEAST_SCALE
    while scale < _GREATEST_SCALE:
        while passes < 2 * scale * scale:  # Each pass adds a half to the variance.
            _blur(x, spare)
            _blur(spare, x)
            _blur(y, spare)
            _blur(spare, y)
            passes += 2
        concave, was_concave = was_concave, concave
        any_concave = _mark_concave(x, y, concave)
        for first in range(size):
            side = was_concave[first]
            if side == was_concave[first - 1]:
                continue
            # A stretch between two inflections lives on if it has moved by a sample at most.
            last, alive = first, concave[first - 1] == side or concave[first] == side
            while not alive and was_concave[(last + 1) % size] == side:
                last += 1
                alive = concave[last % size] == side
            if not alive and concave[(last + 1) % size] != side and count < len(found):
                found[count, 0], found[count, 1] = math.sqrt(passes / 2), (first + last) / 2 % size
                count += 1
        if not any_concave:
            break
        scale += _SCALE_STEP
    return count


@kernel
def _blur(values: Floats, blurred: Floats) -> None:
    for i in range(len(values) - 2):
        blurred[i + 1] = (values[i] + values[i + 2]) / 4 + values[i + 1] / 2
    blurred[0] = (values[-1] + values[1]) / 4 + values[0] / 2
    blurred[-1] = (values[-2] + values[0]) / 4 + values[-1] / 2


@kernel
def _mark_concave(x: Floats, y: Floats, concave: Booleans) -> bool:
    any_concave = False
    for i in range(len(x)):
        in_x, in_y = x[i - 1] - x[i - 2], y[i - 1] - y[i - 2]
        out_x, out_y = x[i] - x[i - 1], y[i] - y[i - 1]
        concave[i - 1] = in_x * out_y - in_y * out_x < -_STRAIGHT * abs(in_x * out_x + in_y * out_y)
        any_concave |= concave[i - 1]
    return any_concave


@kernel
def _match_all(first: Floats, second: Floats, same: bool, distances: Floats) -> None:
    for i in range(len(first)):
        for j in range(i if same else 0, len(second)):
            one, other = first[i], second[j]
            distances[i, j] = (
                _ECCENTRICITY_WEIGHT * abs(one[0] - other[0]) / max(one[0], other[0])
                + _CIRCULARITY_WEIGHT * abs(one[1] - other[1]) / max(one[1], other[1])
                + _cheapest_match(other, one, _cheapest_match(one, other, 1e300))
            )
            if same:
                distances[j, i] = distances[i, j]


@kernel
def _cheapest_match(image: Floats, model: Floats, cheapest: float) -> float:
    """Align the highest maximum of `image` with each high one of `model`; improve on `cheapest`."""
    first, end = _GLOBAL_COUNT, len(model)
    while end > first + 2 and model[end - 2] == 0:
        end -= 2
    for anchor in range(first, end, 2):
        if model[anchor] < _ALIGNABLE_SHARE * model[first]:
            break
        for direction in (1.0, -1.0):
            cost, taken = 0.0, 0
            for own in range(first, len(image), 2):
                if image[own] == 0 or cost >= cheapest:
                    break
                place = model[anchor + 1] + direction * image[own + 1]
                partner, least = 0, 1e300
                for other in range(first, end, 2):
                    apart = place - model[other + 1]
                    apart = abs(apart - np.rint(apart))
                    squared = apart**2 + (image[own] - model[other]) ** 2
                    # Places are multiples of half a sample: keep the limit off that grid.
                    if apart < _REACH + 1e-9 and squared < least and not taken >> other & 1:
                        partner, least = other, squared
                cost += math.sqrt(least) if partner else image[own]
                taken |= 1 << partner
            for other in range(first, end, 2):
                cost += 0.0 if taken >> other & 1 else model[other]
            cheapest = min(cheapest, cost)
    return cheapest
