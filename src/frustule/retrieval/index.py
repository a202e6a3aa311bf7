"""Nearest signatures among very many, through usearch's navigable small-world graph."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
from usearch.index import Index

from frustule._parallel import slices
from frustule._types import Array, Bytes, Integers
from frustule.retrieval.signatures import SIGNATURE_LENGTH

# How many candidates a walk through the graph keeps. Searching is cheap beside matching.
_BUILD_BREADTH = 96
_SEARCH_BREADTH = 1024


class SignatureIndex:
    """Signatures, numbered in the order they were added.

    It works on one thread: a graph built by several differs from run to run.

    Parameters
    ----------
    stored : bytes array, optional
        What `to_bytes` gave.
    """

    def __init__(self, stored: Bytes | None = None) -> None:
        self._lock = threading.Lock()  # usearch keeps one scratch space for its one thread.
        self._index = Index(
            ndim=SIGNATURE_LENGTH, metric="l2sq", dtype="f16", expansion_add=_BUILD_BREADTH
        )
        if stored is not None:
            try:
                self._index.load(stored.data)
            except RuntimeError as error:
                raise ValueError("not a usearch index") from error
        self._index.expansion_search = _SEARCH_BREADTH

    def __len__(self) -> int:
        return len(self._index)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_bytes(),)

    def to_bytes(self) -> Bytes:
        """The index in usearch's own format."""
        with self._lock:
            return np.frombuffer(self._index.save(), np.uint8)

    def add(self, signatures: Array) -> None:
        """Append ``(n, SIGNATURE_LENGTH)`` signatures: all of them or, if interrupted, none."""
        # Collections come sorted by taxon, and a graph built in that order is poorly connected.
        order = np.random.default_rng(0).permutation(len(signatures))
        with self._lock:
            keys = len(self) + order
            try:
                for part in slices(len(order), 4096):
                    self._index.add(keys[part], signatures[order[part]], threads=1)
            except BaseException:
                self._index.remove(keys)
                raise

    def nearest(self, signatures: Array, count: int, *, exact: bool = False) -> Integers:
        """The numbers of each signature's `count` nearest, nearest first.

        With `exact`, every signature is looked at, instead of following the graph.
        """
        nearest = np.empty((len(signatures), count), np.int64)
        with self._lock:
            for row, signature in zip(nearest, signatures, strict=True):
                keys = self._index.search(signature, count, exact=exact, threads=1).keys
                if len(keys) < count:  # Many copies of one outline can cut the graph in pieces.
                    keys = self._index.search(signature, count, exact=True, threads=1).keys
                row[:] = keys
        return nearest
