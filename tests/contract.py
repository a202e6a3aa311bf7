"""What every estimator on outlines must do. scikit-learn's own checks cannot feed ragged input."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from frustule.errors import OutlineError
from frustule.specimen import Specimen
from tests import shapes


def same_shapes(outline, mirror=True):
    """The same shape given in every way that must not matter, by name."""
    midpoints = (outline + np.roll(outline, -1, axis=0)) / 2
    variants = {
        "moved": outline + np.array([4321.0, -765.0]),
        "turned": shapes.rotated(outline, 1.234),
        "scaled": outline * 0.0137,
        "started elsewhere": np.roll(outline, len(outline) // 3, axis=0),
        "reversed": outline[::-1],
        "with repeated points": np.repeat(outline, np.arange(len(outline)) % 3 + 1, axis=0),
        "with a closing point": np.vstack([outline, outline[:1]]),
        "with points along its edges": np.hstack([outline, midpoints]).reshape(-1, 2),
    }
    if mirror:
        variants["mirrored"] = outline * (-1, 1)
    return variants


def check_invariance(describe, outline, tolerance=1e-5, mirror=True):
    """`describe` takes a list of outlines and returns a row for each."""
    variants = same_shapes(outline, mirror)
    expected, *rows = describe([outline, *variants.values()])
    for name, row in zip(variants, rows, strict=True):
        np.testing.assert_allclose(row, expected, rtol=tolerance, atol=tolerance, err_msg=name)


def check_outline_estimator(estimator):
    """For a transformer, or for a classifier with `predict_proba`."""
    X, y = shapes.three_classes()
    untouched = [outline.copy() for outline in X]
    method = "predict_proba" if is_classifier(estimator) else "transform"

    def output(model, outlines):
        return getattr(model, method)(outlines)

    def assert_same(actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)

    fitted = clone(estimator).fit(X, y)
    rows = output(fitted, X)
    assert len(rows) == len(X)
    assert np.isfinite(rows).all()
    assert_same(output(pickle.loads(pickle.dumps(fitted)), X), rows)
    assert_same(output(clone(estimator).set_params(n_jobs=2).fit(X, y), X), rows)
    assert_same(output(fitted, X[::-1]), rows[::-1])
    assert_same(output(fitted, X[5:6]), rows[5:6])
    assert_same(output(fitted, [Specimen(outline) for outline in X]), rows)
    for outline, original in zip(X, untouched, strict=True):
        np.testing.assert_array_equal(outline, original)

    with pytest.raises(OutlineError, match="knot: the outline crosses itself"):
        output(fitted, [X[0], Specimen(shapes.figure_of_eight(), id="knot")])

    steps = [estimator] if is_classifier(estimator) else [estimator, KNeighborsClassifier(1)]
    pipeline = make_pipeline(*steps)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[0][0]}__n_jobs": [1, 2]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.75

    if not is_classifier(estimator):
        names = list(fitted.get_feature_names_out())
        assert len(set(names)) == rows.shape[1]
        assert list(clone(estimator).set_output(transform="pandas").fit_transform(X)) == names
