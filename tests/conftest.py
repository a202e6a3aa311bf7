import pytest

from benchmarks.datasets import DATA


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"no real data at {DATA}: set FRUSTULE_DATA to run this test")
    return DATA
