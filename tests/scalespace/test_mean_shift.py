import numpy as np
import pytest

from frustule.errors import FrustuleError
from frustule.scalespace.mean_shift import mean_shift, optimal_width
from tests.scalespace.slow import literal_mean_shift


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("width", [None, 0.5])
def test_equals_the_literal_algorithm(dimensions, width):
    random = np.random.default_rng(dimensions)
    for count in (2, 5, 12, 40):
        points = random.normal(size=(count, dimensions)) + 4 * random.integers(0, 3, (count, 1))
        ends = literal_mean_shift(points, width or optimal_width(points))
        labels = mean_shift(points, width)
        together = np.linalg.norm(ends[:, None] - ends, axis=2) < 1e-9
        np.testing.assert_array_equal(labels[:, None] == labels, together)


@pytest.mark.parametrize(("dimensions", "constant"), [(1, 2.34), (2, 2.40), (3, 2.49)])
def test_the_width_is_silvermans(dimensions, constant):
    points = np.random.default_rng(0).normal(size=(50, dimensions))
    expected = constant * 50 ** (-1 / (dimensions + 4)) * np.sqrt(points.var(axis=0).mean())
    assert optimal_width(points) == pytest.approx(expected, rel=0.003)


def test_no_points_one_point_and_equal_points():
    assert mean_shift([]).tolist() == []
    assert mean_shift([3.0]).tolist() == [0]
    assert mean_shift([(0.1, 0.7)] * 7).tolist() == [0] * 7


def test_refuses_bad_arguments():
    with pytest.raises(FrustuleError, match="finite"):
        mean_shift([1, np.nan])
    with pytest.raises(FrustuleError, match="positive"):
        mean_shift([1, 2], width=0)
