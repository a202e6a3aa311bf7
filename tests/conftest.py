import pytest

import frustule
from benchmarks.datasets import DATA
from tests import shapes


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"no real data at {DATA}: set FRUSTULE_DATA to run this test")
    return DATA


@pytest.fixture(scope="session")
def shape_model(tmp_path_factory):
    """The file of a model that knows ellipses, triangles and stars."""
    path = tmp_path_factory.mktemp("model") / "shapes.model"
    frustule.Identifier(random_state=0).fit(*shapes.three_classes()).save(path)
    return path
