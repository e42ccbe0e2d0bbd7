"""A figure in the project's style, written whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from w2vcli.errors import UsageError
from w2vcli.files import StrPath, open_output, plain_suffix
from w2vcli.plot.fonts import Fonts

# Dark enough to read as text on white.
COLOURS = ("#1b63a8", "#c4500a", "#1d7d3f", "#a3288f", "#7a5b16", "#0c7f8c", "#c21f39", "#5b49b8")
GREY = "#555555"

_STYLE: dict[str, Any] = {
    "figure.dpi": 150,
    "text.parse_math": False,
    # Outlines look the same to a reader who lacks the font.
    "svg.fonttype": "path",
    # With no date and a fixed salt, equal runs give equal bytes.
    "svg.hashsalt": "w2v",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.unicode_minus": False,
}


@dataclass(frozen=True)
class Picture:
    """Where a plot goes, and what all plots can be given."""

    path: StrPath
    format: str | None = None
    """`png` or `svg`; by default the suffix decides."""
    title: str = ""
    font: Path | None = None

    def __post_init__(self) -> None:
        if self._format not in ("png", "svg"):
            raise UsageError(f"{self.path}: name a .png or .svg file, or give --format png|svg")

    @contextmanager
    def draw(self, needed: Iterable[str], wanted: Iterable[str]) -> Iterator[tuple[Figure, Fonts]]:
        """A figure to draw on, with fonts for this text. It is saved when the block ends."""
        with matplotlib.style.context(["default", _STYLE]):
            fonts = Fonts([self.title, *needed], wanted, self.font)
            matplotlib.rcParams["font.family"] = fonts.families
            figure = Figure()
            FigureCanvasAgg(figure)
            yield figure, fonts
            with open_output(self.path) as file:
                metadata = {"Date": None} if self._format == "svg" else {}
                # Given "tight" in place of a box, Matplotlib would draw everything twice.
                box = figure.get_tightbbox().padded(0.1)
                figure.savefig(file, format=self._format, metadata=metadata, bbox_inches=box)

    @property
    def _format(self) -> str:
        return self.format or plain_suffix(self.path)[1:]
