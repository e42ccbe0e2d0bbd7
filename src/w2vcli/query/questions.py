"""Queries as people type them, answered in batches. One that fails does not stop the others."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.model import AnalogyMethod, Metric, Model, Neighbour
from w2vcli.model.search.expressions import Term
from w2vcli.model.search.spelling import UntrainedWordError
from w2vcli.query.notes import Note, log_notes, notes_on, some
from w2vcli.query.senses import Meaning, SenseChooser, neighbours_of
from w2vcli.text.pipeline import ANALYSERS
from w2vcli.text.tags import are_tagged

if TYPE_CHECKING:
    from w2vcli.query.directions import Splitter
    from w2vcli.query.documents import Documents
    from w2vcli.query.predict import Predictor
    from w2vcli.query.suggestions import Suggester

Prepared = TypeVar("Prepared")

_QUOTED_CHARACTERS = 60
_LONGEST_KOREAN_WORD = 6

_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    rows: Sequence[tuple[Any, ...]]
    title: str | None = None
    notes: Sequence[Note] = ()
    """Of the query's words that are not rows themselves."""


@dataclass
class QueryRunner:
    """Each public method takes a batch of queries and gives the answers of those that have one."""

    model: Model
    on_error: Callable[[W2VError], None]
    k: int = 10
    metric: Metric = "cosine"
    method: AnalogyMethod = "add"
    limit: int | None = None
    min_score: float | None = None

    def neighbours(self, queries: Sequence[str]) -> list[Answer]:
        """Rows of query, word and score."""
        parsed = list(self._prepare(queries, self._terms))
        found = self.model.neighbours_batch(
            [terms for _, terms in parsed],
            self.k,
            metric=self.metric,
            method=self.method,
            limit=self.limit,
        )
        return self._ranked_terms(parsed, found)

    def suggestions(self, suggester: "Suggester", queries: Sequence[str]) -> list[Answer]:
        """Rows of query, item and score."""
        parsed = list(self._prepare(queries, self._items))
        found = suggester.suggest_batch([terms for _, terms in parsed], self.k, limit=self.limit)
        return self._ranked_terms(parsed, found)

    def pairs(self, queries: Sequence[str]) -> list[Answer]:
        """Rows of two words and their similarity. Each side may be an expression or a text."""
        answers = []
        for _, (a, b) in self._prepare(queries, self._sides):
            row = a[0], b[0], self.model.similarity(a[1], b[1], metric=self.metric)
            answers.append((Answer([row]), [term.word for term in a[1] + b[1]]))
        return self._noted(answers)

    def odd_ones_out(self, queries: Sequence[str]) -> list[Answer]:
        """Rows of query, the word that fits least, and its cosine to the mean of all."""
        return self._noted(
            (Answer([(query.replace("\t", " "), *self.model.odd_one_out(words))]), words)
            for query, words in self._prepare(queries, self._three_or_more)
        )

    def vectors(self, queries: Sequence[str]) -> list[Answer]:
        """Rows of query and the mean vector of its known tokens. No query is left without one."""
        model = self.model
        typed = list(map(self._typed_words, queries))
        texts = ["" if words else query for query, words in zip(queries, typed, strict=True)]
        means = np.zeros((len(queries), model.dim), np.float32)
        if any(texts):
            means = model.embed(texts, weighting="mean")
        vectors, known = model.reader.vectors([word for words in typed for word in words])
        owners = np.repeat(np.arange(len(queries)), list(map(len, typed)))[known]
        np.add.at(means, owners, vectors[known] / np.bincount(owners)[owners, None])
        for at in np.flatnonzero(~means.any(axis=1)).tolist():
            if (query := queries[at]).strip() and query not in model:
                self.on_error(
                    model.unknown(query) if typed[at] == [query] else _no_known_word(query)
                )
        return self._noted(
            (Answer([(query.replace("\t", " "), mean)]), words)
            for query, mean, words in zip(queries, means, typed, strict=True)
        )

    def matches(self, documents: "Documents", texts: Sequence[str]) -> list[Answer]:
        """Rows of text, the key of a document, and score."""
        answers = []
        for text, found in zip(texts, documents.search_batch(texts, self.k), strict=True):
            if found is None:
                self.on_error(_no_known_word(text))
            else:
                answers.append((_ranked(text.replace("\t", " "), found), ()))
        return self._noted(answers)

    def predictions(self, predictor: "Predictor", queries: Sequence[str]) -> list[Answer]:
        """Rows of query, context word and probability."""
        parsed = list(
            self._prepare(queries, lambda query: predictor.hidden(self._tokens_of(query)))
        )
        found = predictor.likeliest(np.array([hidden for _, hidden in parsed]), self.k, self.limit)
        return self._noted(
            (_ranked(query, words), self._tokens_of(query))
            for (query, _), words in zip(parsed, found, strict=True)
        )

    def senses_in(self, chooser: SenseChooser, sentence: str, words: Sequence[str]) -> list[Answer]:
        """Rows of the sense that `sentence` uses, a neighbour of that sense, and its score."""
        return self._meanings(words, lambda word: [chooser.choose(word, sentence)])

    def senses(self, splitter: "Splitter", words: Sequence[str]) -> list[Answer]:
        """Rows of each sense or direction of a word, a neighbour of it, and its score."""
        return self._meanings(words, splitter.split)

    def words_of(self, query: str) -> list[str]:
        """A key may hold spaces, so the whole query is tried first, and tabs outrank spaces."""
        if query in self.model:
            return [query]
        parts = [part.strip(" ") for part in query.split("\t")]
        words = [w for p in parts for w in ([p] if p in self.model else self.model.split(p))]
        return words or [query]

    def _meanings(self, words: Sequence[str], find: Callable[[str], list[Meaning]]) -> list[Answer]:
        answers = []
        for word, meanings in self._prepare(words, find):
            found = neighbours_of(
                self.model, word, meanings, self.k, metric=self.metric, limit=self.limit
            )
            for (name, _, share), near in zip(meanings, found, strict=True):
                answers.append((_ranked(name, near)._replace(title=f"{name}: {share:.0%}"), [word]))
        return self._noted(answers)

    def _typed_words(self, query: str) -> list[str]:
        """A word on its own and tokens with tags are read as in any question. A text gives none."""
        pipeline = self.model.pipeline
        if self.model.vocab.row(query) is not None:
            return [query]
        if pipeline.pos and are_tagged(words := query.split()):
            return words
        if pipeline.tokenizer in ANALYSERS:  # Korean sentences are often written without spaces.
            return [query] if len(query) <= _LONGEST_KOREAN_WORD and query.isalnum() else []
        return [query] if len(query.split(maxsplit=1)) == 1 else []

    def _tokens_of(self, query: str) -> list[str]:
        """A sentence gives the tokens that it would in the corpus, unless it is tagged already."""
        words = self.words_of(query)
        if len(words) == 1 or self.model.pipeline.only_splits or are_tagged(words):
            return words
        return self.model.tokenize(query) or words

    def _prepare(
        self, queries: Sequence[str], prepare: Callable[[str], Prepared]
    ) -> Iterator[tuple[str, Prepared]]:
        for query in queries:
            try:
                prepared = prepare(query)
            except* W2VError as failures:
                for error in failures.exceptions:
                    assert isinstance(error, W2VError), "groups are never nested"
                    self.on_error(error)
            else:
                yield query, prepared

    def _require(self, words: Sequence[str]) -> None:
        """Raise for all the unknown words at once, so that one try shows every slip."""
        model = self.model
        rows = {word: model.find(word) for word in words}
        unseen = [word for word, row in rows.items() if row is None]
        known = model.reader.vectors(unseen)[1] if unseen else []
        errors = [model.unknown(word) for word, ok in zip(unseen, known, strict=True) if not ok]
        if model.provenance:  # In other tools' files, zeros may be meant.
            zero = (w for w, row in rows.items() if row is not None and not model.is_trained(row))
            errors += map(UntrainedWordError, zero)
        if errors:
            raise ExceptionGroup("unknown words", errors)

    def _ranked_terms(
        self, parsed: list[tuple[str, list[Term]]], found: list[list[Neighbour]]
    ) -> list[Answer]:
        return self._noted(
            (_ranked(query, words), [term.word for term in terms])
            for (query, terms), words in zip(parsed, found, strict=True)
        )

    def _items(self, query: str) -> list[Term]:
        terms = self._terms(query)
        if any(term.sign < 0 for term in terms):
            raise W2VError(f"'{query}': suggestions are for an item, or for several joined by +")
        return terms

    def _terms(self, query: str) -> list[Term]:
        terms = self.model.parse(query)
        self._require([term.word for term in terms])
        return terms

    def _sides(self, query: str) -> list[tuple[str, list[Term]]]:
        sides = query.split("\t") if "\t" in query else self.model.split(query)
        sides = list(filter(None, (side.strip(" ") for side in sides)))
        if len(sides) != 2:
            raise W2VError(f"'{query}' is not a pair; give two words parted by a tab or a space")
        parsed = [(side, self.model.parse_text(side)) for side in sides]
        self._require([term.word for _, terms in parsed for term in terms])
        return parsed

    def _three_or_more(self, query: str) -> list[str]:
        if len(words := self.words_of(query)) < 3:
            raise W2VError(f"'{query}' has no odd one out; give three words or more")
        self._require(words)
        return words

    def _noted(self, answers: Iterable[tuple[Answer, Sequence[str]]]) -> list[Answer]:
        """Each answer comes with the words of its query. Weak rows are left out here."""
        model, noted = self.model, []
        rows: dict[str, int | None] = {}
        for answer, words in answers:
            kept = answer.rows
            if self.min_score is not None:
                kept = [row for row in kept if row[-1] >= self.min_score]
            noted.append(Answer(kept, answer.title, notes_on(model, words) if words else ()))
            for word in words:
                rows[word] = model.find(word)
        log_notes(note for answer in noted for note in answer.notes)
        if zero := [w for w, row in rows.items() if row is not None and not model.is_trained(row)]:
            _log.warning(f"the vector is all zeros, so it is near to nothing: {some(zero)}")
        return noted


def _ranked(query: str, words: list[Neighbour]) -> Answer:
    return Answer([(query, word, score) for word, score in words], query)


def _no_known_word(text: str) -> W2VError:
    shown = text[:_QUOTED_CHARACTERS] + "…" * (len(text) > _QUOTED_CHARACTERS)
    return W2VError(f"'{shown}' has no known word")
