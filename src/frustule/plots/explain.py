"""What the curvature scale spaces see in one outline."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from frustule._types import Array, Floats
from frustule.descriptors.adaptive_mcss import AdaptiveMCSS, ClusteredScaleSpace
from frustule.descriptors.mcss import MCSS
from frustule.scalespace.hats import PEAKS, VALLEYS, stack_features
from frustule.specimen import OutlineLike

_TENTHS = np.arange(10) / 10


def explain_outline(outline: OutlineLike, title: str = "", top: str = "extremum") -> Figure:
    """Draw a row of panels for each scale of `MCSS`, and one for `AdaptiveMCSS`.

    Parameters
    ----------
    outline : (n, 2) array or Specimen
    title : str
    top : {"extremum", "mean"}
        Whether peaks and valleys are stacked at their maximum or at their mean height.
    """
    spaces = MCSS().scale_spaces(outline)
    figure = Figure(figsize=(13, 2.5 * (len(spaces) + 1)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    *rows, last_row = figure.subplots(len(spaces) + 1, 3, width_ratios=(1, 1.6, 1.6))
    height = "maximum" if top == "extremum" else top
    for (shape, peaks, valleys), space in zip(rows, spaces, strict=True):
        draw_coloured_outline(shape, space.points, space.curvature)
        shape.set_title(f"MCSS, σ = {space.sigma:g}", pad=14)
        draw_stack(peaks, space.curvature, space.peaks, PEAKS, top)
        peaks.set(title=f"Peaks at {height} height", ylabel="normalised curvature")
        draw_stack(valleys, space.curvature, space.valleys, VALLEYS, top)
        valleys.set_title(f"Valleys at {height} depth")

    adaptive = AdaptiveMCSS().scale_space(outline)
    shape, smoothing, clusters = last_row
    draw_coloured_outline(shape, adaptive.points, adaptive.curvature)
    shape.set_title("AdaptiveMCSS", pad=14)
    _draw_smoothings(smoothing, adaptive)
    _draw_clusters(clusters, adaptive)
    return figure


def draw_coloured_outline(axes: Axes, points: Floats, curvature: Floats) -> None:
    """Draw an outline, red where convex and blue where concave, with its tenths marked."""
    before, after = np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)
    pieces = np.stack([(before + points) / 2, points, (points + after) / 2], axis=1)
    axes.fill(*points.T, facecolor="0.96", edgecolor="0.4", linewidth=5, joinstyle="round")
    colours = colormaps["RdBu_r"](CenteredNorm()(curvature))
    axes.add_collection(LineCollection(list(pieces), colors=colours, linewidth=4, capstyle="round"))
    for tenth in _TENTHS:
        index = round(tenth * len(points))
        dx, dy = after[index] - before[index]
        outward = np.arctan2(dx, dy)  # On the page, whose y runs up.
        offset = (14 * np.cos(outward), 11 * np.sin(outward))
        axes.annotate(
            f"{tenth:g}",
            tuple(points[index]),
            offset,
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=7,
            color="0.35",
        )
    axes.margins(0.15)
    axes.set_aspect("equal", "datalim")
    axes.invert_yaxis()
    axes.set_axis_off()


def draw_stack(axes: Axes, curvature: Floats, features: Array, sign: float, top: str) -> None:
    """Draw the curvature over its `PEAKS` or `VALLEYS`, as blocks piled on one another."""
    size = len(curvature)
    edges = (np.arange(size + 1) - 0.5) / size
    floor = curvature.min() if sign == PEAKS else curvature.max()
    shades = colormaps["Reds" if sign == PEAKS else "Blues"]
    # Each pile is drawn over the one before, which then shows only its finest blocks.
    for scale in np.unique(features["scale"]):
        pile = floor + stack_features(features[features["scale"] >= scale], size, top)
        shade = shades(0.08 + 0.3 * 0.55**scale)
        axes.stairs(
            pile,
            edges,
            baseline=floor,
            fill=True,
            facecolor=shade,
            edgecolor=shades(0.8),
            linewidth=0.6,
        )
    _plot_along(axes, curvature, color="black", linewidth=1.2)


def _draw_smoothings(axes: Axes, space: ClusteredScaleSpace) -> None:
    _plot_along(axes, space.pilot, color="0.5", linestyle="--", label="fixed")
    _plot_along(axes, space.curvature, color="black", linewidth=1.2, label="adaptive")
    axes.set(
        title="Fixed and adaptive smoothing",
        xlabel="position along the outline",
        ylabel="eighths of a turn a pixel",
    )
    axes.legend(fontsize="small")


def _draw_clusters(axes: Axes, space: ClusteredScaleSpace) -> None:
    sides = [
        ("peaks", space.peaks, space.peak_clusters, "^", colormaps["Reds"]),
        ("valleys", space.valleys, space.valley_clusters, "v", colormaps["Blues"]),
    ]
    for name, features, clusters, marker, shades in sides:
        groups = {
            f"{name}, cluster 1": (clusters == 0, shades(0.85), 13),
            f"{name}, cluster 2": (clusters == 1, shades(0.4), 8),
            f"other {name}": (clusters > 1, "white", 5),
        }
        for label, (members, colour, size) in groups.items():
            if members.any():
                x, y = features["mean"][members], features["extremum"][members]
                axes.plot(x, y, marker, markersize=size, color=colour, mec="0.3", label=label)
    axes.set(title="Clusters by mean shift", xlabel="mean curvature", ylabel="extremal curvature")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(0.1)
    if axes.lines:
        axes.legend(fontsize="small")


def _plot_along(axes: Axes, signal: Floats, **style: Any) -> None:
    axes.axhline(0, color="0.8", linewidth=0.6, zorder=0)
    axes.plot(np.linspace(0, 1, len(signal) + 1), np.append(signal, signal[0]), **style)
    axes.set(xlim=(0, 1), xticks=_TENTHS)
    axes.spines[["top", "right"]].set_visible(False)
