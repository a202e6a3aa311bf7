"""The one decorator that compiles this package's kernels."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])

_logger = logging.getLogger(__name__)


@overload
def kernel(function: _Function, /) -> _Function: ...
@overload
def kernel(**options: Any) -> Callable[[_Function], _Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function on first use, release the GIL in it, and keep the result on disk.

    Kernels are serial: `map_in_threads` spreads them over cores. Numba's cache notices changes to
    a kernel's own file only, so a kernel and the kernels that it calls share a file.
    `options` go to `numba.njit`, as in ``@kernel(fastmath=True)``.
    """
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: _Function) -> _Function:
        try:
            return cast(_Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # No folder can be written to: compile on every start.
            return cast(_Function, numba.njit(**options)(function))

    return decorate if function is None else decorate(function)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache."""

    given = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.given and module.startswith("frustule."):
            self.given = True
            _logger.warning("Compiling frustule's kernels. This happens only on first use.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
