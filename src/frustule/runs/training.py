"""Training from what a person has named in a run."""

from __future__ import annotations

import tempfile
from pathlib import Path

from frustule._parallel import Progress
from frustule._types import PathLike
from frustule.classify.identifier import Identifier
from frustule.errors import FileError
from frustule.runs.models import RunModel, adopt_model, refresh_suggestions
from frustule.runs.objects import load_specimens
from frustule.runs.store import Run
from frustule.specimen import Specimen


def confirmed_specimens(folder: PathLike) -> list[Specimen]:
    """The run's valves that carry a person's name.

    Fragments, girdle views and valves cut by the frame are left out: they would teach a wrong shape.
    """
    with Run(folder) as run:
        named = run.query(
            """SELECT key FROM live_objects WHERE label IS NOT NULL AND flags NOT LIKE '%cut-%'
            AND (status = 'confirmed' OR NOT reviewed) AND form IN ('valve', 'frustule')
            ORDER BY position, key"""
        )
        if not named:
            raise FileError(folder, "no whole valve in this run has a confirmed name yet")
        return load_specimens(run, [key for (key,) in named])


def learn_from_labels(run: Run, progress: Progress | None = None) -> int:
    """Make a new model inside the run, and refresh the suggestions that nobody has reviewed.

    It knows the confirmed valves, and all that the user's own model knew. Returns how many
    confirmed valves it learnt from.
    """
    with run.exclusive():
        confirmed = confirmed_specimens(run.folder)
        given = run.setting("given_model")
        model = Identifier(random_state=0, n_jobs=-1)
        if given is None:
            model.fit(confirmed)
        else:
            model.fit([*RunModel(run.folder, given["name"]).load().references_, *confirmed])
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch, "learnt.model"))
            adopt_model(run, Path(scratch, "learnt.model"))
        refresh_suggestions(run, progress)
    return len(confirmed)
