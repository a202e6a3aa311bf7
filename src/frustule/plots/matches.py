"""A sheet of queries, each beside its nearest matches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from frustule._types import Floats, Integers
from frustule.outline.rings import name_of
from frustule.plots.html import render_page
from frustule.plots.upright import Upright
from frustule.specimen import Specimen

_PICTURE_HEIGHT = 300


class _Card(NamedTuple):
    name: str
    label: str | None
    distance: float | None
    length: float | None
    size: list[float]
    outline: str
    photograph: bytes | None


def matches_sheet(
    queries: Sequence[Specimen],
    specimens: Sequence[Specimen],
    distances: Floats,
    indices: Integers,
    *,
    reranked: bool = False,
) -> str:
    """Return one HTML page, with its pictures inside it.

    Parameters
    ----------
    queries : list of Specimen
    specimens : list of Specimen
        The gallery's.
    distances, indices : (len(queries), k) arrays
        What `Gallery.query` returned.
    reranked : bool
        Whether it was asked to re-rank.
    """
    rows = (
        [_card(query, number, None)]
        + [_card(specimens[index], index, distance) for distance, index in zip(*found, strict=True)]
        for number, (query, *found) in enumerate(zip(queries, distances, indices, strict=True))
    )
    return render_page("matches.html", rows=rows, gallery_size=len(specimens), reranked=reranked)


def _card(specimen: Specimen, index: int, distance: float | None) -> _Card:
    upright = Upright(specimen)
    zoom = _PICTURE_HEIGHT / upright.size.max()
    length = float(upright.outline[:, 1].max() - upright.outline[:, 1].min())
    # Finer than a point for each pixel of the card would only make the page larger.
    points = upright.outline[:: 1 + len(upright.outline) // 1000] * zoom
    return _Card(
        name=name_of(specimen, index),
        label=specimen.label,
        distance=distance,
        length=None if specimen.pixel_size is None else length * specimen.pixel_size,
        size=(upright.size * zoom).round(1).tolist(),
        outline=" ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist()),
        photograph=None if specimen.image is None else upright.jpeg(_PICTURE_HEIGHT),
    )
