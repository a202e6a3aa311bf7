"""Timing whole processes, with the peak memory of all that they start."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def python_cost(*arguments: object, cold: bool = False) -> Cost:
    """Run Python with `arguments`; if `cold`, with none of the kernels compiled yet."""
    peak = 0

    def watch() -> None:
        nonlocal peak
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(job.pid)
            while job.returncode is None:
                with suppress(psutil.NoSuchProcess):
                    family = [root, *root.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
                time.sleep(0.1)

    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        start = time.perf_counter()
        with subprocess.Popen(command, env=environment, **pipes) as job:
            threading.Thread(target=watch, daemon=True).start()
            output, errors = job.communicate()
        seconds = time.perf_counter() - start
    if job.returncode:
        raise RuntimeError(f"{command} ended with {job.returncode}:\n{errors}")
    return Cost(seconds, peak / 1e6, output)


def command_cost(*arguments: object, cold: bool = False) -> Cost:
    """Run the ``frustule`` command."""
    return python_cost("-m", "frustule", *arguments, cold=cold)
