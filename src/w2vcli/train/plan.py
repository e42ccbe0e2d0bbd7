"""A job's second step: settling all that depends on the corpus, before any of the work."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w2vcli import budget
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.methods.merge_rule import can_merge
from w2vcli.methods.network import network_memory
from w2vcli.methods.registry import method_of
from w2vcli.resources import format_size, require_memory
from w2vcli.settings import Settings, resolve
from w2vcli.text.scripts import script_of
from w2vcli.train import replicas, warm_start
from w2vcli.train.request import Request
from w2vcli.train.team import Team

_log = logging.getLogger(__name__)

_TOKENS_A_THREAD = 8000
"""The fewest in an epoch. With less, a thread would hardly repay its start."""
_TURNS_A_ROUND = 8
"""Ranks wait for the last chunk of each round, so theirs are cut as if for more threads."""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    words: int
    tokens: int
    threads: int
    """Of this process, while it fits the model."""
    replicas: int
    """How many copies of the model its threads train, or 0 if they share the model itself."""
    rounds: int
    chunk_size: int
    keeps_weights: bool
    """If no output holds them, the vectors are made in their place."""
    memory: int

    def __str__(self) -> str:
        parts = [_counted(self.words, "word"), _counted(self.tokens, "token")]
        if "epochs" in self.settings.in_use():
            parts.append(_counted(self.settings.epochs, "epoch"))
        parts += [_counted(self.threads, "thread"), f"about {format_size(self.memory)} of memory"]
        return f"training {self.settings.model} on {', '.join(parts)}"


def make_plan(request: Request, corpus: EncodedCorpus, team: Team, keeps_weights: bool) -> Plan:
    words, tokens = len(corpus.vocab), int(corpus.counts.sum())
    settings = _resolve(request, corpus)
    method, resumed = method_of(settings), request.resumed
    threads, rounds, chunk_size, copies = request.reading.threads, team.rounds(corpus), 0, 0
    if method.chunk_size:
        threads = min(threads, max(corpus.size // _TOKENS_A_THREAD, 1))
        turns = rounds * _TURNS_A_ROUND if team.size > 1 else 1
        chunk_size = method.chunk_size(corpus, settings, threads * turns)
    if request.job.repeatable and threads > 1 and can_merge(settings):
        copies = threads
        largest = method.chunk_size(corpus, settings, 1) if method.chunk_size else corpus.size
        chunk_size = replicas.even_chunk_size(corpus, copies, settings.epochs, largest)
    elif request.job.repeatable and "epochs" in settings.in_use():
        threads = 1  # GloVe and the full softmax have no rule for merging replicas.
    if resumed and team.size == 1:  # The run goes on as it began, whatever the threads are now.
        chunk_size, copies = resumed.chunk_size_for(corpus), resumed.replicas
        threads = min(threads, copies or 1) if request.job.repeatable else threads

    memory = method.memory(words, settings, 1 if copies else threads)
    if settings.buckets or (keeps_weights and settings.matrix not in ("input", "output")):
        memory += 4 * words * settings.dim  # The vectors are a matrix of their own.
    memory += budget.text_in_memory(request.reading.budget, corpus.size)
    what = f"a model of {words:,} words and {settings.dim:,} dimensions"
    remedy = "lower --dim or --max-vocab, or raise --min-count"
    if copies:
        memory += copies * network_memory(words, settings)
        memory += replicas.examples_memory(corpus, copies, settings.epochs)
        what += f", with a copy for each of {copies} threads,"
        remedy = "lower --threads, or leave out --repeatable"
    if team.size > 1:  # Each rank also keeps its share of the rows as they were last merged.
        memory += network_memory(words, settings) // team.size
    require_memory(memory, what, remedy)
    plan = Plan(settings, words, tokens, threads, copies, rounds, chunk_size, keeps_weights, memory)
    _log.info("%s", plan)
    return plan


def stored_settings(settings: Settings, request: Request, replicas: int = 0) -> dict[str, Any]:
    """What a model records: enough to train it again, and no folder's name."""
    stored = settings.in_use() | {"lowercase": request.reading.lowercase}
    if settings.stop_words:
        stored["stop_words"] = Path(settings.stop_words).name
    if request.parent:
        stored["init_weight"] = request.job.init_weight
    if request.job.repeatable:
        stored |= {"repeatable": True, "threads": replicas or 1}
    return stored


def _resolve(request: Request, corpus: EncodedCorpus) -> Settings:
    given = (request.resumed.defaults() if request.resumed else {}) | request.given
    tokens, words = int(corpus.counts.sum()), len(corpus.vocab)
    if request.parent:
        given = {"epochs": warm_start.usual_epochs(request.parent, given, tokens)} | given
    return resolve(given, tokens, words, script=script_of(corpus.vocab))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
