"""A distance from specimens to classes, learnt from how the references of each class vary.

This is regularised discriminant analysis in two steps. Variation that is common within classes is
shrunk away first, as in linear discriminant analysis. Then each class forgives movement along its
own few axes, such as a diatom's shortening from one generation to the next.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from frustule._parallel import slices
from frustule._types import Array, Floats, Integers

_MOST_CLASS_AXES = 24
# With fewer repeated examples than this, the spread between classes stands in for that within.
_FEW_REPEATS = 8
_ROWS_AT_A_TIME = 4096


@dataclass(frozen=True)
class MetricSettings:
    """What suits one kind of feature."""

    #: Variance along an axis is shrunk away only beyond this multiple of the mean variance.
    shrinkage: float = 1.0
    #: The same within a class, as a share of the whole variance within classes.
    class_shrinkage: float = 0.03
    #: No feature is taken to vary less than this within a class, in its own unit.
    least_spread: float = 1e-4
    #: Pull in each feature's tails beyond about this many standard deviations.
    tail: float = 0.5


class Metric(NamedTuple):
    """The fitted state, as plain arrays. `d` counts the features."""

    #: Of shape ``(d,)``: features become ``(arcsinh((x - median) / tail) - centre) / spread``.
    median: Floats
    tail: Floats
    centre: Floats
    spread: Floats
    #: Of shape ``(axes, d)``: ``x - x @ axes.T @ axes`` is then whitened.
    axes: Floats
    #: Of shape ``(classes,)``: how many references each class has.
    counts: Integers
    #: Of shape ``(classes, d)``: each class's mean among the whitened features.
    means: Floats
    #: Each class's mean direction from the centre, and its ``(classes, axes, d)`` own axes there.
    directions: Floats
    class_axes: Floats

    @classmethod
    def learn(
        cls, features: Array, classes: Integers, class_count: int, settings: MetricSettings
    ) -> Self:
        """Fit to ``(n, d)`` features. Some of the `class_count` classes may have none."""
        counts = np.bincount(classes, minlength=class_count)
        median = np.median(features, axis=0).astype(np.float64)
        tail = settings.tail * (features.std(axis=0, dtype=np.float64) + settings.least_spread)
        # Sorted by class and then changed in place, since the matrix can be large.
        points = _tamed(features[np.argsort(classes, kind="stable")], median, tail)
        members = np.split(points, counts.cumsum()[:-1])
        centre = points.mean(axis=0)
        points -= centre
        total_variance = np.einsum("ij,ij->j", points, points) / len(points)

        means = _remove_means(members)
        repeats = len(points) - np.count_nonzero(counts)
        stand_in = 0.1 * max(_FEW_REPEATS - repeats, 0)
        squares = np.einsum("ij,ij->j", points, points) + stand_in * total_variance
        least = settings.least_spread / tail
        spread = np.sqrt(0.9 * squares / (repeats + stand_in) + 0.1 * total_variance + least**2)
        points /= spread
        means /= spread
        # Scaled so that only the strongest differences between classes are toned down.
        between = means * np.sqrt(stand_in * min(2 / len(centre), 1 / len(means)))
        residuals = np.vstack([points, between]) if stand_in else points
        variances, axes = _principal_axes(residuals, repeats + stand_in, 0.05 * settings.shrinkage)
        axes *= np.sqrt(1 - np.sqrt(settings.shrinkage / (settings.shrinkage + variances)))[:, None]

        means = _whitened(means, axes)
        for part in slices(len(points), _ROWS_AT_A_TIME):
            points[part] = _whitened(points[part], axes)
        for rows, mean in zip(members, means, strict=True):
            rows[:] = _unit(rows + mean)
        directions = _remove_means(members)
        softness = settings.class_shrinkage * np.vdot(points, points) / len(points) + 1e-6
        class_axes = np.zeros((class_count, min(counts.max() - 1, _MOST_CLASS_AXES), len(centre)))
        for rows, kept in zip(members, class_axes, strict=True):
            variances, found = _principal_axes(rows, max(len(rows), 1), 0.01 * softness)
            found *= np.sqrt(variances / (variances + softness))[:, None]
            kept[: len(found)] = found[: len(kept)]
        return cls(median, tail, centre, spread, axes, counts, means, directions, class_axes)

    def whiten(self, features: Array) -> Floats:
        """Move ``(n, d)`` features to where plain distances between specimens mean something."""
        points = (_tamed(features, self.median, self.tail) - self.centre) / self.spread
        return _whitened(points, self.axes)

    @property
    def scarcity(self) -> Floats:
        """How much each class's costs grow because its mean rests on few references."""
        return np.log1p(1 / np.maximum(self.counts, 1))

    def costs(self, features: Array) -> Floats:
        """Two log squared distances from each row to each class, as ``(n, classes, 2)``.

        The first is to the class's mean. The second compares directions from the centre of all
        references, which allows for extreme forms varying more, and lets the class's own axes go.
        A class without references gets NaN.
        """
        points = self.whiten(features)
        units = _unit(points)
        classes, axis_count, width = self.class_axes.shape
        along = (units @ self.class_axes.reshape(-1, width).T).reshape(
            len(units), classes, axis_count
        )
        along -= np.einsum("cad,cd->ca", self.class_axes, self.directions)
        to_direction = squared_distances(units, self.directions) - (along**2).sum(axis=2)
        # The constants keep a reference's own twin from being infinitely near.
        distances = np.stack([squared_distances(points, self.means) + 4, to_direction + 0.01], -1)
        return np.where(self.counts[:, None] > 0, np.log(distances), np.nan)


def _tamed(features: Array, median: Floats, tail: Floats) -> Floats:
    points: Floats = features - median
    points /= tail
    return np.arcsinh(points, out=points)


def _whitened(points: Floats, axes: Floats) -> Floats:
    return points - (points @ axes.T) @ axes


def _unit(points: Floats) -> Floats:
    return np.asarray(points / np.sqrt((points**2).sum(axis=1, keepdims=True) + 1))


def _remove_means(members: list[Floats]) -> Floats:
    """Subtract each class's mean from its rows, in place, and return the means."""
    means = np.array([rows.sum(axis=0) / max(len(rows), 1) for rows in members])
    for rows, mean in zip(members, means, strict=True):
        rows -= mean
    return means


def _principal_axes(rows: Floats, degrees: float, least: float) -> tuple[Floats, Floats]:
    """The variances above `least`, greatest first, and their unit axes as rows."""
    few_rows = len(rows) < rows.shape[1]
    variances, vectors = np.linalg.eigh((rows @ rows.T if few_rows else rows.T @ rows) / degrees)
    kept = np.flatnonzero(variances > least)[::-1]
    variances, axes = variances[kept], np.ascontiguousarray(vectors[:, kept].T)
    return variances, axes @ rows / np.sqrt(variances * degrees)[:, None] if few_rows else axes


def squared_distances(first: Floats, second: Floats) -> Floats:
    """From each row of `first` to each row of `second`."""
    return np.asarray(
        (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    )
