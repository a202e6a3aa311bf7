"""A comparison of shapes as one HTML page."""

from collections.abc import Sequence

import frustule
from frustule.analysis import comparison as limits
from frustule.analysis.comparison import Comparison
from frustule.analysis.comparison_tables import comparison_tables
from frustule.analysis.stretches import FALSE_ALARM_RATE
from frustule.outline.pose import ASYMMETRIES
from frustule.plots import morphospace
from frustule.plots.html import render_page

_MOST_PAIRS_DRAWN = 40


def render_comparison(comparison: Comparison, title: str, notes: Sequence[str] = ()) -> str:
    """Make the page. It holds its figures as SVG, and loads nothing.

    `notes` are shown at the top, such as which specimens were left out.
    """
    figures = {"means": morphospace.means_figure(comparison)}
    for part, space in comparison.spaces.items():
        if len(space.shares):
            figures[f"{part} space"] = morphospace.morphospace_figure(comparison, part)
            figures[f"{part} components"] = morphospace.components_figure(comparison, part)
    if comparison.length_scores is not None:
        figures["allometry"] = morphospace.allometry_figure(comparison, comparison.length_scores)
        figures["series"] = morphospace.series_figure(comparison)
    if comparison.pairs:
        closest = sorted(comparison.pairs, key=lambda pair: pair.distance)[:_MOST_PAIRS_DRAWN]
        figures["stretches"] = morphospace.stretches_figure(comparison, closest)

    tables = comparison_tables(comparison)
    return render_page(
        "comparison.html",
        title=title,
        notes=[*notes, *cautions(comparison)],
        comparison=comparison,
        figures=figures,
        tables={
            name: table.to_dict("records") for name, table in tables.items() if name != "specimens"
        },
        asymmetries=dict(zip(ASYMMETRIES, comparison.posed.shows.sum(axis=0), strict=True)),
        all_pairs=len(comparison.tested_groups) <= limits.MOST_GROUPS_IN_ALL_PAIRS,
        most_pairs_drawn=_MOST_PAIRS_DRAWN,
        false_alarm_rate=FALSE_ALARM_RATE,
        version=frustule.__version__,
    )


def cautions(comparison: Comparison) -> list[str]:
    """Say which specimens each analysis had to do without."""
    messages = []
    untested = [name for name in comparison.group_sizes if name not in comparison.tested_groups]
    if not comparison.tested_groups:
        messages.append(
            f"No groups were compared: that takes two of {limits.SMALLEST_TESTED_GROUP} or more "
            "specimens. Groups come from labels, sub-folders, --labels or --by."
        )
    elif untested:
        messages.append(
            "Drawn and measured, but not tested, for having no name or fewer than "
            f"{limits.SMALLEST_TESTED_GROUP} specimens: {'; '.join(untested)}."
        )
    if unsized := int(comparison.measurements["length"].isna().sum()):
        messages.append(f"{unsized} specimens have no pixel size: only their shape is used.")
    return messages
