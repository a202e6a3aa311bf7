"""Training from what a person has named in a run."""

from __future__ import annotations

import tempfile
from pathlib import Path

from frustule._parallel import Progress
from frustule._types import PathLike
from frustule.classify.models import load_model, make_model
from frustule.errors import FileError
from frustule.runs.decisions import IS_WHOLE
from frustule.runs.models import RunModel, adopt_model, current_model, refresh_suggestions
from frustule.runs.objects import load_specimens
from frustule.runs.store import Run
from frustule.specimen import Specimen


def confirmed_specimens(folder: PathLike) -> list[Specimen]:
    """The run's valves that carry a person's name.

    Fragments, girdle views and cut valves are left out: they would teach a wrong shape.
    """
    with Run(folder) as run:
        named = run.query(
            f"""SELECT key FROM live_objects WHERE label IS NOT NULL AND {IS_WHOLE}
            AND (status = 'confirmed' OR NOT reviewed) ORDER BY position, key"""
        )
        if not named:
            raise FileError(folder, "no whole valve in this run has a confirmed name yet")
        return load_specimens(run, [key for (key,) in named])


def learn_from_labels(run: Run, progress: Progress | None = None) -> int:
    """Make a new model inside the run, and refresh the suggestions that nobody has reviewed.

    It starts from the user's own model each time, if there is one, so that a name which has since
    been corrected is forgotten. Returns how many confirmed valves it learnt from.
    """
    with run.exclusive():
        confirmed = confirmed_specimens(run.folder)
        given, before = run.setting("given_model"), current_model(run)
        if given is None:
            model = make_model(n_jobs=-1).fit(confirmed)
        else:
            model = load_model(RunModel(run.folder, given["name"]).path)
            model.set_params(n_jobs=-1).add(confirmed)
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch, "learnt.model"))
            adopt_model(run, Path(scratch, "learnt.model"))
        refresh_suggestions(run, progress)
        # Each model holds all the references, so keeping every one would fill the disk.
        if before and before.name not in (run.setting("model"), given and given["name"]):
            before.path.unlink(missing_ok=True)
    return len(confirmed)
