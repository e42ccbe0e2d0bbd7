"""Version 1 of `.w2v`, which kept one object of settings and arrays named `extra.*`."""

from dataclasses import asdict
from typing import Any

from numpy.typing import NDArray

from w2vcli.model.projection import Projection
from w2vcli.model.weights import Objective, noise_by_count


def upgrade(
    entries: dict[str, Any], tensors: dict[str, NDArray[Any]]
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The metadata and the tensors that version 2 has for the same model."""
    settings = dict(entries["settings"])
    checkpoint = settings.pop("checkpoint", None)
    entries = entries | {
        "matrix": settings.get("matrix", "input"),
        "normalized": settings.pop("normalized", False),
        "pipeline": {"lowercase": settings.get("lowercase", False)},
        "checkpoint": checkpoint,
    }
    if checkpoint:  # Its own settings told which vectors it held, and not which its run gives.
        settings = checkpoint["settings"]
    if settings:
        entries["provenance"] = {"settings": settings, "version": None}

    tensors = {name.removeprefix("extra."): tensor for name, tensor in tensors.items()}
    if "output" in tensors:
        chosen = {name: settings[name] for name in ("loss", "combine") if name in settings}
        objective = Objective.of(settings.get("model", "skipgram"), **chosen)
        entries["objective"] = asdict(objective)
        if objective.loss == "negative" and "counts" in tensors:
            tensors["noise"] = noise_by_count(tensors["counts"], settings.get("noise_power", 0.5))
            if "noise_power" not in settings:  # Every run stored it, so fastText trained this.
                entries["objective"] |= {"redrawn_negatives": settings.get("neg", 0)}
    if "center" in tensors:
        projection = Projection(offset=-tensors["center"])
        if "directions" in tensors:
            projection = projection.without(tensors["directions"])
        parts = {"projection.linear": projection.linear, "projection.offset": projection.offset}
        tensors |= {name: part for name, part in parts.items() if part is not None}
    return entries, tensors
