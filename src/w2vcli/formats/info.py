"""What a vector file holds, and how it was made."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli import formats
from w2vcli.files import StrPath, is_standard_stream
from w2vcli.model.provenance import Provenance


def info(path: StrPath) -> dict[str, Any]:
    """As JSON values, with None for what the file does not tell. It checks all of the file."""
    model, format, version = formats.read(path)
    weights, ngrams = model.weights, model.ngrams
    arrays = {"vectors": model.vectors, **(weights.arrays() if weights else {})}
    if ngrams:
        arrays["ngrams"] = ngrams.rows
    is_file = not is_standard_stream(path) and Path(path).is_file()
    return {
        "format": format,
        "format_version": version,
        "bytes": Path(path).stat().st_size if is_file else None,
        "words": model.plain_words,
        "dim": model.dim,
        "senses": len(model) - model.plain_words,
        "untrained_words": int(np.count_nonzero(~model.trained())),
        "has_counts": model.vocab.counts is not None,
        "matrix": model.projection.matrix if weights or model.provenance else None,
        "normalized": model.projection.normalized,
        "bits": getattr(model.vectors, "bits", 32),
        "subwords": asdict(ngrams.scheme) if ngrams else None,
        "arrays": {name: list(array.shape) for name, array in arrays.items()},
        "objective": asdict(weights.objective) if weights else None,
        "pipeline": model.pipeline.describe() if format == "w2v" else None,
        "is_checkpoint": model.checkpoint is not None,
        **asdict(model.provenance or Provenance({}, version=None)),
    }
