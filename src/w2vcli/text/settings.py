"""The options that choose a pipeline."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from w2vcli.errors import UsageError
from w2vcli.files import StrPath
from w2vcli.options import option
from w2vcli.text.pipeline import ANALYSERS, Pipeline, TokenizerName
from w2vcli.text.tags import parse_prefixes
from w2vcli.text.word_lists import read_drop_words, read_user_words

PhraseScore: TypeAlias = Literal["npmi", "word2phrase"]

_TOKENS, _PHRASES = "Tokens", "Phrases"
_THRESHOLDS = {"npmi": 0.5, "word2phrase": 100.0}


class PhraseRule(NamedTuple):
    score: PhraseScore
    threshold: float
    min_count: int


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    # fmt: off
    tokenizer: TokenizerName | None = option(
        None, "Split at white space; take words without punctuation; or analyse Korean.", _TOKENS,
        shown="none")
    user_words: StrPath | None = option(
        None, "Words that the analyser keeps whole, one a line, perhaps with a tag.", _TOKENS,
        metavar="FILE")
    keep_pos: str | None = option(
        None, "Keep only these parts of speech, such as NN,VV,VA or content.", _TOKENS,
        metavar="TAGS")
    drop_words: StrPath | None = option(
        None, "Words to leave out, one a line.", _TOKENS, metavar="FILE")
    pos: bool = option(False, "Tag each morpheme with its part of speech: 학교/NNG.", _TOKENS)
    phrases: bool = option(False, "Join words that belong together: new_york.", _PHRASES)
    phrase_score: PhraseScore | None = option(
        None, "Normalised mutual information, or the score of Google's word2phrase.", _PHRASES,
        shown="npmi")
    phrase_threshold: float | None = option(
        None, "Join pairs that score above this.", _PHRASES,
        shown="0.5 for npmi, 100 for word2phrase")
    phrase_min_count: int | None = option(
        None, "Never join rarer pairs.", _PHRASES, shown="5", range=(1, math.inf))
    # fmt: on

    @property
    def word_lists(self) -> list[StrPath]:
        """The files that these settings read."""
        return [path for path in (self.user_words, self.drop_words) if path is not None]

    def phrase_rule(self) -> PhraseRule | None:
        if not self.phrases:
            if (self.phrase_score, self.phrase_threshold, self.phrase_min_count) != (None,) * 3:
                raise UsageError("the --phrase options have no use without --phrases; add it")
            return None
        score = self.phrase_score or "npmi"
        threshold = _THRESHOLDS[score] if self.phrase_threshold is None else self.phrase_threshold
        low, high = (-1, 1) if score == "npmi" else (0, math.inf)
        if not low <= threshold < high:
            raise UsageError(
                f"--phrase-threshold is {threshold}; {score} scores lie between {low} and {high}"
            )
        return PhraseRule(score, threshold, self.phrase_min_count or 5)

    def pipeline(self, default: TokenizerName, lowercase: bool) -> Pipeline:
        """Every step but the phrases, which are still to be found. Reads the word lists."""
        name = self.tokenizer or default
        user_words, keep_pos, drop_words = self.user_words, self.keep_pos, self.drop_words
        analyses = name in ANALYSERS
        if not analyses and (self.pos or user_words is not None or keep_pos is not None):
            flag = "--pos" if self.pos else "--keep-pos" if user_words is None else "--user-words"
            raise UsageError(f"{flag} needs an analyser; add --tokenizer mecab or --tokenizer kiwi")
        return Pipeline(
            tokenizer=name,
            lowercase=lowercase,
            user_words={} if user_words is None else read_user_words(user_words, lowercase),
            keep_pos=() if keep_pos is None else parse_prefixes(keep_pos, name),
            drop_words=()
            if drop_words is None
            else read_drop_words(drop_words, lowercase, analyses),
            pos=self.pos,
        )
