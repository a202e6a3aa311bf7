"""Re-ranking without labels: likeness spreads from a query along chains of near neighbours.

This is manifold ranking with edge weights scaled to each neighbourhood. A long valve of a taxon
is then found from a short one through the valves in between. The query is not a node: it enters as
the edges that it would have, so one graph serves queries from inside and outside the gallery.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from frustule._types import Floats, Integers

_MOST_NEIGHBOURS = 12
# The chance that a walk takes one more step.
_PERSISTENCE = 0.9
# An edge that only one of its ends counts among its nearest often joins two kinds.
_ONE_SIDED_WEIGHT = 0.1
# Every node has at least this share of likeness, so that those out of reach keep their order.
_FAINT = 1e-6
# Copies of one outline would otherwise have neighbourhoods of no size.
_LEAST_SCALE = 1e-3


@dataclass(frozen=True)
class NeighbourGraph:
    """Each node's nearest other nodes, nearest first: two ``(n, k)`` arrays."""

    neighbours: Integers
    distances: Floats

    @classmethod
    def of(cls, distances: Floats) -> Self:
        """Take the graph from a symmetric matrix, in which unmeasured pairs are infinite."""
        size = len(distances)
        count = min(_MOST_NEIGHBOURS, math.isqrt(size), size - 1)
        others = np.where(np.eye(size, dtype=bool), np.inf, distances)
        neighbours = np.argsort(others, axis=1, kind="stable")[:, :count].copy()
        return cls(neighbours, np.take_along_axis(others, neighbours, axis=1))

    def rerank(self, distances: Floats) -> Floats:
        """Divide each of a query's distances by the likeness that arrives, the most counting as 1.

        `distances` has a row for each query, and a column for each node. Further columns stand for
        outlines outside the graph, which nothing reaches.
        """
        size, count = self.neighbours.shape
        if count == 0:
            return distances
        nodes = np.arange(size)[:, None]
        rows, columns = np.broadcast_arrays(nodes, self.neighbours)
        weights = self._weights(self.neighbours, self.distances)
        directed = sparse.csr_array(
            (weights.ravel(), (rows.ravel(), columns.ravel())), (size, size)
        )
        # The loop at each node keeps one without neighbours from having no degree.
        edges = directed.maximum(directed.T) + math.exp(-2) * sparse.eye_array(size)
        balance = 1 / np.sqrt(edges.sum(axis=1))
        steps = edges * balance * balance[:, None]
        solver = splu((sparse.eye_array(size) - _PERSISTENCE * steps).tocsc())

        reranked = np.empty_like(distances)
        for query, row in enumerate(distances):
            nearest = np.argsort(row[:size], kind="stable")[None, : count + 1]
            seeds = np.zeros(size)
            seeds[nearest] = self._weights(nearest, row[nearest])
            likeness = np.pad(solver.solve(seeds * balance), (0, len(row) - size))
            reranked[query] = row / (_FAINT + likeness / likeness.max())
        return reranked

    def _weights(self, neighbours: Integers, distances: Floats) -> Floats:
        """Edges from some points to their `neighbours`, judged by the scale at both ends."""
        own_scales = distances.mean(axis=1, keepdims=True) + _LEAST_SCALE
        scales = self.distances.mean(axis=1)[neighbours] + _LEAST_SCALE
        closeness = np.exp(-np.minimum(2 * distances**2 / (own_scales * scales), 500))
        mutual = distances <= self.distances[neighbours, -1] + 1e-5
        weights: Floats = np.where(mutual, 1, _ONE_SIDED_WEIGHT) * closeness
        return weights
