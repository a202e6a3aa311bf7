"""One curve as bare lines of x and y, as ImageJ's "Save As > XY Coordinates" writes it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from frustule._types import Floats
from frustule.errors import FileError
from frustule.io.contents import Contents, ends_meet
from frustule.io.text import read_text
from frustule.outline.geometry import area, perimeter

_NUMBER = r"([-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
_POINT = re.compile(rf"\s*{_NUMBER}(?:\s*;\s*|,?\s+|,){_NUMBER}[\s;,]*")

# Area over squared perimeter. A needle 300 times as long as it is wide is still above it.
_THINNEST_OUTLINE = 8e-4


def is_point(cells: list[str]) -> bool:
    """Whether a row holds two numbers and nothing else."""
    return _POINT.fullmatch(" ".join(cells)) is not None


def read_xy_text(path: Path, encoding: str | None = None) -> Contents:
    """Read a file of points with tabs, spaces, commas or semicolons between x and y."""
    values: list[str] = []
    for number, line in enumerate(read_text(path, encoding).replace("−", "-").split("\n"), 1):
        if match := _POINT.fullmatch(line):
            values += match.groups()
        elif values and line.strip(" \t;,"):
            raise FileError(path, f"line {number} is not an x and a y: {line[:40]!r}")
    contents = Contents(path)
    points = np.array([float(value.replace(",", ".")) for value in values]).reshape(-1, 2)
    add_curve(points, contents)
    return contents


def add_curve(points: Floats, contents: Contents, **fields: Any) -> None:
    """Take a curve that does not say whether it is closed, if it is."""
    if len(points) < 3:
        contents.left_out["point"] += len(points)
    elif not ends_meet(points):
        contents.left_out["open curve"] += 1
    elif 0 < abs(area(points)) < _THINNEST_OUTLINE * perimeter(points) ** 2:
        contents.left_out["branched or retraced line"] += 1
    else:
        contents.add(points, **fields)
