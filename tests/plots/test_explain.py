import numpy as np
import pytest

from frustule.descriptors.mcss import MCSS
from frustule.plots.explain import explain_outline
from frustule.scalespace.hats import stack_features
from tests import shapes


@pytest.mark.parametrize("top", ["extremum", "mean"])
def test_the_blocks_drawn_are_the_scale_space(top):
    space = MCSS().scale_spaces(shapes.egg())[0]
    _, peaks, valleys, *_ = explain_outline(shapes.egg(), top=top).axes
    for axes, features, floor in [(peaks, space.peaks, min), (valleys, space.valleys, max)]:
        expected = floor(space.curvature) + stack_features(features, 150, top)
        np.testing.assert_allclose(axes.patches[0].get_data().values, expected)
        np.testing.assert_allclose(axes.lines[-1].get_ydata()[:-1], space.curvature)


def test_a_circle_has_no_clusters_and_a_title_stays_text():
    figure = explain_outline(shapes.circle(), title=r"$\nonsense$")
    figure.draw_without_rendering()
    assert not figure.axes[-1].lines
    assert figure.get_suptitle() == r"$\nonsense$"
