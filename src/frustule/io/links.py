"""The link between an annotation file and the pictures that it was drawn on."""

from __future__ import annotations

import os
import re
from collections import ChainMap
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from frustule.io.text import tidy

SLIDE_SUFFIXES = frozenset({".svs", ".ndpi", ".scn", ".bif", ".mrxs", ".vms", ".vmu", ".svslide"})
PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".jp2", ".pgm", ".pbm", ".ppm"}
    | {".tif", ".tiff", ".btf", ".stk", ".lsm", *SLIDE_SUFFIXES}
)

_PICTURE_FOLDERS = ("images", "pictures", "JPEGImages")
_MASK_FOLDERS = ("masks", "labels")
_MASK_ENDING = re.compile(r"[ _.-](cp_)?(mask|label)s?$")
_ANNOTATION_ENDING = re.compile(r"[ _.-]*(roiset|rois?|outlines?|annotations?)$")


def linked_picture(annotation: Path, name: str | None) -> Path | None:
    """Find the picture that an annotation file names or, if it names none, is named after.

    The place that the file gives comes first. Files move between computers, so the bare name is
    then looked for beside the file, and in an ``images`` folder beside or above it, in any
    letter case.
    """
    folder = annotation.parent
    if name is None:
        stem = tidy(annotation.stem).casefold()
        wanted = [stem, _ANNOTATION_ENDING.sub("", stem)]
        if stem == "roiset" and len(beside := set(_pictures_in(folder).values())) == 1:
            return beside.pop()
    else:
        given = as_written(name)
        # A file must not make us open a network share of its choosing.
        if not given.as_posix().startswith("//") and given.suffix.lower() in PICTURE_SUFFIXES:
            with suppress(OSError, ValueError):
                if (folder / given).is_file():
                    return Path(os.path.normpath(folder / given))
        wanted = [tidy(given.name).casefold()]
    nearby = pictures_near(annotation)
    return next((nearby[key] for key in wanted if key in nearby), None)


def pictures_near(annotation: Path) -> ChainMap[str, Path]:
    """The pictures that a file may mean by a bare name, by case-folded name and stem."""
    folder = annotation.parent
    above = Path(os.path.normpath(folder / ".."))
    others = (place / name for place in (folder, above) for name in _PICTURE_FOLDERS)
    return ChainMap(*map(_pictures_in, (folder, *others)))


def masked_picture(mask: Path) -> Path | None:
    """The picture that ``field_mask.png``, or ``masks/field.png``, is named as the mask of."""
    stem, is_named_so = _MASK_ENDING.subn("", tidy(mask.stem).casefold())
    if is_named_so:
        return pictures_near(mask).get(stem)
    if mask.parent.name.casefold() in _MASK_FOLDERS:
        return pictures_near(mask).parents.get(stem)
    return None


def as_written(name: str) -> PurePosixPath:
    """A path that may have been written on Windows."""
    return PurePosixPath(name.replace("\\", "/"))


def link_to(picture: str, annotation: Path) -> str:
    """How a file at `annotation` should name `picture`: by the way there, if it exists."""
    if not picture.startswith("//"):
        with suppress(OSError, ValueError):  # Windows has no way from one drive to another.
            if Path(picture).is_file():
                return Path(os.path.relpath(picture, annotation.parent)).as_posix()
    return as_written(picture).name


def _pictures_in(folder: Path) -> dict[str, Path]:
    try:
        return _listing(folder, folder.absolute(), folder.stat().st_mtime_ns)
    except OSError:
        return {}


@lru_cache(maxsize=32)
def _listing(folder: Path, *_cache_key: object) -> dict[str, Path]:
    """A folder's pictures by name and by stem. Listing it for each file would be quadratic."""
    pictures = {
        tidy(path.name).casefold(): path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")
    }
    stems = {name.rpartition(".")[0].removesuffix(".ome"): path for name, path in pictures.items()}
    return stems | pictures
