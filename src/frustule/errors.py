"""The errors that users see. Each message names what was wrong, and why."""

from __future__ import annotations

import os
from collections.abc import Callable


class FrustuleError(ValueError):
    """A fault in the input or the settings, which the user can mend."""


class _NamedError(FrustuleError):
    """A fault in one named thing; reads ``name: cause``."""

    def __init__(self, name: str | os.PathLike[str], cause: str) -> None:
        self.name = os.fspath(name)
        self.cause = cause
        super().__init__(self.name, cause)

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class OutlineError(_NamedError):
    """A specimen whose points do not make a usable closed outline."""


class FileError(_NamedError):
    """A file or folder that cannot be read or written as asked."""


#: Told of each input that is left out. Where a function takes ``None`` for it, it raises instead.
SkipHandler = Callable[[FrustuleError], None]


def skip_or_raise(error: FrustuleError, on_skip: SkipHandler | None) -> None:
    """Hand `error` to `on_skip`, or raise it when there is no handler."""
    if on_skip is None:
        raise error
    on_skip(error)
