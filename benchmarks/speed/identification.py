"""The Identifier's time to fit and to name, beside a random forest, and on a large collection.

python -m benchmarks.speed.identification [--large]
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.datasets import load_outlines
from benchmarks.timing import report, side_by_side
from frustule import Identifier
from frustule.descriptors import MCSS
from frustule.synthetic.valves import draw_outlines, random_taxa


def against_forest() -> None:
    outlines, labels = load_outlines("adiac-outlines")
    features, model = MCSS().transform(outlines), Identifier()
    seconds = side_by_side(
        {
            "fit": lambda: model.fit(outlines, labels),
            "forest": lambda: RandomForestClassifier(500, random_state=0).fit(features, labels),
            "identify": lambda: model.identify(outlines),
        },
        repeats=2,
    )
    report("Identifier.fit on ADIAC, features included", f"{seconds['fit']:.2f} s")
    ratio = seconds["fit"] / seconds["forest"]
    report("  over a 500-tree forest on ready MCSS features", f"{ratio:.2f}x", "at most 2x")
    report("Identifier.identify, an outline", f"{1e3 * seconds['identify'] / len(labels):.2f} ms")


def collection(taxon_count: int, specimen_count: int) -> None:
    taxa = random_taxa(taxon_count, seed=0)
    references = draw_outlines(-(-specimen_count // taxon_count), taxa, seed=0)
    queries = draw_outlines(2, taxa, seed=1)
    start = time.perf_counter()
    model = Identifier().fit(references)
    fitted = time.perf_counter()
    answers = model.identify(queries)
    naming = (time.perf_counter() - fitted) / len(queries)
    right = [answer.names[0] == query.label for answer, query in zip(answers, queries, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "drawn.model"))
        size, start_of_load = path.stat().st_size, time.perf_counter()
        Identifier.load(path)
        loading = time.perf_counter() - start_of_load

    tracemalloc.start()  # In a fit of its own, since tracing slows it down.
    Identifier().fit(references)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    report(f"Fit {taxon_count} drawn taxa, {len(references):,} outlines", f"{fitted - start:.1f} s")
    report("  peak memory, beyond the outlines", f"{peak / 1e6:,.0f} MB")
    report("  model file; time to load it", f"{size / 1e6:,.0f} MB; {loading:.1f} s")
    report("  identify, an outline; accuracy", f"{1e3 * naming:.1f} ms; {np.mean(right):.1%}")


def main(large: bool = False) -> None:
    with threadpool_limits(1):
        against_forest()
        collection(*((600, 50_000) if large else (100, 5_000)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="600 taxa and 50,000 specimens")
    main(parser.parse_args().large)
