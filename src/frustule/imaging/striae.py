"""Counting striae, from the grey levels along tracks that follow the valve's margins."""

from __future__ import annotations

import cv2
import numpy as np
from scipy import fft

from frustule._types import Floats, Floats32
from frustule.imaging.posed import grey_levels_at, posed_points
from frustule.outline.measures import Sections
from frustule.specimen import Specimen

#: The densities looked for, per 10 µm. Light resolves none much finer.
COARSEST, FINEST = 4.0, 45.0

_SAMPLE_SPACING = 0.07  # µm: three samples to the finest stria.
_MOST_SAMPLES = 2048
_LEAST_PIXELS_PER_STRIA = 2.5
_LEAST_STRIAE = 5
_MIDDLE_SHARE = 0.7
_LEAST_PROMINENCE = 2.0
_TRACKS = np.r_[0.08:0.42:12j, 0.58:0.92:12j]
_CLIP = 1.0
_DENSITIES_PER_OCTAVE = 48


def count_striae(specimen: Specimen, sections: Sections, pixel_size: float) -> float | str:
    """Return the striae in 10 µm, or the reason why they cannot be counted."""
    spacing = max(1.0, _SAMPLE_SPACING / pixel_size)
    points = _tracks(sections, spacing)
    step = spacing * pixel_size / 10
    coarsest = max(COARSEST, _LEAST_STRIAE / (points.shape[1] * step))
    finest = min(FINEST, 10 / (pixel_size * _LEAST_PIXELS_PER_STRIA))
    if finest < 1.5 * coarsest:
        return "too few pixels"
    profiles = grey_levels_at(specimen, points, spacing)
    densities, power = _spectrum(profiles, step)
    inside = (densities >= coarsest) & (densities <= finest)
    return float(densities[inside][np.argmax(power[inside])])


def _tracks(sections: Sections, spacing: float) -> Floats:
    count = int(np.clip(_MIDDLE_SHARE * sections.length / spacing, 2, _MOST_SAMPLES))
    along = (np.arange(count) - (count - 1) / 2) * spacing
    low, high = (
        np.interp(along, sections.stations, side) for side in (sections.low, sections.high)
    )
    return posed_points(sections, along, low + _TRACKS[:, None] * (high - low))


def _spectrum(profiles: Floats32, step: float) -> tuple[Floats, Floats]:
    slopes = np.diff(profiles)
    size = fft.next_fast_len(4 * slopes.shape[1], real=True)
    power = (np.abs(fft.rfft(slopes * np.hanning(slopes.shape[1]), size)) ** 2).mean(axis=0)
    return fft.rfftfreq(size, step), power
