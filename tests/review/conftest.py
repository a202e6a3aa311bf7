import shutil
from dataclasses import replace

import pytest

from benchmarks.drawn_runs import make_run, train_model
from frustule.synthetic.fields import draw_field
from frustule.synthetic.valves import TAXA


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Two fields of four valves, the last one missed, as runs with a model and without."""
    folder = tmp_path_factory.mktemp("drawn")
    taxa = TAXA[:3]
    first, second = (
        draw_field(
            taxa[:2], seed=seed, shape=(400, 500), pixel_size=0.2, valve_count=4, debris_count=0
        )
        for seed in (1, 2)
    )
    fields = {"pond/1.png": first, "pond/2.png": replace(second, valves=second.valves[:-1])}
    make_run(folder / "named", fields, train_model(folder / "flora.model", taxa, 3))
    make_run(folder / "unnamed", fields)
    return folder, [*first.valves, *second.valves]


@pytest.fixture
def valves(drawn):
    """The true valves, in the order of their keys; the eighth is not in the run."""
    return drawn[1]


@pytest.fixture
def folder(drawn, tmp_path):
    return shutil.copytree(drawn[0] / "named/run", tmp_path / "run")


@pytest.fixture
def folder_without_model(drawn, tmp_path):
    return shutil.copytree(drawn[0] / "unnamed/run", tmp_path / "unnamed")
