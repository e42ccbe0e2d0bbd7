"""A vector for each text: its tokens' vectors, added up."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.errors import UsageError
from w2vcli.model.matrices import Floats, padded_width, unit, zero_rows
from w2vcli.model.token_vectors import TokenVectors
from w2vcli.native.word_table import WordTable
from w2vcli.parallel import map_in_order
from w2vcli.resources import usable_cpus
from w2vcli.text.texts import each_text
from w2vcli.text.tokenizer import Tokenizer, shared_tokenizer

if TYPE_CHECKING:
    from w2vcli.model.model import Model, Weighting

_MOST_SPELLING_COLUMNS = 4096
_LONGEST_TOKEN = 1 << 16
# The cache starts afresh at this size. It grows in large steps, since unused pages cost nothing.
_CACHE_FLOATS, _GROWTH = 1 << 26, 4
_CALLS_OF_A_LOOP, _WARMED_FLOATS = 300, 1 << 23
_BATCH_CHARACTERS = 1 << 18
_BATCH_FLOATS = 1 << 20


class Embedder:
    """Safe to share among threads.

    A text's sum has a column after the vector's own, which counts its words that have a vector.
    """

    def __init__(self, model: "Model", weighting: "Weighting", spelling: int = 0) -> None:
        if weighting not in ("sif", "mean"):
            raise UsageError(f"the weighting is sif or mean, not {weighting!r}")
        if not 0 <= spelling <= _MOST_SPELLING_COLUMNS:
            raise UsageError(
                f"--spelling is {spelling}; give 0 to {_MOST_SPELLING_COLUMNS} columns"
            )
        if spelling and weighting == "mean":
            raise UsageError("--spelling has no use with --weighting mean")
        self.dim = model.dim + spelling
        self._model, self._weighting, self._small_calls = model, weighting, 0
        self._token_vectors = TokenVectors(model, weighting, spelling)
        self._width = padded_width(self.dim + 1)
        self.batch_texts = max(_BATCH_FLOATS // self._width, 1)
        """So many texts at a time take bounded memory, however short they are."""
        self._cache = _TokenCache(self._token_vectors, self.dim)

    def embed(self, texts: Iterable[str | None]) -> Floats:
        batches = list(self._batches(texts))
        if len(batches) == 1:
            return self._embed_few(batches[0])
        threads = min(usable_cpus(), len(batches)) or 1
        tokenize = Tokenizer(self._model.pipeline, threads).tokenize_batch

        def embed_batch(batch: list[str]) -> Floats:
            return self.finish(self.sums(tokenize(batch)))

        vectors, start = np.empty((sum(map(len, batches)), self.dim), np.float32), 0
        for rows in map_in_order(embed_batch, batches, threads):
            vectors[start : start + len(rows)] = rows
            start += len(rows)
        return vectors

    def sums(self, lines: bytes) -> Floats:
        """A row for each line of tokens that ends in LF. Sums of a text's parts can be added."""
        if self._cache.filled * self._width > _CACHE_FLOATS:
            self._cache = _TokenCache(self._token_vectors, self.dim)
        ids, table = self._cache.look_up(lines)
        sums = np.zeros((np.count_nonzero(ids < 0) + 1, self._width), np.float32)
        native.text_sums.sum_lines(ids, table, sums, sums[-1])
        return sums[:-1]

    def finish(self, sums: Floats) -> Floats:
        """The vectors that `sums` stand for: zeros where no word has a vector."""
        totals, known = sums[:, : self.dim], sums[:, self.dim]
        vectors = unit(totals) if self._weighting == "sif" else totals / known.clip(1)[:, None]
        if np.count_nonzero(known) < len(known):
            vectors[known == 0] = 0
        return vectors

    def count_zeros(self, sums: Floats) -> int:
        return len(sums) - int(np.count_nonzero(sums[:, self.dim]))

    def _embed_few(self, texts: list[str]) -> Floats:
        self._small_calls += 1
        if self._small_calls == _CALLS_OF_A_LOOP:
            # A few new words take as long to work out as a hundred, so the likely ones go at once.
            frequent = self._model.vocab.select(slice(_WARMED_FLOATS // self._width)).words
            self._cache.look_up(" ".join([*frequent, ""]).encode(errors="surrogateescape"))
        return self.finish(self.sums(self._tokenizer.tokenize_batch(texts)))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return shared_tokenizer(self._model.pipeline)

    def _batches(self, texts: Iterable[str | None]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in each_text(texts):
            batch.append(text)
            size += len(text)
            if size >= _BATCH_CHARACTERS or len(batch) == self.batch_texts:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


class _TokenCache:
    """A table with a row for each distinct token met, which is worked out only once."""

    def __init__(self, vectors: TokenVectors, dim: int) -> None:
        self._table = zero_rows(1, dim + 1)
        self.filled = 0
        self._vectors, self._dim = vectors, dim
        self._tokens = WordTable()
        self._scanning, self._filling = Lock(), Lock()

    def look_up(self, lines: bytes) -> tuple[NDArray[np.int32], Floats]:
        """The row of each token, with -1 for each line end, and a table that has those rows."""
        ids = np.empty(len(lines), np.int32)
        with self._scanning:
            count, _, _ = self._tokens.scan(lines, ids, _LONGEST_TOKEN, True)
            needed = len(self._tokens)
        if self.filled < needed:
            with self._filling:
                self._fill()
        return ids[:count], self._table

    def _fill(self) -> None:
        with self._scanning:
            tokens = self._tokens.words_from(self.filled)
        first, end, table = self.filled, self.filled + len(tokens), self._table
        if end > len(table):  # Other threads may still be reading the old one.
            table = zero_rows(_GROWTH * end, self._dim + 1)
            table[:first] = self._table[:first]
        table[first:end, : self._dim], table[first:end, self._dim] = self._vectors.of(tokens)
        self._table, self.filled = table, end
