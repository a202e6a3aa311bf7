"""Putting a job's outcome into the store, around whatever a person has already decided."""

from __future__ import annotations

import json
import sqlite3
from pathlib import PurePosixPath

import numpy as np

from frustule._types import Floats
from frustule.io.atomic import atomic_write
from frustule.runs.decisions import calibrate
from frustule.runs.jobs import Outcome
from frustule.runs.objects import Record, add_object, rescale_objects, stored_outline
from frustule.runs.planning import Step
from frustule.runs.store import Run

# Two outlines are of one object when they share this much of the smaller one.
_SAME_OBJECT = 0.6
_RASTER = 128
_NO_FRAME = {
    "width": None,
    "height": None,
    "pixel_size": None,
    "pixel_aspect": 1,
    "pixel_size_origin": None,
}


def record_outcome(run: Run, step: Step, outcome: Outcome) -> None:
    """Save a field whole, or not at all. Objects that a person has touched stay as they are."""
    if outcome.overlay is not None:
        parts = [part.strip(":") for part in PurePosixPath(step.job.name).parts if part.strip("./")]
        with atomic_write(run.folder.joinpath("overlays", *parts[:-1], f"{parts[-1]}.jpg")) as path:
            path.write_bytes(outcome.overlay)

    columns = {**step.columns(), **(outcome.frame or _NO_FRAME), "withdrawn": 0}
    with run.transaction():
        field, calibration = run.query(
            f"""INSERT INTO fields ({", ".join(columns)}) VALUES ({", ".join("?" * len(columns))})
            ON CONFLICT (key) DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in columns)}
            RETURNING key, calibration""",
            list(columns.values()),
        )[0]
        run.query("DELETE FROM skips WHERE field = ?", [field])
        for error in outcome.skips:
            name, cause = getattr(error, "name", step.job.name), getattr(error, "cause", str(error))
            run.query("INSERT INTO skips VALUES (?, ?, ?)", [field, name, cause])
        run.query(
            """DELETE FROM objects WHERE field = ?
            AND NOT EXISTS (SELECT 1 FROM decisions WHERE object = objects.key)""",
            [field],
        )
        if outcome.frame is None:
            _add_listed(run, field, outcome.records)
        else:
            _add_outlined(run, field, outcome, str(columns["path"]))
        if calibration is not None:
            calibrate(run, field, calibration)


def _add_listed(run: Run, field: int, records: list[Record]) -> None:
    """Outlines from a file of them may all lie in one place: only ids tell them apart."""
    ids_in_file = """SELECT json_extract(details, '$.id'), key
        FROM objects JOIN specimens ON object = key WHERE field = ?"""
    kept = {row[0]: row[1] for row in run.query(ids_in_file, [field])}
    for record in records:
        if record["id"] in kept:
            details = json.loads(record["details"])
            scale = details.get("pixel_size"), details.get("pixel_size_origin")
            rescale_objects(run, [kept[record["id"]]], *scale)
        else:
            add_object(run, field, record)


def _add_outlined(run: Run, field: int, outcome: Outcome, path: str) -> None:
    """Leave out what is there already: decided by a person, or found in a neighbouring tile."""
    if outcome.frame is not None:
        kept = [key for (key,) in run.query("SELECT key FROM objects WHERE field = ?", [field])]
        rescale_objects(run, kept, outcome.frame["pixel_size"], outcome.frame["pixel_size_origin"])
    if not outcome.records:
        return
    boxes = np.array([[r["x_min"], r["y_min"], r["x_max"], r["y_max"]] for r in outcome.records])
    present = run.query(
        """SELECT x_min, y_min, x_max, y_max, outline
        FROM fields JOIN objects ON field = fields.key JOIN specimens ON object = objects.key
        WHERE path = ? AND NOT withdrawn AND NOT (by_person AND status = 'deleted')
        AND (tile IS NULL OR json_extract(tile, '$.window[3]') > ?3)
        AND x_max > ?2 AND y_max > ?3 AND x_min < ?4 AND y_min < ?5""",
        [path, *boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()],
    )
    for record in outcome.records:
        if not any(_same_object(record, other) for other in present):
            add_object(run, field, record)


def _same_object(one: Record, other: sqlite3.Row) -> bool:
    if any(
        one[f"{a}_max"] < other[f"{a}_min"] or other[f"{a}_max"] < one[f"{a}_min"] for a in "xy"
    ):
        return False
    return _shared(stored_outline(one["outline"]), stored_outline(other["outline"])) > _SAME_OBJECT


def _shared(one: Floats, other: Floats) -> float:
    """The share of the smaller of two outlines that lies in the larger."""
    import cv2

    both = np.vstack([one, other])
    masks = np.zeros((2, _RASTER, _RASTER), np.uint8)
    for mask, outline in zip(masks, (one, other), strict=True):
        points = (outline - both.min(axis=0)) / np.ptp(both, axis=0) * (_RASTER - 1)
        cv2.fillPoly(mask, [points.round().astype(np.int32)], 1)
    return float(masks.all(axis=0).sum() / masks.sum(axis=(1, 2)).min())
