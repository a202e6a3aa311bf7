import numpy as np
import pytest

from frustule.scalespace.hats import PEAKS, VALLEYS, build_scale_spaces
from frustule.scalespace.openings import innermost, merge_by_openings, select
from tests.scalespace.slow import literal_openings, rows_of, samples_of


@pytest.fixture(scope="module")
def signals():
    """Random walks: half of them in whole steps, so with plateaus and ties."""
    steps = np.random.default_rng(0).normal(size=(24, 60))
    steps[::2] = steps[::2].round()
    return steps.cumsum(axis=1)


def each(spaces):
    return np.split(spaces.features, spaces.offsets[1:-1])


@pytest.mark.parametrize("step", [2, 3, 7])
@pytest.mark.parametrize("sign", [PEAKS, VALLEYS])
def test_equals_real_openings_of_growing_size(signals, sign, step):
    spaces = merge_by_openings(build_scale_spaces(signals, sign), step)
    for signal, features in zip(signals, each(spaces), strict=True):
        expected = sorted(literal_openings(sign * signal, step))
        np.testing.assert_allclose(rows_of(features, sign), expected, atol=1e-12)


def test_a_kept_feature_stands_on_the_narrowest_kept_one_around_it(signals):
    spaces = build_scale_spaces(signals, PEAKS)
    kept = np.random.default_rng(1).random(len(spaces.features)) < 0.5
    for features in each(select(spaces, kept)):
        spans = [set(samples_of(feature, 60)) for feature in features]
        for feature, span in zip(features, spans, strict=True):
            around = [row for row, other in enumerate(spans) if span < other]
            assert feature["parent"] == min(around, key=lambda row: len(spans[row]), default=-1)


def test_the_innermost_features_are_the_extrema(signals):
    spaces = build_scale_spaces(signals, PEAKS)
    features = innermost(spaces).features
    assert rows_of(features) == rows_of(spaces.features[spaces.features["scale"] == 0])
    assert np.all(features["parent"] == -1)
