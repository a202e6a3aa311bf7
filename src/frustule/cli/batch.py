"""Running a batch job from the command line, and summing it up."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from frustule.cli import shared

RunFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="RUN", help="The folder for the results.")
]
Update = Annotated[
    bool,
    typer.Option(
        "--update",
        help="Replace the machine's results where inputs, options or model have changed. "
        "Your own labels are kept.",
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]


def run_job(
    inputs: Sequence[Path],
    output: Path,
    model: Path | None = None,
    pixel_size: float | None = None,
    objects: shared.ObjectChoice = shared.ObjectChoice.ALL,
    encoding: str | None = None,
    update: bool = False,
    jobs: int = -1,
    scheduler: str | None = None,
) -> None:
    """Do or resume a run, with a progress bar, and say what it holds."""
    from frustule.runs.batch import process
    from frustule.runs.jobs import Reading

    with shared.progress_bar("Identifying" if model else "Measuring") as progress:
        process(
            inputs,
            output,
            model=model,
            reading=Reading(pixel_size, objects.value, encoding),
            update=update,
            n_jobs=jobs,
            scheduler=scheduler,
            on_skip=shared.skip,
            progress=progress,
        )
    _sum_up(output)


def _sum_up(output: Path) -> None:
    from frustule.runs.store import Run

    with Run(output) as run:
        files = run.value(
            """SELECT count(DISTINCT path) FROM fields WHERE NOT withdrawn
            AND (width IS NOT NULL OR key IN (SELECT field FROM objects))"""
        )
        statuses = run.query("SELECT status, count(*) FROM live_objects GROUP BY 1 ORDER BY 2 DESC")
        total, flagged, in_pixels = run.query(
            "SELECT count(*), total(flags != ''), total(unit = 'px') FROM live_objects"
        )[0]
        evidence = run.query(
            """SELECT json_extract(identification, '$.evidence'), count(*) FROM live_objects
            WHERE identification IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"""
        )
    parts = [f"{count:,} {status}" for status, count in statuses] + [f"{flagged:,.0f} flagged"]
    objects = f"{total:,} object{'s' * (total != 1)}"
    shared.say(f"{objects} in {files:,} file{'s' * (files != 1)}: {', '.join(parts)}.")
    for kinds, count in evidence:
        shared.say(f"{count:,} named by {', '.join(json.loads(kinds))}.")
    if in_pixels:
        shared.say(f"{in_pixels:,.0f} measured in pixels: give --pixel-size to get µm.")
    shared.say(f"Table:  {output / 'specimens.csv'}\nReport: {output / 'report.html'}")
