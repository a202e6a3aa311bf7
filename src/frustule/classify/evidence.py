"""The kinds of evidence that the Identifier weighs, and how each is drawn from specimens."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from frustule._types import Array, Floats
from frustule.descriptors.contour_statistics import ContourStatistics
from frustule.descriptors.mcss import MCSS
from frustule.outline.measures import cut_sections
from frustule.outline.rings import pack
from frustule.specimen import Specimen

KINDS = ("shape", "size", "face", "deep")

#: Raise this with any change to the shape or size features, or to the elastic matcher.
OUTLINE_VERSION = 1

_PICTURE_MODULES = {"face": "frustule.imaging.face", "deep": "frustule.imaging.embedding"}


def feature_version(kind: str) -> int:
    """Features of one kind can be compared only if they were made under the same number."""
    if kind in _PICTURE_MODULES:
        return int(import_module(_PICTURE_MODULES[kind]).VERSION)
    return OUTLINE_VERSION


def features_of(kind: str, specimens: Sequence[Specimen], network: str | None) -> Array | None:
    """A row for each specimen, of NaN where it lacks this evidence; None if all of them do.

    `network` names the one that gives the "deep" features.
    """
    rows = [row for row, specimen in enumerate(specimens) if _offers(specimen, kind)]
    if not rows:
        return None
    found = _compute(kind, [specimens[row] for row in rows], network)
    features = np.full((len(specimens), found.shape[1]), np.nan)
    features[rows] = found
    return features


def _offers(specimen: Specimen, kind: str) -> bool:
    if kind in _PICTURE_MODULES:
        return specimen.image is not None
    return kind == "shape" or specimen.pixel_size is not None


def _compute(kind: str, specimens: Sequence[Specimen], network: str | None) -> Array:
    # Pictures need OpenCV, and embeddings PyTorch: neither is loaded for bare outlines.
    if kind == "face":
        from frustule.imaging.face import face_features

        return face_features(specimens)
    if kind == "deep":
        from frustule.imaging.embedding import embed

        assert network is not None
        return embed(specimens, network)
    if kind == "size":
        return _log_sizes(specimens)
    return np.hstack([ContourStatistics().transform(specimens), MCSS().transform(specimens)])


def _log_sizes(specimens: Sequence[Specimen]) -> Floats:
    """The logs of length and width in µm."""
    rings = pack(specimens)
    sections = (cut_sections(rings[index]) for index in range(len(rings)))
    pixel_sizes = np.array([[specimen.pixel_size] for specimen in specimens], float)
    return np.asarray(np.log([(cut.length, cut.width) for cut in sections] * pixel_sizes))
