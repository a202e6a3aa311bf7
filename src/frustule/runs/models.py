"""The models that a run keeps its own copies of, so that it can be reviewed anywhere."""

from __future__ import annotations

import hashlib
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from frustule._parallel import Progress, slices
from frustule.io.atomic import atomic_write
from frustule.runs.objects import rename_objects
from frustule.runs.store import Run

# The model last used in this process, by its name.
_loaded: dict[str, Any] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class RunModel:
    """A model in a run's folder. It is small to send to a worker, which loads it once."""

    folder: Path
    #: Taken from the file's content, so a name always means the same model.
    name: str

    @property
    def path(self) -> Path:
        return self.folder / "models" / f"{self.name}.model"

    def load(self) -> Any:
        return _load(self.path, self.name)


def current_model(run: Run) -> RunModel | None:
    """The model that names the run's objects, if it has one."""
    name = run.setting("model")
    return None if name is None else RunModel(run.folder.resolve(), name)


def model_name(path: Path) -> str:
    """What a run would call the model in this file, which is checked by loading it."""
    name = file_digest(path)[:16]
    _load(path, name)
    return name


def adopt_model(run: Run, path: Path) -> None:
    """Copy a model file into the run and make it the current one. Suggestions become outdated."""
    model = RunModel(run.folder.resolve(), model_name(path))
    if not model.path.exists():
        with atomic_write(model.path) as scratch:
            shutil.copyfile(path, scratch)
    run.save_setting("model", model.name)


def refresh_suggestions(run: Run, progress: Progress | None = None) -> int:
    """Name again each object whose suggestion is outdated and unreviewed; returns how many."""
    model = current_model(run)
    outdated = "SELECT key FROM live_objects WHERE NOT reviewed AND model IS NOT ?"
    keys = [key for (key,) in run.query(outdated, [model and model.name])]
    for part in slices(len(keys), 256):
        rename_objects(run, keys[part], model)
        if progress is not None:
            progress(part.stop, len(keys))
    return len(keys)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _load(path: Path, name: str) -> Any:
    from frustule.classify.models import load_model  # A run without names needs no scikit-learn.

    with _loading:
        if name not in _loaded:
            _loaded.clear()
            _loaded[name] = load_model(path)
        return _loaded[name]
