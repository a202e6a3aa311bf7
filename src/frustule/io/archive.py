"""The container of models and galleries: a ZIP file of one JSON header and named NumPy arrays."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from frustule._types import Array, PathLike
from frustule.errors import FileError, FrustuleError
from frustule.io.atomic import atomic_write

_HEADER = "frustule.json"


@dataclass(frozen=True)
class Archive:
    """What a stored file holds.

    `kind` says what it is, such as ``"gallery"``; `version` is that kind's format version.
    """

    kind: str
    version: int
    header: Mapping[str, Any]
    arrays: Mapping[str, Array]


def is_archive(path: PathLike) -> bool:
    """Whether a file is a model or a gallery, whatever its name."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        return _HEADER in file.namelist()
    return False


def write_archive(path: PathLike, archive: Archive) -> None:
    """Write `archive` atomically. The same content always gives the same bytes."""
    header = {"kind": archive.kind, "version": archive.version, "header": archive.header}
    with atomic_write(path) as scratch, zipfile.ZipFile(scratch, "w") as file:
        file.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, ensure_ascii=False))
        for name, array in archive.arrays.items():
            with file.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def open_archive(path: PathLike, kinds: Collection[str], newest: int) -> Iterator[Archive]:
    """Read an archive of one of `kinds`, in a format version up to `newest`.

    Build the object inside the ``with`` block: a missing or misshapen part is then reported as
    damage to the file.
    """
    wanted = next(iter(kinds))
    try:
        with zipfile.ZipFile(path) as file:
            # Members are stored as they are, so none can unpack to more than the file's own size.
            if any(member.compress_type != zipfile.ZIP_STORED for member in file.infolist()):
                raise zipfile.BadZipFile
            stored = json.loads(file.read(_HEADER))
            kind, version = stored["kind"], stored["version"]
            if kind not in kinds:
                raise FileError(path, f"this is a frustule {kind}, not a {wanted}")
            if version > newest:
                raise FileError(path, newer_version(kind, version, newest))
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(file.open(name))
                for name in file.namelist()
                if name != _HEADER
            }
        yield Archive(kind, version, stored["header"], arrays)
    except FrustuleError:
        raise
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}") from error
    except (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise FileError(path, f"this is not a frustule {wanted}, or it is damaged") from error


def newer_version(kind: str, version: int, newest: int) -> str:
    """Why a stored file from a later release is refused."""
    return (
        f"this {kind} was saved by a newer frustule (format {version}; this one reads up to "
        f"{newest}): upgrade frustule to open it"
    )
