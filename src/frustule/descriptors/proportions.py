"""Descriptors that compare an outline with plain figures: rectangle, triangle, circle, ellipse."""

import numpy as np
from scipy.spatial import ConvexHull

from frustule._types import Floats
from frustule.descriptors.base import OutlineTransformer
from frustule.descriptors.moments import normalised_moments
from frustule.outline.geometry import area, perimeter
from frustule.outline.measures import cut_sections
from frustule.outline.rings import Rings
from frustule.outline.sampling import resample

_PLACE_COUNT = 20


class SimpleShape(OutlineTransformer):
    """Seven plain measures of shape.

    They are the length over the width; rectangularity; compactness (4π area over the squared
    perimeter); solidity (the share of the convex hull that is filled); Rosin's ellipticity and
    triangularity (1 for any ellipse, or any triangle); and the spread of the radius over its mean.

    Parameters
    ----------
    n_jobs : int, optional
        Threads to use; -1 is every core.
    """

    def _describe(self, rings: Rings) -> Floats:
        xx, xy, yy = normalised_moments(rings)[:3]
        spread = xx * yy - xy**2
        points = resample(rings, 256)
        radii = np.linalg.norm(points - points.mean(axis=1, keepdims=True), axis=-1)
        return np.column_stack(
            [
                [_proportions(rings[index]) for index in range(len(rings))],
                1 / (16 * np.pi**2 * spread),
                np.minimum(108 * spread, 1 / (108 * spread)),
                radii.std(axis=1) / radii.mean(axis=1),
            ]
        )

    def _feature_names(self) -> list[str]:
        return [
            "length_over_width",
            "rectangularity",
            "compactness",
            "solidity",
            "ellipticity",
            "triangularity",
            "radius_spread",
        ]


class CharacteristicProfile(OutlineTransformer):
    """The ellipses that fit a valve at 20 places from its middle to its poles.

    At each place, in each quarter of the valve, one ellipse shares the valve's length and passes
    through its margin. The first feature is the mean width over length of the middle ellipses.
    The next 19 are the other places' mean widths, relative to those: all 1 for an elliptic valve,
    falling for a lanceolate one, rising at capitate ends. The last 20 are the spread between the
    quarters, which is zero for a symmetric valve. The idea is Ciobanu and du Buf's (2002).

    Parameters
    ----------
    n_jobs : int, optional
        Threads to use; -1 is every core.
    """

    def _describe(self, rings: Rings) -> Floats:
        # Equal steps round the ellipse put more places near the poles, where taxa differ most.
        angles = (np.arange(_PLACE_COUNT) + 0.5) / (_PLACE_COUNT + 2) * np.pi / 2
        places = np.concatenate([np.sin(angles), -np.sin(angles)])
        margins = np.empty((len(rings), 2, len(places)))
        for index in range(len(rings)):
            sections = cut_sections(rings[index])
            half_length = sections.length / 2
            for side, margin in enumerate((sections.high, -sections.low)):
                margins[index, side] = np.interp(places * half_length, sections.stations, margin)
            margins[index] /= half_length
        quarters = margins.reshape(len(rings), 4, _PLACE_COUNT) / np.cos(angles)
        profile = quarters.mean(axis=1)
        middle = profile[:, :1]
        return np.hstack([middle, profile[:, 1:] / middle, quarters.std(axis=1) / middle])

    def _feature_names(self) -> list[str]:
        places = range(1, _PLACE_COUNT + 1)
        return [
            "width_over_length",
            *(f"profile_{place}" for place in places[1:]),
            *(f"quarter_spread_{place}" for place in places),
        ]


def _proportions(ring: Floats) -> tuple[float, float, float, float]:
    sections, enclosed = cut_sections(ring), area(ring)
    return (
        sections.length / sections.width,
        enclosed / (sections.length * sections.breadth),
        4 * np.pi * enclosed / perimeter(ring) ** 2,
        enclosed / ConvexHull(ring - ring[0]).volume,
    )
