"""From pictures of drawn slides to a table of counts, against the counts that were drawn.

    python -m benchmarks.counts [--slides 4] [--fields 30] [--seed 0]

Everything is drawn data, and goes through ``frustule train``, ``identify`` and ``count`` with
default settings. Nobody reviews anything. Each field is cut from a larger picture, so valves cross
the frame; the truth is the valves whose centre lies in the frame.
"""

import argparse
import contextlib
import io
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import report
from frustule.analysis.counts import bray_curtis
from frustule.cli.app import main as frustule
from frustule.io.count_sheets import UNKNOWN, read_count_sheet
from frustule.outline.geometry import centroid
from frustule.synthetic.fields import draw_field, draw_reference
from frustule.synthetic.valves import TAXA

PIXEL_SIZE = 0.12
REFERENCES = 8
FRAME = np.array([1600, 1200])
#: Drawn on every side of the frame, then cut away.
SURROUND = 200


def draw_flora(folder: Path, rng: np.random.Generator) -> None:
    for taxon in TAXA:
        (folder / taxon.name).mkdir(parents=True)
        for number in range(REFERENCES):
            seed = int(rng.integers(2**31))
            picture = draw_reference(taxon, seed=seed, pixel_size=PIXEL_SIZE, dic=number % 2 == 1)
            Image.fromarray(picture.pixels).save(folder / taxon.name / f"{number}.png")


def draw_slide(folder: Path, fields: int, dic: bool, rng: np.random.Generator) -> Counter[str]:
    """Draw one community, with a few common taxa and many rare, and return its true count."""
    folder.mkdir(parents=True)
    shares = rng.multinomial(200, rng.dirichlet(np.full(len(TAXA), 0.7)))
    community = [taxon for taxon, share in zip(TAXA, shares, strict=True) for _ in range(share)]
    truth = Counter[str]()
    for number in range(fields):
        field = draw_field(
            community,
            seed=int(rng.integers(2**31)),
            shape=tuple(FRAME[::-1] + 2 * SURROUND),
            pixel_size=PIXEL_SIZE,
            valve_count=20,
            debris_count=25,
            dic=dic,
        )
        framed = field.pixels[SURROUND:-SURROUND, SURROUND:-SURROUND]
        Image.fromarray(framed).save(folder / f"{number:03}.png", compress_level=1)
        for valve in field.valves:
            centre = centroid(valve.outline) - SURROUND
            truth[valve.label] += bool((centre >= 0).all() and (centre < FRAME).all())
    return truth


def run_command(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if frustule(list(map(str, arguments))):
            raise SystemExit(f"frustule {arguments[0]} failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=4)
    parser.add_argument("--fields", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        flora, model, slides, run = (
            Path(scratch, name) for name in ("flora", "m", "slides", "run")
        )
        draw_flora(flora, rng)
        names = [
            f"{number + 1} {'DIC' if number % 2 else 'bright'}" for number in range(options.slides)
        ]
        truths = {
            name: draw_slide(slides / name, options.fields, "DIC" in name, rng) for name in names
        }
        run_command("train", flora, "-o", model, "--pixel-size", PIXEL_SIZE)
        run_command("identify", slides, "--model", model, "-o", run, "--pixel-size", PIXEL_SIZE)
        run_command("count", run)
        counts = read_count_sheet(run / "counts.csv").counts

    distances = []
    for name, truth in truths.items():
        found = counts[name].to_dict()
        distances.append(bray_curtis(found, truth))
        sizes = f"{truth.total()} drawn, {counts[name].sum():.0f} counted"
        what = f"Drawn slide {name}: {sizes}, {found.get(UNKNOWN, 0):.0f} unknown"
        report(what, f"{distances[-1]:.3f}")
    report(
        "Bray-Curtis distance to the truth, mean of drawn slides",
        f"{np.mean(distances):.3f}",
        "0.1",
    )


if __name__ == "__main__":
    main()
