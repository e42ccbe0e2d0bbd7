"""Words as people type them, and the tokens of a model that they stand for."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from w2vcli.model.matrices import Floats
from w2vcli.model.search.expressions import split_words
from w2vcli.text.pipeline import ANALYSERS, Pipeline
from w2vcli.text.tags import GRAMMAR, all_tags

if TYPE_CHECKING:
    from w2vcli.model.model import Model
    from w2vcli.text.tokenizer import Tokenizer

How: TypeAlias = Literal["row", "words", "analysis", "phrase", "subwords", "untrained", "unknown"]

_READINGS_KEPT = 1 << 14


class Reading(NamedTuple):
    how: How
    """The last step that it took. `words` is a text whose words each have a row."""
    tokens: tuple[str, ...]
    rows: tuple[int | None, ...]
    """None for a token that is outside the vocabulary."""

    @property
    def row(self) -> int | None:
        """The row, if it stands for just one."""
        return self.rows[0] if len(self.rows) == 1 else None


class Reader:
    """A word that has a row is itself. Another stands for its content morphemes or its phrase.

    Only then come subwords. A text stands for the tokens of its words, and has their mean vector.
    """

    def __init__(self, model: "Model") -> None:
        self._model = model
        self.read = lru_cache(_READINGS_KEPT)(self._read)

    def __reduce__(self) -> tuple[type["Reader"], tuple["Model"]]:
        """A model may be sent to another process, and an analyser cannot."""
        return Reader, (self._model,)

    def tokenize(self, text: str) -> list[str]:
        return self._whole.tokenize(text)

    def vectors(self, texts: Sequence[str]) -> tuple[Floats, list[bool]]:
        """A row for each text, and whether all of its tokens have a vector."""
        readings = list(map(self.read, texts))
        unseen = [
            token
            for _, tokens, rows in readings
            for token, row in zip(tokens, rows, strict=True)
            if row is None
        ]
        composed = iter(self._model.compose(unseen))
        vectors = np.zeros((len(texts), self._model.dim), np.float32)
        known = [True] * len(texts)
        for at, reading in enumerate(readings):
            for row in reading.rows:
                vector = next(composed) if row is None else self._model.vectors[row]
                known[at] &= row is not None or bool(vector.any())
                vectors[at] += vector / len(reading.rows)
        return vectors, known

    def is_key(self, words: str) -> bool:
        """Whether several words are one row, as `new york` may be."""
        reading = self.read(words)
        return reading.how in ("row", "phrase") and reading.row is not None

    def is_one_term(self, words: str) -> bool:
        """Whether several words of an expression are read together, instead of added up."""
        return not self._pipeline.only_splits or self.is_key(words)

    def unknown_word(self, text: str) -> str:
        """The word that leaves `text` without a vector."""
        words = self._words(text)
        spoken = [word for word in words if self._tokens(word)[0]]
        _, known = self.vectors(spoken)
        return spoken[known.index(False)] if words[1:] and not all(known) else text

    def _read(self, text: str) -> Reading:
        find = self._model.find
        if (row := find(text)) is not None:
            return Reading("row", (self._model.vocab.word(row),), (row,))
        words = self._words(text)
        if words[1:] and (row := find("_".join(words))) is not None:
            return Reading("phrase", (self._model.vocab.word(row),), (row,))
        parts = list(map(self._tokens, words))
        pieces = [token for tokens, _ in parts for token in tokens]
        grammar = {token for _, tokens in parts for token in tokens}
        joined = self._with_phrases(pieces)
        content = [token for token in joined if not grammar.issuperset(token.split("_"))]
        tokens = content or joined or words or [text]  # A particle or a drop word may stand alone.
        rows = tuple(map(find, tokens))
        how: How = "words" if all(word in self._model for word in words) else "analysis"
        if None in rows:
            how = "subwords" if self._model.has_subwords else "unknown"
        elif not set(pieces).issuperset(tokens):
            how = "phrase"
        return Reading(how, tuple(tokens), rows)

    def _words(self, text: str) -> list[str]:
        """Among words, a dash or a run of dots is no word."""
        words = split_words(text, self._model.__contains__)
        return [word for word in words if any(map(str.isalnum, word))] or words

    def _tokens(self, word: str) -> tuple[list[str], list[str]]:
        """The tokens of one word, and those of them that are only grammar."""
        if word in self._model or self._pipeline.only_splits:
            return [self._key(word)], []
        tagged = self._whole.tag(word)
        content = [(token, tag) for token, tag in tagged if not tag.startswith(GRAMMAR)]
        if self._is_cut_up(content):  # Subwords need it whole.
            *first, last = (token for token, _ in content)
            return ["".join(map(self._form, first)) + last], []
        grammar = [self._key(token) for token, _ in set(tagged) - set(content)]
        return [self._key(token) for token, _ in tagged], grammar

    def _is_cut_up(self, content: list[tuple[str, str]]) -> bool:
        """Whether the analyser lacks the word, as when it makes 컴 + 퓨 + 타 of a typo."""
        if len(content) < 2 or self._pipeline.tokenizer not in ANALYSERS:
            return False
        tokens = self._with_phrases([self._key(token) for token, _ in content])
        if not all(token in self._model for token in tokens):
            return True
        syllables = (len(self._form(t)) == 1 and tag.startswith(("NN", "UN")) for t, tag in content)
        return self._model.has_subwords and len(tokens) > 1 and all(syllables)

    def _form(self, token: str) -> str:
        return token.rpartition("/")[0] if self._pipeline.pos else token

    def _key(self, token: str) -> str:
        """As the vocabulary spells it. A word on its own may be mistagged, so any tag will do."""
        row = self._model.find(token)
        if row is None and self._pipeline.pos:
            rows = (self._model.find(f"{self._form(token)}/{tag}") for tag in all_tags())
            row = min((row for row in rows if row is not None), default=None)
        return token if row is None else self._model.vocab.word(row)

    def _with_phrases(self, tokens: list[str]) -> list[str]:
        """A phrase that was too rare to get a row stays apart."""
        if not (self._pipeline.phrases or self._pipeline.then):
            return tokens
        return [
            part
            for token in self._later_steps.tokenize(" ".join(tokens))
            for part in ([token] if token in self._model or token in tokens else token.split("_"))
        ]

    @property
    def _pipeline(self) -> Pipeline:
        return self._model.pipeline

    @cached_property
    def _whole(self) -> "Tokenizer":
        return _tokenizer(self._pipeline)

    @cached_property
    def _later_steps(self) -> "Tokenizer":
        return _tokenizer(Pipeline(phrases=self._pipeline.phrases, then=self._pipeline.then))


def _tokenizer(pipeline: Pipeline) -> "Tokenizer":
    from w2vcli.text.tokenizer import shared_tokenizer  # Most queries need none.

    return shared_tokenizer(pipeline)
