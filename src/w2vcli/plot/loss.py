"""Loss curves, from the logs that `train --log` writes."""

import json
import logging
import math
from collections.abc import Mapping
from itertools import cycle
from typing import Any, NamedTuple

from matplotlib.ticker import MaxNLocator

from w2vcli.errors import W2VError
from w2vcli.evaluate.set_files import read_set_lines
from w2vcli.files import StrPath, input_name
from w2vcli.plot.canvas import COLOURS, Picture

_MOST_MARKERS = 50

_log = logging.getLogger(__name__)


class Epoch(NamedTuple):
    epoch: float
    loss: float
    validation_loss: float | None


def read_log(path: StrPath, encoding: str = "utf-8") -> list[Epoch]:
    name, lines = input_name(path), read_set_lines(path, encoding)
    epochs = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if (epoch := _parse(line)) is not None:
            epochs.append(epoch)
        elif epochs and number == len(lines) and not line.endswith(("}", "\n")):
            _log.warning(f"{name}, line {number}: left out: the log ends in the middle of it")
        else:
            raise W2VError(
                f'{name}, line {number}: expected a record like {{"epoch": 1, "loss": 2.5}}, '
                f"found {line.strip()[:60]!r}; give a file that train --log wrote"
            )
    if not epochs:
        raise W2VError(f"{name}: holds no epochs; give a file that train --log wrote")
    return epochs


def plot_losses(logs: Mapping[str, list[Epoch]], picture: Picture) -> None:
    """A colour for each log, dashed for the loss on held-out text."""
    with picture.draw([], logs if len(logs) > 1 else []) as (figure, fonts):
        figure.set_size_inches(6.4, 4)
        axes = figure.add_subplot(xlabel="epoch", ylabel="loss")
        names = []
        for (name, epochs), colour in zip(logs.items(), cycle(COLOURS)):
            marker = "o" if len(epochs) <= _MOST_MARKERS else ""
            for field, kind, line in (
                ("loss", "training", "-"),
                ("validation_loss", "held out", "--"),
            ):
                if curve := _curve(epochs, field):
                    axes.plot(*zip(*curve, strict=True), marker + line, color=colour, markersize=4)
                    names.append(f"{fonts.label(name)}, {kind}" if len(logs) > 1 else kind)
        # A legend drops a name that starts with an underscore, so the names go in afterwards.
        legend = axes.legend(
            axes.lines, ["-"] * len(names), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.ticklabel_format(useOffset=False)
        axes.grid(alpha=0.25)
        axes.set_title(fonts.label(picture.title))


def _parse(line: str) -> Epoch | None:
    try:
        record = json.loads(line, parse_int=float)
        epoch = Epoch(record["epoch"], record["loss"], record.get("validation_loss"))
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    values: tuple[Any, ...] = epoch[:2] if epoch.validation_loss is None else epoch
    return epoch if all(isinstance(v, float) and math.isfinite(v) for v in values) else None


def _curve(epochs: list[Epoch], field: str) -> list[tuple[float, float]]:
    """The line breaks where the epochs start again, as when two runs share a log."""
    curve: list[tuple[float, float]] = []
    for epoch in epochs:
        if (loss := getattr(epoch, field)) is not None:
            if curve and epoch.epoch <= curve[-1][0]:
                curve.append((math.nan, math.nan))
            curve.append((epoch.epoch, loss))
    return curve
