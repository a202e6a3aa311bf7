import higra
import numpy as np
import pytest

from frustule.scalespace.hats import (
    PEAKS,
    build_scale_spaces,
    hat_scale_spaces,
    stack_features,
)
from tests.scalespace.slow import literal_scale_space, regional_maxima, rows_of, runs, samples_of


def seeded_signals():
    random = np.random.default_rng(0)
    for size in (1, 2, 3, 5, 12, 31):
        for _ in range(6):
            yield random.normal(size=size)
            yield random.integers(0, 4, size).astype(float)
            yield np.repeat(random.normal(size=size), random.integers(1, 4, size))
            yield np.tile(random.integers(0, 9, size // 2 + 1), 2).astype(float)
            yield np.cumsum(random.integers(-1, 2, size)).astype(float)


@pytest.fixture(params=range(20))
def signal(request):
    """Few levels, so that ties and plateaus abound."""
    random = np.random.default_rng(request.param)
    return random.integers(-3, 5, random.integers(1, 40))


def shaved(signal, peaks, scale):
    """Return f_s: the signal with every feature of a lower scale cut off."""
    result = np.array(signal, dtype=float)
    for peak in peaks[peaks["scale"] < scale]:
        result[samples_of(peak, len(signal))] = peak["base"]
    return result


def test_worked_example_with_a_plateau_and_a_peak_across_the_seam():
    #  5  #             #
    #  4  #     #       #
    #  3  # #   #       #
    #  2  # # # #       #
    #  1  # # # #   # # #
    #     0 1 2 3 4 5 6 7
    peaks, _ = hat_scale_spaces([5, 3, 2, 4, 0, 1, 1, 5])
    assert peaks.tolist() == [
        # extremum, base, mean, position, start, extent, summit, parent, scale
        (5, 2, 13 / 3, 7.5, 7, 3, 2, 2, 0),
        (4, 2, 4, 3, 3, 1, 1, 2, 0),
        (2, 1, 2, 1, 7, 5, 5, 3, 1),
        (1, 0, 1, 0, 5, 7, 7, -1, 2),
    ]


@pytest.mark.parametrize("sign", [1, -1], ids=["peaks", "valleys"])
def test_equals_the_literal_equations(sign):
    for signal in seeded_signals():
        features = hat_scale_spaces(signal)[0 if sign == 1 else 1]
        expected = sorted(literal_scale_space(sign * signal))
        np.testing.assert_allclose(rows_of(features, sign), expected, atol=1e-12)


def test_equals_the_branches_of_higras_max_tree():
    random = np.random.default_rng(1)
    for size in (4, 9, 150, 1000):
        signal = np.convolve(random.normal(size=size + 4), np.ones(5), "valid")
        ring = higra.UndirectedGraph(size)
        ring.add_edges(np.arange(size), (np.arange(size) + 1) % size)
        tree, levels = higra.component_tree_max_tree(ring, signal)
        parents, areas = tree.parents(), higra.attribute_area(tree)
        nested = np.bincount(parents[size:-1], minlength=len(parents))
        expected = []
        for summit in range(size, tree.root()):
            if nested[summit] != 1:
                foot = summit
                while nested[parents[foot]] == 1 and parents[foot] != tree.root():
                    foot = parents[foot]
                expected.append((levels[summit], levels[parents[foot]], areas[foot]))

        peaks, _ = hat_scale_spaces(signal)
        assert sorted(peaks[["extremum", "base", "extent"]].tolist()) == sorted(expected)


def test_causality_every_coarser_maximum_is_a_peak_component_of_the_signal(signal):
    peaks, _ = hat_scale_spaces(signal)
    for scale in np.unique(peaks["scale"]):
        coarser = shaved(signal, peaks, scale)
        for maximum in regional_maxima(coarser):
            assert maximum in runs(signal >= coarser[maximum[0]])


def test_monotonicity_maxima_never_grow_in_number_and_the_signal_ends_flat(signal):
    peaks, _ = hat_scale_spaces(signal)
    counts = np.bincount(peaks["scale"])
    assert np.all(np.diff(counts) <= 0)
    for scale, count in enumerate(counts):
        assert len(regional_maxima(shaved(signal, peaks, scale))) == count
    assert np.all(shaved(signal, peaks, len(counts)) == min(signal))


def test_a_feature_stands_on_its_parents_summit(signal):
    peaks, _ = hat_scale_spaces(signal)
    for peak in peaks:
        if peak["parent"] < 0:
            assert peak["base"] == min(signal)
        else:
            parent = peaks[peak["parent"]]
            assert peak["base"] == parent["extremum"]
            assert set(samples_of(peak, len(signal))) < set(samples_of(parent, len(signal)))


def test_stacked_blocks_cover_the_signal_or_keep_its_area(signal):
    peaks, valleys = hat_scale_spaces(signal)
    size, lowest, highest = len(signal), min(signal), max(signal)
    assert np.all(lowest + stack_features(peaks, size) >= signal)
    assert np.all(highest + stack_features(valleys, size) <= signal)
    assert (lowest + stack_features(peaks, size, "mean")).sum() == pytest.approx(
        sum(signal), abs=1e-9
    )


def test_a_batch_gives_what_each_signal_gives_alone():
    signals = np.random.default_rng(2).integers(0, 5, (6, 20)).astype(float)
    signals[3] = 1.0
    features, offsets = build_scale_spaces(signals, PEAKS)
    for signal, rows in zip(signals, np.split(features, offsets[1:-1]), strict=True):
        assert rows.tolist() == hat_scale_spaces(signal)[0].tolist()


@pytest.mark.parametrize("signal", [[], [1, np.nan], [1, np.inf], [[1, 2], [3, 4]]])
def test_refuses_what_is_no_signal(signal):
    with pytest.raises(ValueError, match="1-D array of finite numbers"):
        hat_scale_spaces(signal)
