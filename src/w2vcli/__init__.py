"""Turn a corpus into word vectors: `train` a `Model`, `save` it and `load` it."""

import importlib
from typing import TYPE_CHECKING

from w2vcli.errors import UsageError, W2VError
from w2vcli.text.api import tokenize
from w2vcli.train.api import train

__all__ = [
    "Documents",
    "Model",
    "UsageError",
    "W2VError",
    "compare",
    "embed",
    "load",
    "save",
    "tokenize",
    "train",
]

if TYPE_CHECKING:
    from w2vcli.formats import load, save
    from w2vcli.model import Model
    from w2vcli.query.comparison import compare
    from w2vcli.query.documents import Documents
    from w2vcli.query.embed_files import embed
else:
    _HOMES = {
        "Documents": "query.documents",
        "Model": "model",
        "compare": "query.comparison",
        "embed": "query.embed_files",
        "load": "formats",
        "save": "formats",
    }

    def __getattr__(name: str) -> object:
        """Import on first use, so that the command starts without NumPy."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
