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

_PROFILE_LENGTH = 40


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

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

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
    """The ellipses that fit a valve at 40 places from its middle to its poles.

    At each place, one ellipse shares the valve's two poles and is as wide there as the valve. The
    feature is that ellipse's width over its length, averaged over both halves of the valve. An
    elliptic valve has a flat profile, a lanceolate one a falling profile, and capitate ends raise
    its end. The idea is Ciobanu and du Buf's (2002).

    Parameters
    ----------
    n_jobs : int, optional
        Threads to use; -1 is every core.
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _describe(self, rings: Rings) -> Floats:
        # Equal steps round the ellipse put more places near the poles, where taxa differ most.
        angles = (np.arange(_PROFILE_LENGTH) + 0.5) / (_PROFILE_LENGTH + 2) * np.pi / 2
        profiles = np.empty((len(rings), _PROFILE_LENGTH))
        for index in range(len(rings)):
            sections = cut_sections(rings[index])
            widths = (sections.high - sections.low) / sections.length
            stations = 2 * sections.stations / sections.length
            profiles[index] = np.interp(np.sin(angles), stations, (widths + widths[::-1]) / 2)
        return np.asarray(profiles / np.cos(angles))

    def _feature_names(self) -> list[str]:
        return [f"profile_{place + 1}" for place in range(_PROFILE_LENGTH)]


def _proportions(ring: Floats) -> tuple[float, float, float, float]:
    sections, enclosed = cut_sections(ring), area(ring)
    return (
        sections.length / sections.width,
        enclosed / (sections.length * sections.breadth),
        4 * np.pi * enclosed / perimeter(ring) ** 2,
        enclosed / ConvexHull(ring - ring[0]).volume,
    )
