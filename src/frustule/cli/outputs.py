"""Checks on a command's output file, and writing a figure to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from frustule.errors import FileError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from frustule.specimen import Specimen

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def require_suffix(output: Path, suffixes: Sequence[str]) -> None:
    """Stop before any work is done if `output` is not named as one of the formats offered."""
    if output.suffix.lower() not in suffixes:
        raise FileError(output, f"the name must end in {' or '.join(suffixes)}")


def refuse_to_replace_input(
    output: Path, specimens: Iterable[Specimen], *others: Path | None
) -> None:
    """Stop if `output` is a file that `specimens` came from, or one of `others` that was read."""
    if not output.exists():
        return
    names = {name for specimen in specimens for name in (specimen.source, specimen.picture)}
    sources = (Path(name) for name in (*names, *others) if name)
    if any(source.exists() and source.samefile(output) for source in sources):
        raise FileError(output, "it is one of the inputs: write to another name or folder")


def save_figure(figure: Figure, output: Path) -> None:
    """Write `figure` in the format of the suffix of `output`, whole or not at all."""
    from frustule.io.atomic import atomic_write

    with atomic_write(output) as scratch:
        figure.savefig(scratch, dpi=120)
