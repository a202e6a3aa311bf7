"""What every model shares: it keeps its references, answers with them, and can be edited."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from frustule._parallel import Progress, map_in_threads, one_blas_thread, slices
from frustule._types import Array, Floats, Integers, PathLike
from frustule.classify.described import Described, join, with_small_picture
from frustule.classify.identification import Identification, Reference
from frustule.errors import FileError, FrustuleError, OutlineError
from frustule.io.archive import Archive, open_archive, write_archive
from frustule.io.stored_specimens import restore_specimens, store_specimens
from frustule.outline.rings import as_batch, name_of, pack
from frustule.specimen import OutlineLike, Specimen

#: Outlines, specimens, or what `ReferenceModel.describe` made of them.
Inputs = Iterable[OutlineLike] | Described

_Result = TypeVar("_Result")

_logger = logging.getLogger(__name__)

_FORMAT = 1
_BATCH = 128
_NAMES_SHOWN = 3
_REFERENCES_A_NAME = 2


class Assessment(NamedTuple):
    """For each query: every class's probability, its novelty, and what they rest on."""

    probabilities: Floats
    novelty: Floats
    evidence: list[tuple[str, ...]]


class ReferenceModel(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn classifier of outlines and specimens that keeps what it was taught.

    Attributes
    ----------
    classes_ : (classes,) array
    references_ : list of Specimen
        What it was taught, labelled, with pictures reduced.
    """

    n_jobs: int | None

    #: What a model file calls this class.
    _file_type: ClassVar[str]

    @abstractmethod
    def _kinds(self) -> Collection[str]:
        """The kinds of feature to compute for references. Checks the parameters too."""

    @abstractmethod
    def _features(self, kind: str, specimens: Sequence[Specimen]) -> Array | None:
        """One kind of feature, as `Described` holds it."""

    @abstractmethod
    def _feature_version(self, kind: str) -> int: ...

    @abstractmethod
    def _learn(self) -> dict[str, Array]:
        """Fit to `_taught` and `_numbers`; returns the whole fitted state."""

    @abstractmethod
    def _adopt(self, state: Mapping[str, Array]) -> None:
        """Get ready to answer, from what `_learn` returned now or before the model was saved."""

    @abstractmethod
    def _assess(self, queries: Described) -> Assessment: ...

    @abstractmethod
    def _nearest(self, queries: Described, classes: Integers) -> tuple[Integers, Floats]:
        """For ``(n, k)`` classes, ``(n, k, m)`` near references and their distances; inf pads."""

    @property
    def evidence_(self) -> tuple[str, ...]:
        """The kinds of evidence that the fitted model can use."""
        return tuple(self._taught.features)

    def _query_kinds(self) -> Collection[str]:
        """The kinds of feature to compute for what is to be named."""
        return self._taught.features

    def describe(self, X: Inputs, progress: Progress | None = None) -> Described:
        """Compute the features of `X` once, for any number of calls to the other methods."""
        kinds = self._kinds()
        if isinstance(X, Described):
            return X

        def kept(part: Described) -> Described:
            return join([Described(list(map(with_small_picture, part.specimens)), part.features)])

        return join(self._in_batches(X, kinds, kept, progress))

    def fit(self, X: Inputs, y: ArrayLike | None = None, progress: Progress | None = None) -> Self:
        """Learn from references. One example of a class is enough.

        Parameters
        ----------
        X : list of (n, 2) arrays or of Specimen
        y : (n,) array_like, optional
            Their names; by default the specimens' labels.
        progress : callable, optional
            Called with ``(done, total)`` while features are computed.
        """
        X = X if isinstance(X, Described) else as_batch(X)
        labels = labels_of(X, y)
        return self._fit(self.describe(X, progress), labels)

    def add(self, X: Inputs, y: ArrayLike | None = None, progress: Progress | None = None) -> Self:
        """Learn from more references, of old classes or new, without describing the old again.

        A specimen with the id and outline of an old reference takes its place, so a correction
        does not leave the old name behind.
        """
        check_is_fitted(self)
        X = X if isinstance(X, Described) else as_batch(X)
        labels, new = labels_of(X, y), self.describe(X, progress)
        given = {(each.id, each.outline.tobytes()) for each in new.specimens if each.id}
        kept = [
            index
            for index, old in enumerate(self.references_)
            if (old.id, old.outline.tobytes()) not in given
        ]
        old_labels = self.classes_[self._numbers[kept]]
        everything = join([self._taught.take(kept), new])
        return self._fit(everything, np.array([*old_labels.tolist(), *labels.tolist()]))

    def rename(self, names: Mapping[Any, Any]) -> Self:
        """Rename classes, given as ``{old: new}``. Those that end up with one name are merged."""
        check_is_fitted(self)
        classes = self.classes_.tolist()
        for old in names:
            if old not in classes:
                raise FrustuleError(f"the model has no class called {old!r}")
        renamed = np.array([names.get(name, name) for name in classes])
        return self._fit(self._taught, labels_of(self._taught, renamed[self._numbers]))

    def predict(self, X: Inputs) -> Array:
        """The most probable of `classes_` for each of `X`, however unlike them all it is."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Inputs) -> Floats:
        """The ``(len(X), classes)`` probabilities, supposing that each belongs to a known class."""
        return self.assess(X)[0]

    def novelty(self, X: Inputs) -> Floats:
        """How unlike all references each of `X` is: about 0 is typical, and over 1 is unknown."""
        return self.assess(X)[1]

    def assess(self, X: Inputs) -> tuple[Floats, Floats]:
        """`predict_proba` and `novelty` together, for the price of one."""
        check_is_fitted(self)
        parts = self._in_batches(X, self._query_kinds(), self._assess)
        probabilities = [np.empty((0, len(self.classes_))), *(part.probabilities for part in parts)]
        novelty = [np.empty(0), *(part.novelty for part in parts)]
        return np.concatenate(probabilities), np.concatenate(novelty)

    def identify(self, X: Inputs, progress: Progress | None = None) -> list[Identification]:
        """For each of `X`: the best names, whether it is unknown, and the nearest references."""
        check_is_fitted(self)
        parts = self._in_batches(X, self._query_kinds(), self._identify, progress)
        return [answer for part in parts for answer in part]

    def save(self, path: PathLike) -> None:
        """Write the model, with its references, to one file of JSON and plain arrays."""
        check_is_fitted(self)
        records, arrays = store_specimens(self.references_)
        header = {
            "type": self._file_type,
            "parameters": self._stored_parameters(),
            "feature_versions": {
                kind: self._feature_version(kind) for kind in self._taught.features
            },
            "classes": self.classes_.tolist(),
            "references": records,
        }
        arrays |= prefixed("features", self._taught.features) | prefixed("fitted", self._state)
        write_archive(path, Archive("model", _FORMAT, header, {"numbers": self._numbers, **arrays}))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model that `save` wrote. It gives the same probabilities, without fitting again.

        If this release computes features differently, the model is rebuilt from its references,
        and a warning is logged.
        """
        return read_model(path, [cls])

    def _stored_parameters(self) -> dict[str, Any]:
        """Those that describe the model, and not the machine or the moment."""
        parameters = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in self.get_params().items()
            if name != "n_jobs"
        }
        if not isinstance(parameters["random_state"], int):
            parameters["random_state"] = None
        return parameters

    def _restore(self, archive: Archive, path: PathLike) -> None:
        specimens = restore_specimens(archive.header["references"], archive.arrays)
        features = unprefixed("features", archive.arrays)
        classes, numbers = np.array(archive.header["classes"]), archive.arrays["numbers"]
        versions = archive.header["feature_versions"]
        outdated = [kind for kind in features if versions[kind] != self._feature_version(kind)]
        if not outdated:
            self._hold(Described(specimens, features), classes, numbers)
            self._state = unprefixed("fitted", archive.arrays)
            self._adopt(self._state)
            return
        _logger.warning(
            "%s: this release computes the %s features differently, so the model is being rebuilt "
            "from its references. Save it again, or train it anew, to spare this step.",
            path,
            " and ".join(outdated),
        )
        renewed = join(self._in_batches(specimens, outdated, lambda part: part))
        self._fit(Described(specimens, {**features, **renewed.features}), classes[numbers])

    def _fit(self, taught: Described, labels: Array) -> Self:
        specimens = [
            specimen if specimen.label == name else specimen.replace(label=name)
            for specimen, name in zip(taught.specimens, map(str, labels.tolist()), strict=True)
        ]
        kinds = [kind for kind in self._kinds() if taught.has(kind).any()]
        features = {kind: taught.features[kind] for kind in kinds}
        self._hold(Described(specimens, features), *np.unique(labels, return_inverse=True))
        with one_blas_thread():
            self._state = self._learn()
        self._adopt(self._state)
        return self

    def _hold(self, taught: Described, classes: Array, numbers: Integers) -> None:
        self._taught, self._numbers = taught, numbers
        self.classes_, self.references_ = classes, list(taught.specimens)

    def _in_batches(
        self,
        X: Inputs,
        kinds: Collection[str],
        work: Callable[[Described], _Result],
        progress: Progress | None = None,
    ) -> list[_Result]:
        """Describe `X` a little at a time, so that memory stays flat, and `work` on each part."""
        given = X if isinstance(X, Described) else as_batch(X)

        def run(part: slice) -> _Result:
            if isinstance(given, Described):
                return work(given.take(range(part.start, part.stop)))
            pack(given[part], first_index=part.start)  # Names a bad outline by its place in X.
            specimens = [
                item if isinstance(item, Specimen) else Specimen(item) for item in given[part]
            ]
            found = {kind: self._features(kind, specimens) for kind in kinds}
            return work(
                Described(specimens, {k: rows for k, rows in found.items() if rows is not None})
            )

        return map_in_threads(run, slices(len(given), _BATCH), self.n_jobs, progress)

    def _identify(self, queries: Described) -> list[Identification]:
        probabilities, novelty, evidence = self._assess(queries)
        best = np.argsort(-probabilities, axis=1, kind="stable")[:, :_NAMES_SHOWN]
        indices, distances = self._nearest(queries, best)
        return [
            Identification(
                names=tuple(map(str, self.classes_[best[row]].tolist())),
                probabilities=tuple(probabilities[row, best[row]].tolist()),
                unknown=bool(novelty[row] > 1),
                novelty=float(novelty[row]),
                references=self._references(indices[row], distances[row]),
                evidence=evidence[row],
            )
            for row in range(len(queries))
        ]

    def _references(self, indices: Integers, distances: Floats) -> tuple[Reference, ...]:
        nearest = [
            pair
            for pairs in map(zip, distances.tolist(), indices.tolist())
            for pair in sorted(pairs)[:_REFERENCES_A_NAME]
        ]
        return tuple(
            Reference(
                index, self.references_[index].id, str(self.references_[index].label), distance
            )
            for distance, index in sorted(nearest)
            if distance < np.inf
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def read_model(path: PathLike, types: Sequence[type[ReferenceModel]]) -> ReferenceModel:
    """Load a model file that holds one of `types`."""
    with open_archive(path, ["model"], _FORMAT) as archive:
        for model_type in types:
            if model_type._file_type == archive.header["type"]:
                model = model_type(**archive.header["parameters"])
                model._restore(archive, path)
                return model
        raise FileError(
            path,
            f"this is a model of the type {archive.header['type']!r}: "
            "open it with frustule.classify.load_model",
        )


def labels_of(X: Any, y: ArrayLike | None) -> Array:
    """Check `y` against `X`, or take the labels from the specimens of `X`."""
    items = X.specimens if isinstance(X, Described) else X
    given = [getattr(item, "label", None) for item in items] if y is None else y
    labels = np.asarray(given, dtype=object)
    if labels.shape != (len(items),):
        raise FrustuleError(f"there are {len(items)} specimens, but labels of shape {labels.shape}")
    if not len(labels):
        raise FrustuleError("there are no specimens to learn from")
    for index, label in enumerate(labels):
        if not isinstance(label, str | int | float | np.generic) or label != label or label == "":
            name = name_of(items[index], index) if isinstance(items, Sequence) else f"row {index}"
            raise OutlineError(name, "it has no label, so it cannot be learnt from or tested")
    return np.array(labels.tolist())


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name `arrays` as the contents of a folder."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unprefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Undo `prefixed`, leaving out the other arrays."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
