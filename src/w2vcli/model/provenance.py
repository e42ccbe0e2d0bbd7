"""How a model was made. It holds no date or folder, so that a seeded run repeats byte for byte."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

# A model that is updated every night would otherwise nest too deeply to be saved.
_GENERATIONS = 10


@cache
def this_version() -> str:
    from importlib.metadata import version

    return version("w2vcli")


@dataclass(frozen=True)
class CorpusRecord:
    names: list[str]
    """Of the files and folders that were given, less the folders that they are in."""
    tokens: int
    fingerprint: str


@dataclass(frozen=True)
class Provenance:
    settings: dict[str, Any]
    """The run's options as resolved. What the arrays mean now is told by the other parts."""
    version: str | None = field(default_factory=this_version)
    """Of the `w2v` that trained it. None if the file does not tell, or another tool did."""
    corpus: CorpusRecord | None = None
    losses: list[dict[str, int | float]] = field(default_factory=list)
    """A record an epoch, as `--log` writes them."""
    parent: "Parent | None" = None


@dataclass(frozen=True)
class Parent:
    """The model that `--init` named."""

    name: str
    provenance: Provenance | None

    @classmethod
    def of(cls, name: str, made: Provenance | None, generations: int = _GENERATIONS) -> "Parent":
        """Of the ancestors past `generations`, only the first one's name is kept."""
        if made is None or not generations:
            return cls(name, None)
        older = made.parent and cls.of(made.parent.name, made.parent.provenance, generations - 1)
        return cls(name, replace(made, parent=older))
