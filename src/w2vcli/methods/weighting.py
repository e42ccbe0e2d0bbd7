"""The matrix that SVD factors: counts, repaired and weighted."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli import budget
from w2vcli.corpus.cooccurrence import Band, check_paired, count_cooccurrences, distance_weights
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.spill import SpillStore, Stored
from w2vcli.corpus.stop_words import read_stop_words
from w2vcli.errors import W2VError
from w2vcli.parallel import run_all
from w2vcli.progress import Progress, silent
from w2vcli.settings import Settings


def weighted_bands(
    corpus: EncodedCorpus, settings: Settings, options: ReadOptions, progress: Progress = silent
) -> list[Stored]:
    """The matrix as stored `Band`s of positive float32 values."""
    bands = _repaired_counts(corpus, settings, options, progress)
    size = len(corpus.vocab)
    row_sums, column_sums = np.zeros(size), np.zeros(size)
    for stored in bands:
        band = Band(*stored())
        counts = band.counts.astype(np.float64)
        np.add.at(row_sums, band.spread(band.rows), counts)
        np.add.at(column_sums, band.columns, counts)
    if settings.stop_words is not None and not row_sums.any():
        raise W2VError(f"{settings.stop_words}: without these words, no word has a neighbour")
    check_paired(corpus, row_sums > 0)
    if settings.weighting == "raw":
        return bands

    values_of = (
        _log_counts if settings.weighting == "log" else _pmi(row_sums, column_sums, settings)
    )
    store = SpillStore(budget.for_pairs(options.budget, corpus.size).stored, options.tmp_dir)
    filled = np.zeros(size, bool)

    def weigh(index: int) -> None:
        band = Band(*bands[index]())
        values = values_of(band)
        band = band._replace(counts=values).select(values > 0)
        filled[band.rows] = np.diff(band.starts) > 0
        bands[index] = store.put(*band)  # In place, so that the counts are freed on the way.

    run_all(weigh, range(len(bands)), options.threads)
    if not filled.any():
        raise W2VError(
            f"no two words meet more than {settings.shift:g} times as often as by chance; "
            "lower --shift, or use --weighting log"
        )
    if emptied := np.count_nonzero((row_sums > 0) & ~filled):
        logging.getLogger(__name__).warning(
            f"{emptied:,} of {size:,} words get zero vectors, as they meet no word more than "
            f"{settings.shift:g} times as often as by chance; lower --shift to keep them"
        )
    return bands


def _repaired_counts(
    corpus: EncodedCorpus, settings: Settings, options: ReadOptions, progress: Progress
) -> list[Stored]:
    wanted = np.ones(len(corpus.vocab), bool)
    if settings.stop_words is not None:
        wanted[read_stop_words(settings.stop_words, corpus.vocab, options)] = False
    store = SpillStore(budget.for_pairs(options.budget, corpus.size).stored, options.tmp_dir)

    def repair(band: Band) -> Stored:
        if settings.stop_words is not None:
            band = band.select(wanted[band.columns])
        counts = band.counts if settings.cap is None else np.minimum(band.counts, settings.cap)
        return store.put(*band._replace(counts=counts.astype(np.float32)))

    weights = distance_weights(settings.window, settings.distance)
    return list(count_cooccurrences(corpus, weights, options, repair, progress))


def _log_counts(band: Band) -> NDArray[Any]:
    return np.asarray(np.log1p(band.counts))


def _pmi(
    row_sums: NDArray[np.float64], column_sums: NDArray[np.float64], settings: Settings
) -> Callable[[Band], NDArray[Any]]:
    """log(P(context | word) / P(context) / shift), with P(context) smoothed."""
    smoothed = column_sums**settings.smoothing * (column_sums > 0)
    with np.errstate(divide="ignore"):  # An empty row or column has no entry to use these.
        rows = np.log(row_sums).astype(np.float32)
        columns = np.log(smoothed / smoothed.sum() * settings.shift).astype(np.float32)
    return lambda band: np.log(band.counts) - band.spread(rows[band.rows]) - columns[band.columns]
