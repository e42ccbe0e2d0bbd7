"""The best model that fits in a given size."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.export.pruning import prune_ngrams
from w2vcli.export.quantizing import quantize
from w2vcli.formats.w2v import file_size
from w2vcli.model import Model, require_model
from w2vcli.model.quantized import row_bytes
from w2vcli.model.selection import select_rows
from w2vcli.model.transforms import transformed
from w2vcli.resources import format_size, parse_size
from w2vcli.vocab import Vocab

# Bits a number for words and for n-grams, best first. A word has many n-grams, whose errors
# average out. Below the last step, pruning loses less than coarser codes would.
_PRECISIONS = [(32, 32), (8, 8), (8, 4), (4, 4), (4, 2)]
_NGRAM_SHARE = 0.4
"""Of a file that cannot hold everything."""
_SCALE_BYTES = 4

_log = logging.getLogger(__name__)


def shrink(model: Model, max_size: int | str) -> Model:
    """A model whose `.w2v` file is no larger than `max_size`, which is bytes or like `"10M"`.

    It gives up the trained matrices first, then precision, and then rare words and n-grams.
    """
    require_model(model)
    max_size = parse_size(max_size) if isinstance(max_size, str) else max_size
    if (size := file_size(model)) <= max_size:
        _log.info(f"kept everything, in {format_size(size)}")
        return model
    model = transformed(model)
    one_word = _with_senses(model, _by_frequency(model)[:1])
    least = file_size(_cut(one_word, np.arange(1), 1, *_PRECISIONS[-1]))
    if least > max_size:
        raise W2VError(f"--max-size {max_size:,} holds no word; the least is {least:,} bytes")
    # The header and the checksums grow a little with the rest, so the result is measured.
    margin = 128 + max_size // 10_000
    room = max_size - least - margin
    while (size := file_size(small := _fit(model, room))) > max_size:
        room -= size - max_size + margin
    _log.info(f"kept {_describe(model, small)}, in {format_size(size)}")
    return small


def _fit(model: Model, room: int) -> Model:
    words, buckets = _by_frequency(model), len(model.ngrams.rows) if model.ngrams else 0
    senses = np.bincount(model.senses().words, minlength=len(model))[words]
    entries = _entry_bytes(model.vocab)[words]
    for word_bits, ngram_bits in _PRECISIONS:
        word_bytes, bucket_bytes = (
            row_bytes(model.dim, bits) + _SCALE_BYTES for bits in (word_bits, ngram_bits)
        )
        totals = np.cumsum((word_bytes + entries) * (1 + senses))
        if totals[-1] + buckets * bucket_bytes <= room:
            break
    else:
        # What either part does not need goes to the other.
        for_ngrams = min(max(_NGRAM_SHARE * room, room - totals[-1]), buckets * bucket_bytes)
        words = words[: max(1, totals.searchsorted(room - for_ngrams, "right"))]
        buckets = min(buckets, max(1, int(for_ngrams // bucket_bytes)))
    return _cut(model, words, buckets, word_bits, ngram_bits)


def _entry_bytes(vocab: Vocab) -> NDArray[np.int64]:
    """Each word's spelling, offset and count. The file holds these integers as narrow as it can."""
    offsets, counts = vocab.packed.offsets, vocab.counts
    arrays = [offsets] if counts is None else [offsets, counts]
    return np.diff(offsets) + sum(np.min_scalar_type(array.max()).itemsize for array in arrays)


def _by_frequency(model: Model) -> NDArray[np.intp]:
    """The plain words' rows. After `--init` or `--words`, the first are not the commonest."""
    counts, words = model.vocab.counts, model.plain_words
    return np.arange(words) if counts is None else np.argsort(-counts[:words], kind="stable")


def _with_senses(model: Model, words: NDArray[np.intp]) -> Model:
    senses = np.arange(model.plain_words, len(model))
    return select_rows(model, np.concatenate([np.sort(words), senses]))


def _cut(
    model: Model, words: NDArray[np.intp], buckets: int, word_bits: int, ngram_bits: int
) -> Model:
    if word_bits == 32:
        return model
    small, ngrams = _with_senses(model, words), model.ngrams
    if ngrams and buckets < len(ngrams.rows):
        ngrams = prune_ngrams(model, words, buckets)
    if ngrams:
        ngrams = replace(ngrams, rows=quantize(ngrams.rows, ngram_bits).as_floats())
    return replace(small, vectors=quantize(small.vectors, word_bits).as_floats(), ngrams=ngrams)


def _describe(model: Model, small: Model) -> str:
    parts = [("words", model.vectors, small.vectors)]
    if model.ngrams and small.ngrams:
        parts.append(("n-gram buckets", model.ngrams.rows, small.ngrams.rows))
    return " and ".join(
        f"{len(kept):,} of {len(whole):,} {name} at {getattr(kept, 'bits', 32)} bits a number"
        for name, whole, kept in parts
    )
