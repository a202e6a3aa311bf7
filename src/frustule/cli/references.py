"""What ``train`` and ``evaluate`` share: choosing a model, and reading labelled specimens."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frustule.classify.models import CLASSIFIER_NAMES
from frustule.cli import shared
from frustule.descriptors.catalog import DESCRIPTOR_NAMES
from frustule.errors import FileError, FrustuleError, OutlineError

if TYPE_CHECKING:
    from frustule.specimen import Specimen

_PANEL = "Another model than the default"

Descriptor = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"Use this outline descriptor alone: {', '.join(DESCRIPTOR_NAMES)}.",
        rich_help_panel=_PANEL,
    ),
]
Classifier = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"Use this classifier on the descriptor: {', '.join(CLASSIFIER_NAMES)}.",
        rich_help_panel=_PANEL,
    ),
]
Deep = Annotated[
    bool,
    typer.Option(
        "--deep",
        help="Add a neural network's view of each picture; needs the deep extra.",
        rich_help_panel=_PANEL,
    ),
]
Network = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="As --deep, with this hub name or folder in place of facebook/dinov2-small.",
        rich_help_panel=_PANEL,
    ),
]


def read_references(
    inputs: Sequence[Path],
    *,
    pixel_size: float | None,
    objects: shared.ObjectChoice,
    encoding: str | None,
    labels: Path | None,
    deep: bool = False,
) -> list[Specimen]:
    """Read labelled specimens from files, folders and runs. Any without a label are skipped."""
    from frustule.runs.store import STORE_NAME
    from frustule.runs.training import confirmed_specimens

    runs = [path for path in inputs if (path / STORE_NAME).is_file()]
    files = [path for path in inputs if path not in runs]
    if runs and not files and (pixel_size or labels):
        raise FileError(runs[0], "a run has its own pixel sizes and labels: change them in review")
    specimens = [specimen for run in dict.fromkeys(runs) for specimen in confirmed_specimens(run)]
    if files:
        specimens += shared.read_inputs(
            files, pixel_size=pixel_size, objects=objects, encoding=encoding, labels=labels
        )
    labelled = [specimen for specimen in specimens if specimen.label]
    if not labelled:
        raise FrustuleError(
            f"nothing in {', '.join(map(str, inputs))} has a label: put each taxon's files in a "
            "sub-folder of its name, give outline tables a label column, or pass --labels"
        )
    if deep and all(specimen.image is None for specimen in labelled):
        raise FrustuleError("--deep needs photographs, and these inputs give only outlines")
    for specimen in specimens:
        if not specimen.label:
            shared.skip(OutlineError(specimen.id or "a specimen", "it has no label"))
    return labelled
