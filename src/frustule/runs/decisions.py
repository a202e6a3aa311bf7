"""A person's decisions about a run. Each is on disk when its function returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from frustule.errors import FrustuleError
from frustule.runs.models import current_model
from frustule.runs.objects import add_object, examine, rescale_objects
from frustule.runs.store import Form, Run, Status
from frustule.specimen import Specimen

CALIBRATION_ORIGIN = "calibrated in review"

#: Whole valves in valve view, as a condition on ``objects``.
IS_WHOLE = "flags NOT LIKE '%cut-%' AND form IN ('valve', 'frustule')"


class ConflictError(FrustuleError):
    """The object has changed since the person saw it, perhaps in another tab."""


@dataclass(frozen=True)
class Decision:
    """What a person says of one object.

    `revision` is the object's when it was shown: if it has moved on since, nothing is saved.
    A `status` of None hands the name back to the machine.
    """

    object: int
    revision: int
    status: Status | None
    label: str | None = None
    form: Form = Form.VALVE


def decide(run: Run, decisions: Sequence[Decision]) -> int:
    """Save decisions as one action, all or none, and return its number for `undo`."""
    with run.transaction():
        action: int = run.value("SELECT coalesce(max(action), 0) + 1 FROM decisions")
        for decision in decisions:
            if decision.status == Status.CONFIRMED and not decision.label:
                raise FrustuleError("a confirmed valve needs a name")
            saved = run.query(
                """INSERT INTO decisions (action, object, status, label, form, suggestion)
                SELECT :action, key, :status, :label, :form, suggestion FROM objects
                WHERE key = :object AND revision = :revision RETURNING key""",
                {**vars(decision), "action": action},
            )
            if not saved:
                raise ConflictError("this valve has been changed elsewhere; nothing was saved")
            _apply_latest(run, decision.object)
    return action


def add_outline(
    run: Run, field: int, specimen: Specimen, *, replacing: tuple[int, int] | None = None
) -> tuple[int, int]:
    """Add a person's outline to a field, measured and named; returns the action and the new key.

    With `replacing`, an object's key and revision, that object is deleted in the same action, and
    what a person had said of it passes to the new one.
    """
    (record,) = examine([specimen], current_model(run))
    with run.transaction():
        key = add_object(run, field, record, by_person=True)
        if replacing is None:
            return decide(run, [Decision(key, 0, None)]), key
        said = """SELECT coalesce(decided_status, iif(label IS NULL, NULL, 'confirmed')), label,
            form FROM objects WHERE key = ?"""
        inherited = [Decision(key, 0, *row) for row in run.query(said, replacing[:1])]
        return decide(run, [Decision(*replacing, Status.DELETED), *inherited]), key


def undo(run: Run, action: int) -> list[int]:
    """Take an action back, and return the keys of its objects. Its history stays."""
    with run.transaction():
        overruled = """SELECT 1 FROM decisions AS this JOIN decisions AS later USING (object)
            WHERE this.action = ? AND later.action > this.action AND later.undone_at IS NULL"""
        if run.value(overruled, [action]):
            raise ConflictError("a later decision has replaced this one; nothing was undone")
        undone = run.query(
            """UPDATE decisions SET undone_at = CURRENT_TIMESTAMP
            WHERE action = ? AND undone_at IS NULL RETURNING object""",
            [action],
        )
        for (key,) in undone:
            _apply_latest(run, key)
    return [key for (key,) in undone]


def calibrate(run: Run, field: int, pixel_size: float) -> None:
    """Set a field's pixel size in µm, and measure its objects again.

    Follow it with `frustule.runs.models.refresh_suggestions`, since size is evidence for a name.
    """
    with run.transaction():
        run.query(
            """UPDATE fields SET calibration = :size, pixel_size = :size,
            pixel_size_origin = :origin WHERE key = :field""",
            {"size": pixel_size, "origin": CALIBRATION_ORIGIN, "field": field},
        )
        keys = [key for (key,) in run.query("SELECT key FROM objects WHERE field = ?", [field])]
        rescale_objects(run, keys, pixel_size, CALIBRATION_ORIGIN)


def _apply_latest(run: Run, key: int) -> None:
    standing = run.query(
        """SELECT status, label, form FROM decisions
        WHERE object = ? AND undone_at IS NULL ORDER BY key DESC LIMIT 1""",
        [key],
    )
    # With no decision left, a person's own outline was never drawn.
    by_person = run.value("SELECT by_person FROM objects WHERE key = ?", [key])
    state = standing[0] if standing else (Status.DELETED if by_person else None, None, Form.VALVE)
    run.query(
        """UPDATE objects SET decided_status = ?, decided_label = ?, form = ?,
        revision = revision + 1 WHERE key = ?""",
        [*state, key],
    )
