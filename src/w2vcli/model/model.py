"""`Model`: words, their vectors, and the questions that can be put to them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError, W2VError
from w2vcli.model.mapped import CheckedMatrix, check_files, file_of
from w2vcli.model.matrices import Floats as Floats
from w2vcli.model.matrices import unit
from w2vcli.model.projection import Projection
from w2vcli.model.provenance import Provenance
from w2vcli.model.reading import Reader, Reading
from w2vcli.model.search.expressions import Term, parse_expression, parse_text, split_words
from w2vcli.model.search.operands import Neighbour as Neighbour
from w2vcli.model.search.queries import (
    AnalogyMethod,
    Metric,
    Query,
    Search,
    Word,
    similarity,
    spelling_of,
)
from w2vcli.model.search.spelling import Speller, UnknownWordError
from w2vcli.model.senses import Sense, SenseTable, count_plain_words, infer_senses
from w2vcli.model.subwords import NgramTable
from w2vcli.model.weights import Weights
from w2vcli.native.packed_words import VectorCopier
from w2vcli.parallel import row_blocks
from w2vcli.text.normal_form import normalise
from w2vcli.text.pipeline import ANALYSERS, Pipeline, TokenizerName
from w2vcli.text.tags import are_tagged
from w2vcli.vocab import Vocab

if TYPE_CHECKING:
    from w2vcli.model.embedding import Embedder

Weighting: TypeAlias = Literal["sif", "mean"]

_WORDS_SAMPLED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Word vectors: `model[word]` is a NumPy array, and iteration gives the words in row order."""

    vocab: Vocab
    vectors: CheckedMatrix = CheckedMatrix()
    """One row a word: what queries search and word-level files hold. May be a read-only map."""
    weights: Weights | None = None
    """Present in full models only."""
    _: KW_ONLY
    ngrams: NgramTable | None = None
    """Gives vectors to unseen words, through `projection`."""
    projection: Projection = field(default_factory=Projection)
    sense_table: SenseTable | None = None
    """None if the file does not tell, and the senses are to be found from the vectors."""
    pipeline: Pipeline = field(default_factory=Pipeline)
    """How text became the tokens that it was trained on."""
    provenance: Provenance | None = None
    checkpoint: dict[str, Any] | None = None
    """What a run needs to go on from this model, as JSON that only `train.checkpoint` reads."""
    _embedders: dict[tuple[str, int], "Embedder"] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<Model: {len(self):,} words, {self.dim} dimensions>"

    def __len__(self) -> int:
        return len(self.vocab)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __getstate__(self) -> dict[str, Any]:
        """Without the caches, which hold locks and open files."""
        return {part.name: vars(self)[part.name] for part in fields(self)} | {"_embedders": {}}

    def __contains__(self, word: object) -> bool:
        """Whether `word` has a row. A subword model gives vectors to other words as well."""
        if self.vocab.row(word) is not None:
            return True
        return isinstance(word, str) and self.find(word) is not None

    def __getitem__(self, words: Word | Iterable[Word]) -> Floats:
        """A copy of the vector of a word as `read` takes it, or a matrix for several words."""
        if (vector := self._copy_vector(words)) is not None:
            return vector
        if isinstance(words, str | bytes) or not isinstance(words, Iterable):
            return np.asarray(self[[spelling_of(words)]][0])
        spellings = list(words)
        rows = list(map(self.find, spellings))
        vectors = self.vectors[[row or 0 for row in rows]]
        if unseen := [at for at, row in enumerate(rows) if row is None]:
            vectors[unseen] = self._unseen([str(spellings[at]) for at in unseen])
        self.check_file()
        return vectors

    @property
    def words(self) -> list[str]:
        return self.vocab.words

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def has_subwords(self) -> bool:
        """Whether words outside the vocabulary get vectors too."""
        return self.ngrams is not None

    @property
    def settings(self) -> dict[str, Any]:
        """The options that it was trained with, if the file tells."""
        return dict(self.provenance.settings) if self.provenance else {}

    @cached_property
    def plain_words(self) -> int:
        """How many rows come before the senses: all of them, in most models."""
        if self.sense_table is None:
            return count_plain_words(self.vocab, self.vectors)
        return len(self) - len(self.sense_table.words)

    def senses(self) -> SenseTable:
        return self.sense_table or SenseTable.infer(self.vocab, self.vectors, self.plain_words)

    def senses_of(self, row: int) -> list[Sense]:
        if self.sense_table is None:
            return infer_senses(self.vocab, self.vectors, row)
        return self.sense_table.of(row, self.plain_words)

    def is_trained(self, row: int) -> bool:
        """In every format, a word that training never reached has a vector of zeros."""
        vector = self.vectors[row]
        return bool(vector[0] or vector.any())

    def trained(self) -> NDArray[np.bool_]:
        """`is_trained` of every row."""
        blocks = row_blocks(*self.vectors.shape)
        return np.concatenate([self.vectors[rows].any(axis=1) for rows in blocks])

    def candidates(self, limit: int | None = None) -> Floats:
        """The rows that may be answers. Senses are not, or `king#1` would be next to `king`."""
        return self.vectors[: self.plain_words][:limit]

    def check_file(self) -> None:
        """Call this after reading `vectors`: it raises if their file was overwritten meanwhile."""
        check_files(self, self.weights, self.ngrams)

    def find(self, word: Word) -> int | None:
        """The row of `word`, in any Unicode normal form, and in any case if training folded it."""
        if (row := self.vocab.row(word)) is not None:
            return row
        word = spelling_of(word)
        row = self.vocab.find(word)
        return self.vocab.find(word.lower()) if row is None and self.pipeline.folds_case else row

    def as_trained(self, word: str) -> str:
        """`word` as training would have read it."""
        return normalise(word, self.pipeline.folds_case)

    def read(self, word: str) -> Reading:
        """What a typed word stands for: its row, or else its morphemes or phrase, or subwords."""
        return self.reader.read(word)

    def row_of(self, word: str) -> int:
        """The one row that a typed word stands for, where nothing else will do."""
        reading = self.read(word)
        if None in reading.rows:
            raise self.unknown(word)
        if reading.row is None:
            raise W2VError(f"'{word}' is read as {' + '.join(reading.tokens)}; give one of them")
        return reading.row

    def tokenize(self, text: str) -> list[str]:
        """The tokens that this text would have given in the corpus."""
        if not isinstance(text, str):
            raise UsageError(f"tokenize takes one str, not {type(text).__name__}")
        return self.reader.tokenize(text)

    def with_tokenizer(self, name: TokenizerName | None) -> "Model":
        """For vectors that do not store how their corpus was split."""
        if name is None or name == self.pipeline.tokenizer:
            return self
        if self.pipeline.tokenizer != "none":
            raise UsageError(
                f"this model reads text with {self.pipeline.describe()}; leave out --tokenizer"
            )
        pos = name in ANALYSERS and are_tagged(self.vocab.select(slice(_WORDS_SAMPLED)).words)
        return replace(self, pipeline=replace(self.pipeline, tokenizer=name, pos=pos))

    @cached_property
    def reader(self) -> Reader:
        return Reader(self)

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.vocab)

    def unknown(self, word: str) -> UnknownWordError:
        """The error to raise for a word that has no vector."""
        return UnknownWordError(self.reader.unknown_word(word), self.speller)

    def compose(self, words: Sequence[str]) -> Floats:
        """Vectors made from subwords alone. A row is zero where the model cannot make one."""
        if self.ngrams is None:
            return np.zeros((len(words), self.dim), np.float32)
        means = self.ngrams.compose(list(map(self.as_trained, words)))
        vectors = np.where(means.any(axis=1, keepdims=True), self.projection.apply(means), 0)
        return unit(vectors) if self.projection.normalized else vectors

    def parse(self, expression: str) -> list[Term]:
        """The words of an expression, each with its sign."""
        return parse_expression(expression, self.__contains__, self.reader.is_one_term)

    def parse_text(self, text: str) -> list[Term]:
        """Like `parse`, but in a sentence a dash is no minus."""
        return parse_text(text, self.__contains__, self.reader.is_one_term, self.reader.is_key)

    def split(self, sentence: str) -> list[str]:
        return split_words(sentence, self.__contains__)

    def similarity(self, first: Query, second: Query, *, metric: Metric = "cosine") -> float:
        """The cosine, which is 0 beside a zero vector, or the dot product."""
        return similarity(self, first, second, metric)

    def odd_one_out(self, words: Sequence[Word]) -> Neighbour:
        """The word farthest from the mean direction of all, with its cosine to that mean."""
        if isinstance(words, str) or len(words) < 3:
            raise W2VError(f"an odd one out takes a list of three words or more, not {words!r}")
        vectors = unit(self[words])
        cosines = vectors @ unit(vectors.mean(axis=0))
        return Neighbour(str(words[int(cosines.argmin())]), float(cosines.min()))

    def neighbours(
        self,
        query: Query,
        k: int = 10,
        *,
        metric: Metric = "cosine",
        method: AnalogyMethod = "add",
        limit: int | None = None,
        min_score: float | None = None,
    ) -> list[Neighbour]:
        """The `k` nearest of the first `limit` words, exactly, less the query's own words."""
        return Search(self, k, metric, method, limit, min_score).one(query)

    def neighbours_batch(
        self,
        queries: Iterable[Query],
        k: int = 10,
        *,
        metric: Metric = "cosine",
        method: AnalogyMethod = "add",
        limit: int | None = None,
        min_score: float | None = None,
        strict: bool = False,
    ) -> list[list[Neighbour]]:
        """`neighbours` of each query, in order. Thousands share one pass over the matrix.

        A query with an unknown or untrained word gets an empty list and a logged warning, unless
        `strict`.
        """
        return Search(self, k, metric, method, limit, min_score).many(queries, strict)

    def embed(
        self, texts: str | Iterable[str | None], *, weighting: Weighting = "sif", spelling: int = 0
    ) -> Floats:
        """A row for each raw text, in order, or a vector for one. No known word gives zeros.

        `sif` gives unit vectors that are made for comparing texts, with `spelling` more columns
        for how their words are spelled. `mean` is the plain mean.
        """
        embed = self.embedder(weighting, spelling).embed
        return np.asarray(embed([texts])[0]) if isinstance(texts, str) else embed(texts)

    def embedder(self, weighting: Weighting, spelling: int = 0) -> "Embedder":
        if (weighting, spelling) not in self._embedders:
            from w2vcli.model.embedding import Embedder

            self._embedders[weighting, spelling] = Embedder(self, weighting, spelling)
        return self._embedders[weighting, spelling]

    @cached_property
    def _copy_vector(self) -> Callable[[object], Floats | None]:
        file = file_of(self.vectors)
        return VectorCopier(self.vocab.finder, self.vectors, file.changed if file else None).copy

    def _unseen(self, words: Sequence[str]) -> Floats:
        vectors, known = self.reader.vectors(words)
        if not all(known):
            raise self.unknown(words[known.index(False)])
        return vectors


def require_model(*given: object) -> None:
    """For calls that users make, where a path is an easy slip."""
    for value in given:
        if not isinstance(value, Model):
            raise UsageError(
                f"this takes a Model, not a {type(value).__name__}; open a file with w2vcli.load"
            )
