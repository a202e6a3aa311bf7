"""Run every speed benchmark, or those named, each in a process of its own."""

import argparse
import pkgutil
import subprocess
import sys

from benchmarks import speed

TOPICS = [name for _, name, _ in pkgutil.iter_modules(speed.__path__) if name != "__main__"]

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
failed = []
for topic in parser.parse_args().topics or TOPICS:
    print(f"\n== {topic}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.speed.{topic}"]).returncode:
        failed.append(topic)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
