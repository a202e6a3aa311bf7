"""``frustule train``: make a model from labelled references, or change one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frustule.cli import references, shared
from frustule.errors import FileError, FrustuleError

if TYPE_CHECKING:
    from frustule.classify.base import ReferenceModel

_NAMES_LISTED = 5


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT", help="Labelled pictures or outline files, folders of them, or runs."
        ),
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option("--from", metavar="MODEL", help="Start from this model, and add the inputs."),
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OLD=NEW", help="Rename a taxon, or merge it into another. Repeatable."
        ),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Set probabilities and 'unknown' for new values of this column, such as slide.",
        ),
    ] = None,
    pixel_size: shared.PixelSize = None,
    objects: shared.Objects = shared.ObjectChoice.MAIN,
    labels: shared.LabelSheet = None,
    encoding: shared.Encoding = None,
    descriptor: references.Descriptor = None,
    classifier: references.Classifier = None,
    deep: references.Deep = False,
    network: references.Network = None,
    jobs: shared.Jobs = -1,
    overwrite: shared.Overwrite = False,
) -> None:
    """Learn taxa from labelled references, and save a model for `identify`.

    A picture's label is its sub-folder's name. A run gives the valves confirmed in `review`.
    """
    from frustule.classify.models import load_model, make_model

    if output.is_dir():
        raise FileError(output, "it is a folder: give the model a file name, such as flora.model")
    shared.refuse_to_overwrite(output, overwrite)
    renames = _parse_renames(rename or [])
    if group and (descriptor or classifier):
        raise FrustuleError("--group goes with the default model, not with a chosen descriptor")
    if start is None:
        model = make_model(descriptor, classifier, deep=network or deep, group=group, n_jobs=jobs)
    elif descriptor or classifier or deep or network or group:
        raise FrustuleError("a model keeps its own settings: with --from, don't choose them again")
    else:
        model = load_model(start).set_params(n_jobs=jobs)
    if inputs:
        specimens = references.read_references(
            inputs,
            pixel_size=pixel_size,
            objects=objects,
            encoding=encoding,
            labels=labels,
            deep=bool(deep or network),
        )
        with shared.progress_bar("Learning") as progress:
            (model.fit if start is None else model.add)(specimens, progress=progress)
    elif start is None:
        raise FrustuleError("give the references to learn from, or a model to change with --from")
    if renames:
        model.rename(renames)
    model.save(output)
    _summarise(model, output)


def _parse_renames(pairs: Sequence[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new or "=" in new:
            raise FrustuleError(f'--rename takes "old name=new name", with one "=", not {pair!r}')
        if renames.setdefault(old, new) != new:
            raise FrustuleError(f"--rename gives {old!r} two new names")
    return renames


def _summarise(model: ReferenceModel, output: Path) -> None:
    taught = model.references_
    counts = Counter(str(specimen.label) for specimen in taught)
    shared.say(f"Wrote {output}: {len(counts):,} taxa from {len(taught):,} references.")
    shared.say(f"It names by: {', '.join(model.evidence_)}.")
    notes = {
        "Taxa with only one reference": [name for name, count in counts.items() if count == 1],
        "References whose outline is in doubt": [
            f"{each.id} ({', '.join(sorted(each.flags))})" for each in taught if each.flags
        ],
        "References without a pixel size": [
            str(each.id) for each in taught if not each.pixel_size and "size" in model.evidence_
        ],
    }
    for what, names in notes.items():
        if names:
            shared.say(f"{what}: {_some_of(names)}")


def _some_of(names: Iterable[str]) -> str:
    ordered = sorted(names)
    rest = len(ordered) - _NAMES_LISTED
    return ", ".join(ordered[:_NAMES_LISTED]) + (f", and {rest:,} more" if rest > 0 else "")
