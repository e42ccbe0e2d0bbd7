"""What a model is trained with: the options that each method takes, their defaults and limits."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args, get_type_hints

from w2vcli.errors import UsageError
from w2vcli.resources import format_size

Method: TypeAlias = Literal["skipgram", "cbow", "glove", "svd"]
Loss: TypeAlias = Literal["negative", "hierarchical", "softmax"]
Combine: TypeAlias = Literal["mean", "sum"]
Subwords: TypeAlias = Literal["none", "char", "jamo"]
Matrix: TypeAlias = Literal["input", "output", "sum", "centered", "trimmed"]
Weighting: TypeAlias = Literal["raw", "log", "ppmi"]
Distance: TypeAlias = Literal["flat", "linear", "harmonic"]

MAX_DIM = 100_000


@dataclass(frozen=True)
class Settings:
    """Made by `resolve`. An option that the method does not take keeps the inert value below."""

    model: Method = "skipgram"
    dim: int = 100
    window: int = 5
    min_count: int = 5
    max_vocab: int | None = None
    seed: int = 1
    senses: int = 1
    epochs: int = 1
    lr: float = 0.0
    matrix: Matrix = "input"
    # Skip-gram and CBOW
    loss: Loss = "negative"
    neg: int = 0
    noise_power: float = 0.0
    sample: float = 0.0
    combine: Combine = "mean"
    subwords: Subwords = "none"
    minn: int = 0
    maxn: int = 0
    buckets: int | None = None
    # GloVe and SVD
    distance: Distance = "flat"
    # GloVe
    x_max: float = 0.0
    alpha: float = 0.0
    # SVD
    weighting: Weighting = "raw"
    cap: float | None = None
    stop_words: str | None = None
    singular_power: float = 1.0
    smoothing: float = 1.0
    shift: float = 1.0

    def in_use(self) -> dict[str, Any]:
        """The options that the method takes, as a model stores them."""
        return {name: getattr(self, name) for name in options_of(vars(self))}


_EVERY_METHOD = ("model", "dim", "window", "min_count", "max_vocab", "seed", "senses")
_PREDICTION = {"loss": "negative", "subwords": "none", "epochs": 5, "sample": 3e-4}
_SUBWORDS = {"minn": 1, "maxn": 4, "buckets": None, "lr": 0.06, "sample": 1e-4, "matrix": "trimmed"}
_GLOVE = {"epochs": 8, "lr": 0.4, "x_max": 10.0, "alpha": 0.75}
_SVD = {"distance": "linear", "cap": None, "stop_words": None, "singular_power": 0.25}

# A choice brings further options with it, and may change the defaults of earlier ones.
_DEFAULTS: dict[tuple[str, str], dict[str, Any]] = {
    ("model", "skipgram"): _PREDICTION | {"lr": 0.04, "matrix": "centered"},
    ("model", "cbow"): _PREDICTION | {"matrix": "centered", "combine": "mean"},
    ("model", "glove"): _GLOVE | {"window": 30, "distance": "harmonic", "matrix": "sum"},
    ("model", "svd"): _SVD | {"weighting": "ppmi", "matrix": "input"},
    ("subwords", "char"): _SUBWORDS,
    ("subwords", "jamo"): _SUBWORDS,
    ("weighting", "ppmi"): {"smoothing": 0.75, "shift": 1.0},
    ("loss", "negative"): {"neg": 5, "noise_power": 0.75},
    ("loss", "hierarchical"): {"lr": 0.025, "matrix": "input"},
    ("combine", "mean"): {"lr": 0.075},
    ("combine", "sum"): {"lr": 0.025},
}

_RANGES: dict[str, tuple[float, float]] = {
    "dim": (1, MAX_DIM),
    "window": (1, 1000),
    "min_count": (1, 2**63 - 1),
    "max_vocab": (2, 2**31 - 1),
    "seed": (0, 2**64 - 1),
    "senses": (1, 10),
    "epochs": (1, 1_000_000),
    "lr": (1e-30, 1e38),
    "neg": (1, 1000),
    "noise_power": (-2, 2),
    "sample": (0, 1),
    "minn": (1, 32),
    "maxn": (1, 32),
    "buckets": (1, 2**30),
    "x_max": (1e-30, 1e38),
    "alpha": (0, 4),
    "cap": (1e-3, 1e38),
    "singular_power": (0, 1),
    "smoothing": (0, 1),
    "shift": (1e-3, 1e6),
}


def resolve(
    given: dict[str, Any], tokens: int | None = None, *, alphabetic: bool = False
) -> Settings:
    """Check the options that were given, and fill in the rest to suit a corpus of `tokens`.

    None means not given.
    """
    given = {name: _checked(name, value) for name, value in given.items() if value is not None}
    defaults = options_of(given)
    if tokens and "sample" in defaults:
        # A small corpus can spare no tokens, and needs more passes for as many updates.
        defaults["sample"] = min(max(defaults["sample"], float(f"{200 / tokens:.0e}")), 1.0)
        defaults["epochs"] = max(defaults["epochs"], min(round((2e9 / tokens) ** 0.5), 25))
    if alphabetic and given.get("subwords") == "char" and not given.keys() & {"minn", "maxn"}:
        defaults |= {"minn": 3, "maxn": 6}  # One syllable has a meaning, and one letter has none.
    if given.get("combine") == "sum" and "combine" in defaults:
        # A sum moves once for each of its words, so a wide window would overshoot.
        defaults["lr"] *= min(Settings.window / given.get("window", Settings.window), 1)
    chosen = defaults | given
    for name in given.keys() - defaults.keys():
        kinds = [kind for kind in ("model", "loss", "subwords", "weighting") if kind in defaults]
        method = " ".join(f"{flag(kind)} {chosen[kind]}" for kind in kinds)
        raise UsageError(f"{flag(name)} has no use with {method}; leave it out")
    settings = Settings(**chosen)
    if settings.minn > settings.maxn:
        raise UsageError(f"--minn {settings.minn} is above --maxn {settings.maxn}")
    return settings


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def default_text(name: str) -> str:
    """An option's default for help: the usual one, then each that a choice brings instead."""
    usual = options_of({}).get(name)
    found = {choice: got[name] for (_, choice), got in _DEFAULTS.items() if got.get(name)}
    usual = usual or next(iter(found.values()), "")
    return "; ".join([str(usual), *(f"{k} {v}" for k, v in found.items() if v != usual)])


def options_of(given: dict[str, Any]) -> dict[str, Any]:
    """The options that the choices in `given` bring, with their defaults."""
    defaults = {name: getattr(Settings, name) for name in _EVERY_METHOD}
    for (name, choice), brought in _DEFAULTS.items():
        if name in defaults and given.get(name, defaults[name]) == choice:
            defaults |= brought
    return defaults


def _checked(name: str, value: Any) -> Any:
    kind = _TYPES.get(name)
    if kind is None:
        raise UsageError(f"there is no option {name!r}")
    if name == "dim" and MAX_DIM < value < math.inf:
        raise UsageError(
            f"--dim {value} needs about {format_size(int(8000 * value))} of memory for each "
            f"thousand words; the limit is {MAX_DIM:,}"
        )
    if name in _RANGES:
        low, high = _RANGES[name]
        whole = int in (kind, *get_args(kind))
        if not low <= value <= high or (whole and value != math.floor(value)):
            number = "a whole number" if whole else "a number"
            raise UsageError(f"{flag(name)} is {value}; it must be {number} from {low} to {high}")
        return int(value) if whole else float(value)
    if isinstance(getattr(Settings, name), str) and value not in get_args(kind):
        raise UsageError(f"{flag(name)} is {value!r}; choose from {', '.join(get_args(kind))}")
    return value


_TYPES = get_type_hints(Settings)
