"""The batch job behind ``measure`` and ``identify``: a field at a time, and resumable."""

from __future__ import annotations

import functools
import logging
from collections.abc import Sequence
from pathlib import Path

from frustule._parallel import Progress, worker_count
from frustule._types import PathLike
from frustule.errors import FileError, FrustuleError, SkipHandler, skip_or_raise
from frustule.io.inputs import find_inputs
from frustule.runs.exports import write_exports
from frustule.runs.jobs import Reading, do_job
from frustule.runs.models import adopt_model, current_model, model_name, refresh_suggestions
from frustule.runs.planning import Plan, make_plan
from frustule.runs.recording import record_outcome
from frustule.runs.store import Run
from frustule.runs.workers import dask_workers, local_workers

logger = logging.getLogger(__name__)

# Starting another process costs about as much as this many fields.
_FIELDS_PER_PROCESS = 8


def process(
    paths: Sequence[PathLike],
    folder: PathLike,
    *,
    model: PathLike | None = None,
    reading: Reading | None = None,
    update: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    on_skip: SkipHandler | None = None,
    progress: Progress | None = None,
) -> None:
    """Outline, measure and name everything in `paths`, into the run in `folder`.

    Fields that the run already holds are not done again, so a broken-off job resumes. A person's
    decisions are never changed.

    Parameters
    ----------
    model : path, optional
        A model file. Without one, a new run gets no names, and an existing run keeps its model.
    update : bool
        Allow finished results to be replaced where the inputs, options or model have changed.
    n_jobs : int, optional
        Cores to use. More than one starts processes: guard a script with ``__name__``.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.
    on_skip : callable, optional
        Told of each input that is left out; without it, the first one raises.
    """
    reading = reading or Reading()
    inputs = find_inputs(paths, on_skip, encoding=reading.encoding)
    if not inputs:
        raise FrustuleError("none of the inputs could be read")
    given = None if model is None else {"name": model_name(Path(model)), "file": Path(model).name}
    with Run(folder, create=True) as run, run.exclusive():
        plan = make_plan(run, inputs, reading, on_skip)
        if not plan.steps:
            raise FrustuleError("none of the inputs could be read")
        earlier = run.setting("given_model")
        is_new_model = given is not None and (earlier is None or earlier["name"] != given["name"])
        if is_new_model and earlier is not None:
            plan.changes.insert(0, f"its names came from another model ({earlier['file']})")
        _confirm_changes(run, plan.changes, update)
        with run.transaction():
            if model is not None and is_new_model:
                adopt_model(run, Path(model))
                run.save_setting("given_model", given)
            _keep_finished(run, plan, on_skip)

        _do_the_rest(run, plan, n_jobs, scheduler, on_skip, progress)
        refresh_suggestions(run, progress)
        if not run.value(
            """SELECT 1 FROM fields WHERE NOT withdrawn
            AND (key NOT IN (SELECT field FROM skips) OR key IN (SELECT field FROM objects))"""
        ):
            raise FrustuleError("none of the inputs could be read")
        write_exports(run)


def _confirm_changes(run: Run, changes: list[str], update: bool) -> None:
    if not changes:
        return
    summary = changes[0] + (f", and {len(changes) - 1} more such changes" if changes[1:] else "")
    if not update:
        raise FileError(
            run.folder,
            f"this run holds other results: {summary}. Choose another folder, or pass --update "
            "to replace the machine's results; your own labels and outlines are kept",
        )
    logger.info("Updating the run: %s.", summary)


def _keep_finished(run: Run, plan: Plan, on_skip: SkipHandler | None) -> None:
    """Put finished fields in their new order and places, and name their skipped parts again."""
    for key in plan.withdrawn:
        run.query("UPDATE fields SET withdrawn = 1 WHERE key = ?", [key])
    finished = [step.columns() for step in plan.steps if step.is_done]
    for columns in finished:
        run.query(
            """UPDATE fields SET name = :name, position = :position, path = :path, stamp = :stamp,
            withdrawn = 0 WHERE key = :key""",
            columns,
        )
        for name, cause in run.query("SELECT name, cause FROM skips WHERE field = :key", columns):
            skip_or_raise(FileError(name, cause), on_skip)
    if finished:
        logger.info("%d of %d fields are already done.", len(finished), len(plan.steps))


def _do_the_rest(
    run: Run,
    plan: Plan,
    n_jobs: int | None,
    scheduler: str | None,
    on_skip: SkipHandler | None,
    progress: Progress | None,
) -> None:
    steps = [step for step in plan.steps if not step.is_done]
    count = min(worker_count(n_jobs), 1 + len(steps) // _FIELDS_PER_PROCESS)
    work = functools.partial(do_job, model=current_model(run))
    with dask_workers(scheduler) if scheduler else local_workers(count) as workers:
        outcomes = workers.map(work, (step.job for step in steps))
        # Saving in order makes a resumed run, or one on many workers, equal an unbroken one.
        for done, (step, outcome) in enumerate(zip(steps, outcomes, strict=True), 1):
            record_outcome(run, step, outcome)
            for error in outcome.skips:
                skip_or_raise(error, on_skip)
            if progress is not None:
                progress(done, len(steps))
