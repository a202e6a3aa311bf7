"""A run's folder, and the SQLite file in it that holds settings, results and decisions."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from enum import StrEnum
from importlib import resources
from pathlib import Path
from typing import Any, Self

import filelock

from frustule._types import PathLike
from frustule.errors import FileError
from frustule.io.archive import newer_version
from frustule.io.atomic import atomic_write

FORMAT_VERSION = 1
STORE_NAME = "run.sqlite"

_APPLICATION_ID = int.from_bytes(b"FRUS")


class Status(StrEnum):
    """Where an object stands. The machine gives the first three; a person, UNKNOWN and the rest."""

    UNNAMED = "unnamed"
    SUGGESTED = "suggested"
    UNKNOWN = "unknown"
    CONFIRMED = "confirmed"
    DEBRIS = "debris"
    DELETED = "deleted"


class Form(StrEnum):
    """What part of a diatom an object is, whatever its name."""

    VALVE = "valve"
    FRUSTULE = "frustule"
    FRAGMENT = "fragment"
    GIRDLE = "girdle"


class Run:
    """An open run; schema.sql describes its tables. Use one in each thread, in a ``with`` block.

    Parameters
    ----------
    folder : path
    create : bool
        Start a new run if `folder` is missing or empty.
    """

    def __init__(self, folder: PathLike, *, create: bool = False) -> None:
        self.folder = Path(folder)
        self.path = self.folder / STORE_NAME
        if not self.path.is_file():
            if not create:
                raise FileError(self.folder, f"this is not a run: it holds no {STORE_NAME}")
            self._create()
        with self._plain_errors():
            # The default journal, unlike WAL, works on network drives and keeps one whole file.
            self.connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        try:
            self.connection.row_factory = sqlite3.Row
            self.query("PRAGMA foreign_keys = ON")
            self._check_format()
        except FileError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def query(
        self, statement: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
    ) -> list[sqlite3.Row]:
        """Run one SQL statement and return its rows."""
        with self._plain_errors():
            return self.connection.execute(statement, parameters).fetchall()

    def value(self, statement: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.query(statement, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Put all of the block's changes on disk, or none. An inner block joins the outer one."""
        if self.connection.in_transaction:
            yield
            return
        with self._plain_errors(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other batch jobs off this run. The lock goes with the process, however it ends."""
        lock = filelock.FileLock(self.folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            cause = "another frustule command is working on this run: try again when it has ended"
            raise FileError(self.folder, cause) from None
        try:
            yield
        finally:
            lock.release()

    def setting(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE name = ?", [name])
        return default if stored is None else json.loads(stored)

    def save_setting(self, name: str, value: Any) -> None:
        self.query("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    def _create(self) -> None:
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            raise FileError(self.folder, "it exists and is not a run: choose a new or empty folder")
        schema = resources.files(__package__).joinpath("schema.sql").read_text("utf-8")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.exclusive(), self._plain_errors():
            if self.path.exists():  # Another command got here first.
                return
            with atomic_write(self.path) as scratch, closing(sqlite3.connect(scratch)) as new:
                new.executescript(
                    f"PRAGMA application_id = {_APPLICATION_ID};"
                    f"PRAGMA user_version = {FORMAT_VERSION}; BEGIN; {schema} COMMIT;"
                )

    def _check_format(self) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise FileError(self.path, "this is not a frustule run, or it is damaged")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise FileError(self.path, newer_version("run", version, FORMAT_VERSION))

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """Say what a user can do about a full disk or a damaged file; let bugs through."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    cause = (
                        f"{error}. All that was saved before is kept: "
                        "free some space on the disk, and give the same command again"
                    )
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    cause = "this is not a frustule run, or it is damaged"
                case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                    cause = str(error)
                case _:
                    raise
            raise FileError(self.path, cause) from error
