import os
import subprocess
import sys

SCRIPT = """
from frustule.outline.rings import check_outline
print(len(check_outline([(0, 0), (4, 0), (4, 0), (0, 3)])))
"""
NO_WRITABLE_FOLDER = """
import numba.core.caching
numba.core.caching.CacheImpl._locator_classes = []
"""


def run(script, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout.strip() == b"3", done.stderr
    return done.stderr.count(b"Compiling")


def test_kernels_compile_once_with_a_message(tmp_path):
    assert [run(SCRIPT, tmp_path), run(SCRIPT, tmp_path)] == [1, 0]


def test_kernels_work_where_no_cache_can_be_written(tmp_path):
    assert run(NO_WRITABLE_FOLDER + SCRIPT, tmp_path) == 1
    assert not list(tmp_path.rglob("*.nbi"))
