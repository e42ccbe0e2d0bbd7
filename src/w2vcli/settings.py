"""What a model is trained with. Each option's default is the last of these that has one:

its declaration, the method's choices, the corpus's size and script, and the preset.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from w2vcli.errors import UsageError
from w2vcli.files import StrPath
from w2vcli.options import Given, declared, flag, option
from w2vcli.resources import format_size
from w2vcli.text.scripts import Script

Preset: TypeAlias = Literal["fast", "best", "classic"]
Method: TypeAlias = Literal["skipgram", "cbow", "positional", "glove", "svd"]
Loss: TypeAlias = Literal["negative", "hierarchical", "softmax"]
Combine: TypeAlias = Literal["mean", "sum"]
Subwords: TypeAlias = Literal["none", "char", "jamo"]
Matrix: TypeAlias = Literal["input", "demeaned", "trimmed", "blended", "output", "sum", "centered"]
Weighting: TypeAlias = Literal["raw", "log", "ppmi"]
Distance: TypeAlias = Literal["flat", "linear", "harmonic"]

MAX_DIM = 100_000
PREDICTION_METHODS = ("skipgram", "cbow", "positional")
MAX_POSITIONAL_WINDOW = 31

# Headings in --help.
_MODEL, WORDS, _PREDICTION, _COUNTING = "Model", "Vocabulary", "Skip-gram and CBOW", "GloVe and SVD"

# The choices that an option has a use with.
_PREDICTS = ("model", *PREDICTION_METHODS)
_HAS_EPOCHS = (*_PREDICTS, "glove")
_GLOVE, _SVD, _PPMI = ("model", "glove"), ("model", "svd"), ("weighting", "ppmi")
_NEGATIVE, _NGRAMS = ("loss", "negative"), ("subwords", "char", "jamo")


def _affordable(dim: int) -> int:
    if dim > MAX_DIM:
        raise UsageError(
            f"--dim {dim} needs about {format_size(8000 * dim)} of memory for each "
            f"thousand words; the limit is {MAX_DIM:,}"
        )
    return dim


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Settings:
    """Made by `resolve`."""

    preset: Preset = option(
        "fast", "A set of defaults; best is slower, and classic is gensim's skip-gram.", _MODEL)
    model: Method = option(
        "skipgram", "The method; positional is CBOW that knows word order.", _MODEL)
    dim: int = option(100, "Numbers in a vector.", _MODEL, range=(1, MAX_DIM), parse=_affordable)
    window: int = option(5, "The most context words on each side.", _MODEL, range=(1, 1000))
    epochs: int = option(
        5, "Passes over the corpus. A small one gets more by default.", _MODEL,
        range=(1, 1_000_000), only_with=_HAS_EPOCHS)
    lr: float = option(
        0.025, "The first learning rate. Under 10 epochs, skip-gram's default is higher.", _MODEL,
        range=(1e-30, 1e38), only_with=_HAS_EPOCHS)
    matrix: Matrix = option(
        "demeaned", "Which vectors to give: the input; less its mean (demeaned), or its main "
        "directions too (trimmed); blended with the output; the output; the sum of both; or that "
        "less its mean (centered).", _MODEL)
    senses: int = option(1, "Split frequent words into up to N senses.", _MODEL, range=(1, 10))
    seed: int = option(
        1, "With --repeatable or one thread, the same seed gives the same bytes.", _MODEL,
        range=(0, 2**64 - 1))

    min_count: int = option(5, "Drop rarer words.", WORDS, range=(1, 2**63 - 1))
    max_vocab: int | None = option(
        None, "Keep the N most frequent words.", WORDS, range=(2, 2**31 - 1))

    loss: Loss = option(
        "negative", "Negative sampling, or hierarchical or full softmax.", _PREDICTION,
        only_with=_PREDICTS)
    neg: int = option(
        5, "Noise words a prediction.", _PREDICTION, range=(1, 1000), only_with=_NEGATIVE)
    noise_power: float = option(
        0.75, "Noise words are drawn by count to this power.", _PREDICTION,
        range=(-2, 2), only_with=_NEGATIVE)
    sample: float = option(
        3e-4, "Thin out words above this frequency; 0 keeps all. Higher on a small corpus.",
        _PREDICTION, range=(0, 1), only_with=_PREDICTS)
    combine: Combine = option(
        "mean", "How CBOW joins the context words.", _PREDICTION, only_with=("model", "cbow"))
    unordered: bool = option(
        False, "A line is a set, such as a basket: its order means nothing.", _PREDICTION,
        only_with=("model", "skipgram", "cbow"))
    subwords: Subwords = option(
        "none", "Build words from n-grams; jamo suits Korean.", _PREDICTION, only_with=_PREDICTS)
    minn: int = option(
        1, "The fewest characters in an n-gram; for letters, 4.", _PREDICTION,
        range=(1, 32), only_with=_NGRAMS)
    maxn: int = option(
        4, "The most characters in an n-gram; for letters, 5.", _PREDICTION,
        range=(1, 32), only_with=_NGRAMS)
    buckets: int | None = option(
        None, "Rows that n-grams share.", _PREDICTION, shown="three a word",
        range=(1, 2**30), only_with=_NGRAMS)
    whole_words: int = option(
        0, "The first N words, the most frequent, take no n-grams.", _PREDICTION,
        shown="0; for Korean, a tenth up to 6,000", range=(0, 2**31 - 1), only_with=_NGRAMS)

    distance: Distance = option(
        "harmonic", "How a pair's weight falls with its distance.", _COUNTING,
        only_with=("model", "glove", "svd"))
    x_max: float = option(
        10.0, "GloVe: counts from here up have full weight.", _COUNTING,
        range=(1e-30, 1e38), only_with=_GLOVE)
    alpha: float = option(
        0.75, "GloVe: the power that weights lower counts.", _COUNTING,
        range=(0, 4), only_with=_GLOVE)
    weighting: Weighting = option("ppmi", "SVD: what the matrix holds.", _COUNTING, only_with=_SVD)
    cap: float | None = option(
        None, "SVD: the highest count.", _COUNTING, range=(1e-3, 1e38), only_with=_SVD)
    stop_words: StrPath | None = option(
        None, "SVD: words to leave out as contexts, one a line.", _COUNTING,
        metavar="FILE", only_with=_SVD)
    singular_power: float = option(
        0.25, "SVD: the power of the singular values.", _COUNTING, range=(0, 1), only_with=_SVD)
    smoothing: float = option(
        0.75, "PPMI: the power of the context counts.", _COUNTING, range=(0, 1), only_with=_PPMI)
    shift: float = option(
        1.0, "PPMI: subtract the logarithm of this.", _COUNTING, range=(1e-3, 1e6), only_with=_PPMI)
    # fmt: on

    def in_use(self) -> dict[str, Any]:
        """The options that the method takes, as a model stores them."""
        return {name: getattr(self, name) for name in options_of(vars(self))}


_SUBWORDS = {"sample": 1e-4}
_POSITIONAL = {"window": 7, "lr": 0.06, "neg": 10, "noise_power": 0.65, "sample": 1e-4}
_TOPICAL = {"window": 5, "lr": 0.04, "sample": 3e-4, "matrix": "centered"}
"""For plain skip-gram on ids or Korean, where nearness to the words around counts for more."""
_MOST_WHOLE_WORDS = 6000
_FEWEST_TOKENS_FOR_CBOW = 2_000_000
"""Skip-gram learns more from each token."""

# The defaults that a choice changes. Later lines win.
_BY_CHOICE: dict[tuple[str, str], dict[str, Any]] = {
    ("model", "skipgram"): {"window": 4, "sample": 2e-4},
    ("model", "cbow"): {"matrix": "blended"},
    ("model", "positional"): _POSITIONAL | {"matrix": "blended"},
    ("model", "glove"): {"window": 30, "epochs": 8, "lr": 0.4, "matrix": "sum"},
    ("model", "svd"): {"distance": "linear", "matrix": "input"},
    ("subwords", "char"): _SUBWORDS,
    ("subwords", "jamo"): _SUBWORDS,
    ("loss", "softmax"): {"neg": 0},
    ("combine", "mean"): {"lr": 0.075},
    ("combine", "sum"): {"lr": 0.025},
    ("loss", "hierarchical"): {"neg": 0, "lr": 0.025, "matrix": "demeaned"},
}


def _best(given: Given, tokens: int, script: Script) -> dict[str, Any]:
    if given.get("unordered") or script == "ids":  # Items have no grammar and no spelling.
        return {}
    subwords = {"subwords": "char"} if given.get("senses", 1) == 1 else {}
    if tokens < _FEWEST_TOKENS_FOR_CBOW:
        return subwords
    epochs = {"epochs": max(round(0.7 * _usual_epochs(tokens)), Settings.epochs)}
    if script == "letters":
        return {"model": "positional"} | subwords | epochs
    # Korean's word order is free, and a bag of words scores better there.
    return {"model": "cbow", "neg": 10, "noise_power": 0.65} | subwords | epochs


def _classic(given: Given, tokens: int, script: Script) -> dict[str, Any]:
    gensim = {"model": "skipgram", "window": 5, "epochs": 5, "lr": 0.025, "sample": 1e-3}
    return gensim | {"neg": 5, "noise_power": 0.75, "matrix": "input"}


# A preset's value for an option that the chosen method cannot use is passed over.
_PRESETS: dict[Preset, Callable[[Given, int, Script], dict[str, Any]]] = {
    "fast": lambda given, tokens, script: {},
    "best": _best,
    "classic": _classic,
}


def resolve(
    given: Given, tokens: int = 10**9, words: int = 0, *, script: Script = "syllables"
) -> Settings:
    """Fill in the settings that were not given, to suit a corpus of this size and script."""
    preset = _PRESETS[given.get("preset", Settings.preset)](given, tokens, script)
    asked = preset | given
    usable = options_of(asked)
    chosen = {name: asked.get(name, getattr(Settings, name)) for name in usable}
    _refuse_unusable(given, chosen)
    defaults: dict[str, Any] = {}
    for (name, choice), changed in _BY_CHOICE.items():
        if chosen.get(name) == choice:
            defaults |= changed
    method = chosen["model"], chosen.get("loss"), chosen.get("subwords")
    is_topical = script != "letters" and method == ("skipgram", "negative", "none")
    defaults |= _TOPICAL if is_topical else {}
    defaults |= _suited_to_corpus(chosen | defaults, asked, tokens, script)
    if "buckets" in usable:
        defaults["buckets"] = min(max(3 * words, 10_000), 2_000_000)
        # Short words share syllables by chance, and a frequent one has evidence of its own.
        defaults["whole_words"] = min(words // 10, _MOST_WHOLE_WORDS) * (script == "syllables")
    settings = Settings(**defaults | {name: asked[name] for name in usable if name in asked})
    if settings.minn > settings.maxn:
        raise UsageError(f"--minn {settings.minn} is above --maxn {settings.maxn}")
    if settings.model == "positional" and settings.window > MAX_POSITIONAL_WINDOW:
        raise UsageError(f"--model positional takes a --window up to {MAX_POSITIONAL_WINDOW}")
    return settings


def options_of(choices: dict[str, Any]) -> list[str]:
    """The options that have a use with these choices."""
    usable: list[str] = []
    for name, declaration in declared(Settings).items():
        if declaration.only_with:
            other, *wanted = declaration.only_with
            if other not in usable or choices.get(other, getattr(Settings, other)) not in wanted:
                continue
        usable.append(name)
    return usable


def default_texts() -> dict[str, str]:
    """For help: the usual default, then each that a choice brings instead."""
    texts: dict[str, str] = {}
    for (_, choice), changed in _BY_CHOICE.items():
        for name in filter(changed.get, changed):
            texts[name] = f"{texts.get(name, getattr(Settings, name))}; {choice} {changed[name]}"
    return texts


def _suited_to_corpus(
    usual: dict[str, Any], asked: Given, tokens: int, script: Script
) -> dict[str, Any]:
    suited: dict[str, Any] = {}
    if usual["model"] in PREDICTION_METHODS:
        # A small corpus can spare no tokens, and needs more passes for as many updates.
        suited["sample"] = min(max(usual["sample"], float(f"{200 / tokens:.0e}")), 1.0)
        is_plain = (usual["model"], usual["subwords"]) == ("skipgram", "none")
        suited["epochs"] = _usual_epochs(tokens, 3.3e9 if is_plain else 2e9)
    is_slow = usual.get("lr") == Settings.lr and usual.get("loss") != "hierarchical"
    if usual["model"] == "skipgram" and is_slow:
        # A row must come as far in fewer steps.
        hurry = max(10 / asked.get("epochs", suited["epochs"]), 1) ** (1 / 3)
        suited["lr"] = round(usual["lr"] * hurry, 3)
    has_lengths = asked.keys() & {"minn", "maxn"}
    if script != "syllables" and usual.get("subwords") == "char" and not has_lengths:
        suited |= {"minn": 4, "maxn": 5}  # One syllable has a meaning, and one letter has none.
    if script == "syllables" and usual.get("subwords", "none") != "none":
        suited["matrix"] = "blended"  # Output vectors know no spelling, and so offset it.
    if usual.get("combine") == "sum":
        # A sum moves once for each of its words, so a wide window would overshoot.
        suited["lr"] = usual["lr"] * min(Settings.window / usual["window"], 1)
    return suited


def _usual_epochs(tokens: int, enough: float = 2e9) -> int:
    """`enough` tokens would need one epoch. Plain skip-gram is cheap, and still gains from more."""
    return max(Settings.epochs, min(round((enough / tokens) ** 0.5), 25))


def _refuse_unusable(given: Given, chosen: dict[str, Any]) -> None:
    unusable = [flag(name) for name in given if name not in chosen]
    if chosen["preset"] != Settings.preset and chosen["model"] not in PREDICTION_METHODS:
        unusable.append(f"--preset {chosen['preset']}")
    if unusable:
        kinds = [kind for kind in ("model", "loss", "subwords", "weighting") if kind in chosen]
        method = " ".join(f"{flag(kind)} {chosen[kind]}" for kind in kinds)
        raise UsageError(f"{unusable[0]} has no use with {method}; leave it out")
