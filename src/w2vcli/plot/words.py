"""Drawing neighbourhoods, senses and relation arrows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from w2vcli.model.matrices import Doubles
from w2vcli.plot.canvas import COLOURS, GREY, Picture
from w2vcli.plot.labels import place_labels
from w2vcli.plot.scene import Mark, Scene

# Lengths are in points, in the data too, so that a label's size is known before it is placed.
_POINTS_AN_INCH = 72
_SMALLEST_SIDE = 380
# The share of the picture that labels fill.
_CROWDING = 0.12
_LEADER_FROM = 8


def plot_words(scene: Scene, picture: Picture) -> None:
    marks = scene.marks
    named, others = ([m.text for m in marks if m.named == wanted] for wanted in (True, False))
    with picture.draw(named, others) as (figure, fonts):
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        colours = [GREY if m.group < 0 else COLOURS[m.group % len(COLOURS)] for m in marks]
        labels = [
            _label(
                axes, fonts.label(mark.text) + "*" * mark.composed, colour, _stands_out(mark, scene)
            )
            for mark, colour in zip(marks, colours, strict=True)
        ]
        sizes = np.array([label.get_window_extent().size for label in labels])
        sizes *= _POINTS_AN_INCH / figure.dpi
        points = scene.project()
        side = max(_SMALLEST_SIDE, np.sqrt(sizes.prod(axis=1).sum() / _CROWDING))
        points *= side / max(np.ptp(points, axis=0).max(), 1e-6)
        arrows = points[np.array(scene.arrows, int).reshape(-1, 2)]
        along = np.linspace(arrows[:, 0], arrows[:, 1], 60).reshape(-1, 2)
        centres = place_labels(points, sizes, along)

        for label, centre in zip(labels, centres, strict=True):
            label.set_position(centre)
        areas = [30 if _stands_out(mark, scene) else 8 for mark in marks]
        fills = ["white" if m.composed else c for m, c in zip(marks, colours, strict=True)]
        x, y = points.T
        axes.scatter(x, y, s=areas, c=fills, edgecolors=colours, linewidths=0.8, zorder=3)
        _draw_lines(axes, arrows, points[np.array(scene.links, int).reshape(-1, 2)])
        _draw_leaders(axes, points, centres, sizes, colours)

        corners = np.concatenate([centres - sizes / 2, centres + sizes / 2, points])
        low, high = corners.min(axis=0) - 10, corners.max(axis=0) + 10
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        figure.set_size_inches(*(high - low) / _POINTS_AN_INCH)
        axes.set_title(fonts.label(picture.title), fontsize=14)
        figure.text(0.5, 0, _caption(scene), ha="center", va="top", fontsize=8, color=GREY)


def _stands_out(mark: Mark, scene: Scene) -> bool:
    return mark.named and not scene.marks[-1].named


def _label(axes: Axes, text: str, colour: str, large: bool) -> Text:
    label = axes.text(0, 0, text, color=colour, ha="center", va="center", zorder=4)
    label.set_in_layout(False)  # The axes are made to hold it.
    label.set_fontsize(14 if large else 10)
    # A fallback font may have no bold face, so an outline stands in for one.
    if large:
        label.set_path_effects([withStroke(linewidth=0.6, foreground=colour)])
    # This keeps a label readable where a line passes under it.
    label.set_bbox({"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0})
    return label


def _draw_lines(axes: Axes, arrows: Doubles, links: Doubles) -> None:
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "shrinkA": 3, "shrinkB": 3}
    for tail, head in arrows:
        axes.add_artist(FancyArrowPatch(tail, head, color="#999999", linewidth=0.8, **style))
    axes.add_collection(LineCollection(list(links), colors="#999999", lw=0.8, linestyles="dashed"))


def _draw_leaders(
    axes: Axes, points: Doubles, centres: Doubles, sizes: Doubles, colours: list[str]
) -> None:
    """Join each label that had to move away to its point."""
    edges = np.clip(points, centres - sizes / 2, centres + sizes / 2)
    far = np.flatnonzero(np.linalg.norm(edges - points, axis=1) > _LEADER_FROM)
    leaders = [(points[at], edges[at]) for at in far]
    axes.add_collection(LineCollection(leaders, colors=[colours[at] for at in far], lw=0.4))


def _caption(scene: Scene) -> str:
    caption = "Cosine distances, scaled to two dimensions"
    if scene.arrows:
        caption = "First two principal components"
    if len(scene.arrows) > 1:
        caption += f"; in full, the mean cosine between arrows is {scene.agreement():.2f}"
    if any(mark.composed for mark in scene.marks):
        caption += "\n* Not in the vocabulary: made from subwords or tokens"
    return caption
