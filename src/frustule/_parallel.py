"""Spreading work over threads, and telling a caller how far it has come."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from frustule.errors import FrustuleError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

#: Called with ``(done, total)`` as long work goes on.
Progress = Callable[[int, int], None]

_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


def worker_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: ``None`` is one, -1 every core, -2 all but one."""
    if n_jobs is None:
        return 1
    if n_jobs == 0:
        raise FrustuleError("n_jobs cannot be 0: give a number of workers, or -1 for every core")
    return n_jobs if n_jobs > 0 else max(1, int(cpu_count()) + 1 + n_jobs)


def slices(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep matrix products on their caller's thread, for as long as any thread asks for that.

    The matrices here are small, and BLAS's own threads would only fight ours for the cores.
    """
    with _blas_lock:
        _blas_limits.append(_thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:  # Whoever leaves last undoes the first limit, which knows the old count.
            _blas_limits.pop().restore_original_limits()


@functools.cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def map_in_threads(
    function: Callable[[_Item], _Result],
    items: Sequence[_Item],
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[_Result]:
    """Apply `function` to each item, in order, on `n_jobs` threads."""

    def collect(results: Iterator[_Result]) -> list[_Result]:
        collected = []
        for result in results:
            collected.append(result)
            if progress is not None:
                progress(len(collected), len(items))
        return collected

    workers = min(worker_count(n_jobs), len(items))
    with one_blas_thread():  # On one thread too, or the last digits would depend on `n_jobs`.
        if workers <= 1:
            return collect(map(function, items))
        pool = ThreadPoolExecutor(workers)
        try:
            return collect(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)
