"""How fast files are read: tables against pandas, masks against OpenCV, and growth with size.

Run with ``python -m benchmarks.speed.reading``; ``--points`` sets the large table's outlines.
"""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import frustule
from benchmarks.timing import report, side_by_side

GROWTH = 4


def drawn_outlines(count: int, points: int) -> np.ndarray:
    """Wavy ellipses of many sizes, as ``(count, points, 2)``."""
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    radii = 1 + 0.1 * np.cos(rng.integers(2, 6, (count, 1)) * angles)
    unit = np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=-1)
    return (unit * rng.uniform(20, 200, (count, 1, 2)) + 250).round(2)


def write_long_table(outlines: np.ndarray, path: Path) -> None:
    """Write ``id,label,x,y`` quickly, as the peer's input as much as ours."""
    with path.open("w") as file:
        file.write("id,label,x,y\n")
        for index, outline in enumerate(outlines):
            row = f"valve{index:06},taxon{index % 40:02},%.2f,%.2f\n"
            file.write(row * len(outline) % tuple(outline.ravel().tolist()))


def write_read_only_format(outlines: np.ndarray, path: Path) -> None:
    """Write the formats that frustule only reads."""
    if path.suffix == ".chc":
        chain = " ".join(np.repeat(list("6024"), 30))
        path.write_text("".join(f"v_{i} 5 5 0.0 961 {chain} -1\n" for i in range(len(outlines))))
    elif path.stem == "labelme":
        shapes = [{"label": "a", "points": outline} for outline in outlines.tolist()]
        path.write_text(json.dumps({"shapes": shapes}))
    else:
        found = [{"image_id": 1, "segmentation": [ring.ravel().tolist()]} for ring in outlines]
        path.write_text(json.dumps(found))


def against_pandas(folder: Path, count: int, points: int) -> None:
    path = folder / "outlines.csv"
    write_long_table(drawn_outlines(count, points), path)
    times = side_by_side(
        {"ours": lambda: frustule.read(path), "pandas": lambda: pd.read_csv(path)}, repeats=2
    )
    report(
        f"read / pandas.read_csv, {count:,} outlines of {points} points",
        f"{times['ours'] / times['pandas']:.2f}x",
        "at most 2x" if count >= 100_000 else "",
    )


def against_opencv(folder: Path, count: int = 200) -> None:
    """The peer is the least that a user would write: no polarity, checks or sub-pixel border."""
    for index, outline in enumerate(drawn_outlines(count, 100)):
        mask = cv2.fillPoly(np.zeros((500, 500), np.uint8), [outline.astype(np.int32)], 255)
        cv2.imwrite(str(folder / f"{index}.png"), mask)

    def by_hand() -> None:
        for path in folder.glob("*.png"):
            mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
            cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)

    times = side_by_side({"ours": lambda: frustule.read(folder), "opencv": by_hand}, repeats=2)
    report("read, silhouettes of 500 × 500 a second", f"{count / times['ours']:.0f}")
    report("  time / cv2.imread and cv2.findContours", f"{times['ours'] / times['opencv']:.1f}x")


def growth(folder: Path, name: str, count: int = 1000) -> None:
    calls = {}
    for size in (count, GROWTH * count):
        path, outlines = folder / str(size) / name, drawn_outlines(size, 60)
        path.parent.mkdir(exist_ok=True)
        if path.suffix in (".chc", ".json"):
            write_read_only_format(outlines, path)
        else:
            frustule.write(outlines, path)
        calls[str(size)] = lambda path=path: frustule.read(path)
    small, large = side_by_side(calls, repeats=2).values()
    report(
        f"{name}: time for {GROWTH}x the outlines ({GROWTH * count / large:,.0f} a second)",
        f"{large / small:.1f}x",
        f"about {GROWTH}x",
    )


def main(points: int = 60) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        against_pandas(folder, 100_000, points)
        against_pandas(folder, 10_000, 150)
        (folder / "masks").mkdir()
        against_opencv(folder / "masks")
        for name in ("a.csv", "a.tps", "a.geojson", "RoiSet.zip", "a.chc"):
            growth(folder, name)
        for name in ("labelme.json", "coco.json"):
            growth(folder, name)
        growth(folder, "a.xlsx", count=40)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=60)
    main(parser.parse_args().points)
