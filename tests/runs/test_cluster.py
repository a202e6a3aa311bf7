import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from frustule.runs.batch import process
from tests.runs.material import draw_silhouettes, exported

distributed = pytest.importorskip("distributed", reason="needs the `cluster` extra")


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler on loopback, and its two worker processes."""
    card = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", card]
            started = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(started.kill)
            return started

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        while scheduler.poll() is None and not (card.exists() and card.read_text().endswith("}")):
            time.sleep(0.1)
        address = json.loads(card.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_same_tables(cluster, tmp_path, shape_model):
    address, workers = cluster
    fields = draw_silhouettes(tmp_path / "fields", 40)

    def kill_one(done, total):
        if done == 5:
            workers[0].kill()

    process([fields], tmp_path / "remote", model=shape_model, scheduler=address, progress=kill_one)
    process([fields], tmp_path / "local", model=shape_model)
    assert workers[0].poll() is not None
    assert exported(tmp_path / "remote") == exported(tmp_path / "local")
