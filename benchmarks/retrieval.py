"""Bull's-eye scores of the elastic distance, pairwise and after re-ranking.

python -m benchmarks.retrieval [SET...]
"""

import argparse

import numpy as np

from benchmarks.datasets import load_outlines
from benchmarks.timing import report
from frustule.analysis.evaluation import bulls_eye
from frustule.retrieval.gallery import Gallery

# Pairwise, and re-ranked.
TARGETS = {
    "mpeg7": ("above 90.35", "97.7"),
    "adiac-outlines": ("84", "91.1"),
    "coil20": ("", "93"),
    "sellaphora": ("", ""),
    "kimia99": ("", ""),
    "swedish-leaf": ("", ""),
}


def score(name: str) -> None:
    """Search a gallery of all outlines with each; then one of every other outline with the rest."""
    outlines, labels = load_outlines(name)
    gallery = Gallery(outlines, n_jobs=-1)
    for rerank, target in zip((False, True), TARGETS[name], strict=True):
        distances, indices = gallery.query(outlines, k=len(gallery), rerank=rerank)
        matrix = np.take_along_axis(distances, indices.argsort(axis=1), axis=1)
        what = f"{name}: bull's-eye, {'re-ranked' if rerank else 'pairwise'}"
        report(what, f"{100 * bulls_eye(matrix, labels):.2f}", target)

    queries, query_labels, labels = outlines[1::2], labels[1::2, None], labels[::2]
    gallery = Gallery(outlines[::2], n_jobs=-1)
    class_sizes = (query_labels == labels).sum(axis=1, keepdims=True)
    for rerank in (False, True):
        hits = labels[gallery.query(queries, k=len(gallery), rerank=rerank)[1]] == query_labels
        found = (hits & (np.arange(len(gallery)) < 2 * class_sizes)) / class_sizes
        what = f"{name}: outside queries, {'re-ranked' if rerank else 'pairwise'}"
        shares = found.sum(axis=1).mean(), hits[:, 0].mean()
        report(f"{what}: bull's-eye, first", ", ".join(f"{100 * share:.2f}" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(TARGETS)}")
    for name in parser.parse_args().sets or TARGETS:
        if name not in TARGETS:
            parser.error(f"no set is called {name!r}")
        score(name)


if __name__ == "__main__":
    main()
