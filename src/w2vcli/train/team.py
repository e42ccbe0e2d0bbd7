"""The processes that run a job: this one alone, or the ranks of a cluster (`cluster/team.py`)."""

from typing import TYPE_CHECKING, Protocol, TypeVar

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.scan import Scan
from w2vcli.methods.learner import Learner
from w2vcli.train.hogwild import Hogwild
from w2vcli.train.schedule import Schedule, Sharing
from w2vcli.vocab import Vocab

if TYPE_CHECKING:
    from w2vcli.train.request import Request

Value = TypeVar("Value")

CORPUS = "corpus or vocabulary"


class Team(Protocol):
    """All its processes call each method, in the same order. Rank 0 alone writes files."""

    rank: int
    size: int

    def gather(self, value: Value) -> list[Value]:
        """The value of each process."""

    def accept(self, request: "Request") -> "Request":
        """Refuse what the team cannot do, and fit the threads and memory to this process."""

    def vocab(self, scan: Scan, request: "Request", min_count: int, most: int | None) -> Vocab:
        """The frequent words of the whole corpus, of which `scan` has read this process's share."""

    def encode(self, scan: Scan, vocab: Vocab) -> EncodedCorpus:
        """This process's text, with the counts of the whole corpus."""

    def fingerprints(self, corpus: EncodedCorpus, version: int) -> dict[str, object]:
        """What a checkpoint of this version must match, by its name in messages."""

    def rounds(self, corpus: EncodedCorpus) -> int:
        """How often an epoch the processes wait for each other."""

    def share(self, learner: Learner, schedule: Schedule, threads: int, rounds: int) -> Sharing:
        """The way in which the team's threads train the learner's weights."""


class Alone:
    rank, size = 0, 1

    def gather(self, value: Value) -> list[Value]:
        return [value]

    def accept(self, request: "Request") -> "Request":
        return request

    def vocab(self, scan: Scan, request: "Request", min_count: int, most: int | None) -> Vocab:
        return scan.vocab(min_count, most)

    def encode(self, scan: Scan, vocab: Vocab) -> EncodedCorpus:
        return scan.encode(vocab)

    def fingerprints(self, corpus: EncodedCorpus, version: int) -> dict[str, object]:
        return {CORPUS: corpus.fingerprint_v1 if version == 1 else corpus.fingerprint}

    def rounds(self, corpus: EncodedCorpus) -> int:
        return 1

    def share(self, learner: Learner, schedule: Schedule, threads: int, rounds: int) -> Sharing:
        return Hogwild(learner, schedule, threads)
