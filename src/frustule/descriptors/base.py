"""What every outline descriptor shares: checks, batches, threads and named columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from frustule._parallel import Progress, map_in_threads, slices
from frustule._types import Array, Floats
from frustule.outline.rings import Rings, as_batch, pack
from frustule.specimen import OutlineLike


class OutlineTransformer(TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn transformer from outlines to vectors. It learns nothing from `fit`.

    A subclass gives `_describe` and `_feature_names`; any constructor of its own takes `n_jobs`.
    """

    #: Outlines described at a time: enough to hide Python's overhead, few enough to stay in cache.
    _batch_size = 256

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    @abstractmethod
    def _describe(self, rings: Rings) -> Floats:
        """One row for each ring. Called from several threads at once."""

    @abstractmethod
    def _feature_names(self) -> Sequence[str]:
        """One name for each column."""

    def _check_parameters(self) -> None:
        """Raise a `FrustuleError` for a parameter that makes no sense."""

    def fit(self, X: Iterable[OutlineLike], y: object = None) -> Self:
        """Check the parameters; there is nothing to learn."""
        self._check_parameters()
        return self

    def transform(self, X: Iterable[OutlineLike], progress: Progress | None = None) -> Floats:
        """Describe each outline.

        Parameters
        ----------
        X : list of (n, 2) arrays or of Specimen
        progress : callable, optional
            Called with ``(done, total)`` as the work goes on.

        Returns
        -------
        (len(X), n_features) array
        """
        self._check_parameters()
        batch = as_batch(X)
        features = np.empty((len(batch), len(self._feature_names())))

        def describe(part: slice) -> None:
            features[part] = self._describe(pack(batch[part], first_index=part.start))

        map_in_threads(describe, slices(len(batch), self._batch_size), self.n_jobs, progress)
        return features

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The name of each column that `transform` returns."""
        return np.array(self._feature_names(), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        return tags
