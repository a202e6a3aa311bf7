"""Measuring and naming specimens for a run, and keeping them in its store."""

from __future__ import annotations

import dataclasses
import io
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from frustule._types import Array
from frustule.imaging.measurement import measure
from frustule.io.stored_specimens import specimen_fields
from frustule.runs.store import Run, Status
from frustule.specimen import Specimen

if TYPE_CHECKING:
    from frustule.runs.models import RunModel

#: An object's columns in the tables ``objects`` and ``specimens``, as plain values.
Record = dict[str, Any]

_UNNAMED = {
    "model": None,
    "machine_status": Status.UNNAMED.value,
    "suggestion": None,
    "probability": None,
    "identification": None,
}


def examine(specimens: Sequence[Specimen], model: RunModel | None) -> list[Record]:
    """Measure and name specimens. This touches no store, so it can run on any worker."""
    return [
        {
            "id": specimen.id,
            "sample": specimen.attributes.get("sample"),
            "flags": " ".join(sorted(specimen.flags)),
            "source_label": specimen.label,
            **dict(zip(("x_min", "y_min"), specimen.outline.min(axis=0).tolist(), strict=True)),
            **dict(zip(("x_max", "y_max"), specimen.outline.max(axis=0).tolist(), strict=True)),
            "outline": specimen.outline.astype("<f8").tobytes(),
            "crop": None if specimen.image is None else _png(specimen.image),
            **_measured(specimen),
            **named,
        }
        for specimen, named in zip(specimens, _named(specimens, model), strict=True)
    ]


def add_object(run: Run, field: int, record: Record, *, by_person: bool = False) -> int:
    """Store a record from `examine` in a field, and return its key."""
    with run.transaction():
        key: int = run.value(
            """INSERT INTO objects (
                id, field, sample, by_person, flags, x_min, y_min, x_max, y_max, measurements,
                source_label, model, machine_status, suggestion, probability, identification
            ) VALUES (
                :id, :field, coalesce(:sample, (SELECT sample FROM fields WHERE key = :field)),
                :by_person, :flags, :x_min, :y_min, :x_max, :y_max, :measurements,
                :source_label, :model, :machine_status, :suggestion, :probability, :identification
            ) RETURNING key""",
            {
                **record,
                "id": _free_id(run, field, record["id"]),
                "field": field,
                "by_person": by_person,
            },
        )
        run.query(
            "INSERT INTO specimens VALUES (:key, :details, :outline, :crop)", {**record, "key": key}
        )
    return key


def load_specimens(run: Run, keys: Sequence[int], *, crops: bool = True) -> list[Specimen]:
    """The objects with these keys, in this order, with their present labels."""
    rows = run.query(
        f"""SELECT objects.id, label, details, outline, {"crop" if crops else "NULL"}
        FROM json_each(?) AS wanted
        JOIN objects ON objects.key = wanted.value JOIN specimens ON object = objects.key
        ORDER BY wanted.key""",
        [json.dumps(list(keys))],
    )
    return [
        Specimen.from_ring(
            stored_outline(outline),
            **{**json.loads(details), "id": id, "label": label},
            image=crop and np.asarray(Image.open(io.BytesIO(crop))),
        )
        for id, label, details, outline, crop in rows
    ]


def stored_outline(blob: bytes) -> Array:
    """The ``(n, 2)`` points in an ``outline`` column."""
    return np.frombuffer(blob, "<f8").reshape(-1, 2)


def rename_objects(run: Run, keys: Sequence[int], model: RunModel | None) -> None:
    """Name these objects afresh, except those that a person has reviewed."""
    named = _named(load_specimens(run, keys), model)
    with run.transaction():
        for key, columns in zip(keys, named, strict=True):
            run.query(
                """UPDATE objects SET model = :model, machine_status = :machine_status,
                suggestion = :suggestion, probability = :probability,
                identification = :identification WHERE key = :key AND NOT reviewed""",
                {**columns, "key": key},
            )


def rescale_objects(
    run: Run, keys: Sequence[int], pixel_size: float | None, origin: str | None
) -> None:
    """Measure these objects again at another pixel size. Their suggestions become outdated."""
    with run.transaction():
        for key, specimen in zip(keys, load_specimens(run, keys), strict=True):
            rescaled = specimen.replace(pixel_size=pixel_size, pixel_size_origin=origin)
            columns = {**_measured(rescaled), "key": key}
            run.query("UPDATE specimens SET details = :details WHERE object = :key", columns)
            run.query(
                """UPDATE objects SET measurements = :measurements,
                model = iif(reviewed, model, NULL) WHERE key = :key""",
                columns,
            )


def _free_id(run: Run, field: int, wanted: str | None) -> str:
    """The id as it is; or if that is taken, with its field's name in front, and then numbered."""
    id, attempt = wanted, 0
    while id is None or run.value("SELECT 1 FROM objects WHERE id = ?", [id]):
        attempt += 1
        prefix = f"{run.value('SELECT name FROM fields WHERE key = ?', [field])}#"
        id = prefix + (wanted or "added").removeprefix(prefix) + f"-{attempt}" * (attempt > 1)
    return id


def _measured(specimen: Specimen) -> Record:
    return {
        "details": json.dumps(specimen_fields(specimen)),
        "measurements": json.dumps(measure(specimen), default=_plain),
    }


def _named(specimens: Sequence[Specimen], model: RunModel | None) -> list[Record]:
    if model is None or not specimens:
        return [_UNNAMED] * len(specimens)
    return [
        {
            "model": model.name,
            "machine_status": (Status.UNKNOWN if answer.unknown else Status.SUGGESTED).value,
            "suggestion": str(answer.names[0]),
            "probability": float(answer.probabilities[0]),
            "identification": json.dumps(answer, default=_plain),
        }
        for answer in model.load().identify(specimens)
    ]


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.tolist()


def _png(image: Array) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()
