"""What raw text is tokenised with."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from w2vcli.errors import UsageError

Tokenizer: TypeAlias = Literal["words", "mecab", "kiwi"]
PhraseScore: TypeAlias = Literal["npmi", "word2phrase"]

_THRESHOLDS = {"npmi": 0.5, "word2phrase": 100.0}
_SMALLEST_SHARD = 1 << 10


class PhraseRule(NamedTuple):
    score: PhraseScore
    threshold: float
    min_count: int


@dataclass(frozen=True)
class TokenizeSettings:
    """None means not given."""

    tokenizer: Tokenizer = "words"
    pos: bool = False
    field: str | None = None
    shard_size: int | None = None
    phrases: bool = False
    phrase_score: PhraseScore | None = None
    phrase_threshold: float | None = None
    phrase_min_count: int | None = None

    def __post_init__(self) -> None:
        if self.pos and self.tokenizer == "words":
            raise UsageError("--pos needs an analyser; add --tokenizer mecab or --tokenizer kiwi")
        if self.shard_size is not None and self.shard_size < _SMALLEST_SHARD:
            raise UsageError(f"--shard-size is {self.shard_size} bytes; give a unit, as in 256M")
        given = self.phrase_score, self.phrase_threshold, self.phrase_min_count
        if not self.phrases and given != (None, None, None):
            raise UsageError("the --phrase options have no use without --phrases; add it")
        score, threshold, _ = self.phrase_rule
        low, high = (-1, 1) if score == "npmi" else (0, math.inf)
        if not low <= threshold < high:
            raise UsageError(
                f"--phrase-threshold is {threshold}; {score} scores lie between {low} and {high}"
            )

    @property
    def phrase_rule(self) -> PhraseRule:
        score = self.phrase_score or "npmi"
        threshold = _THRESHOLDS[score] if self.phrase_threshold is None else self.phrase_threshold
        return PhraseRule(score, threshold, self.phrase_min_count or 5)
