"""The ranks of a job: joining them, waiting for them, and ending them all when one fails."""

import logging
import os
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import mpi4py
import numpy as np
from mpi4py.run import set_abort_status
from numpy.typing import NDArray

from w2vcli.errors import UsageError, W2VError

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm, Request, Status

_log = logging.getLogger(__name__)

Value = TypeVar("Value")

# Slurm comes last, because an mpiexec may use srun to start one daemon a node.
_LAUNCHED = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_SECONDS_FOR_RANK_0_TO_REPORT = 2
_LONGEST_NAP = 0.01
_POLLS_A_NAP = 128
"""MPI moves data only while it is polled. At one poll a nap, a megabyte takes a second."""


class World:
    """Each method is collective: all ranks must call it, in the same order."""

    def __init__(self, comm: "Intracomm") -> None:
        self.comm = comm
        self.rank, self.size = comm.rank, comm.size
        self.leads = self.rank == 0
        self.host = os.uname().nodename
        self.name = f"rank {self.rank} on {self.host}"

    def wait(self) -> None:
        self.wait_for(self.comm.Ibarrier())

    def wait_for(self, *requests: "Request") -> list["Status"]:
        """MPI's own waits spin, on a core that a slower rank could use. This one naps."""
        statuses: list[Status] = []
        started = time.monotonic()
        while not any(requests[0].Testall(requests, statuses) for _ in range(_POLLS_A_NAP)):
            time.sleep(min((time.monotonic() - started) / 16, _LONGEST_NAP))
        return statuses

    def gather(self, value: Value) -> list[Value]:
        """The value of each rank. mpi4py's own `allgather` of objects cannot nap."""
        own = np.frombuffer(pickle.dumps(value), np.uint8)
        sizes = np.empty(self.size, np.int64)
        self.wait_for(self.comm.Iallgather(np.array([len(own)], np.int64), sizes))
        joined = np.empty(sizes.sum(), np.uint8)
        self.wait_for(self.comm.Iallgatherv(own, [joined, sizes]))
        return [pickle.loads(part.data) for part in np.split(joined, sizes.cumsum()[:-1])]

    def sum(self, array: NDArray[Any]) -> NDArray[Any]:
        total = np.empty_like(array)
        self.wait_for(self.comm.Iallreduce(array, total))
        return total

    def exchange(self, parts: Sequence[NDArray[Any]], into: NDArray[Any]) -> NDArray[np.int64]:
        """Send each rank its part. Theirs go to `into[rank]`, and their lengths are returned."""
        receipts = [self.comm.Irecv(slot, rank) for rank, slot in enumerate(into)]
        # Each starts with its neighbour, so that not all send to one rank at once.
        order = np.roll(range(self.size), -self.rank - 1).tolist()
        statuses = self.wait_for(*receipts, *(self.comm.Isend(parts[to], to) for to in order))
        return np.array([status.count // into[0, 0].nbytes for status in statuses[: self.size]])


@contextmanager
def join_ranks() -> Iterator[World]:
    """If the block fails, the process aborts the job as it exits, once the error is shown."""
    world = World(_start_mpi())
    try:
        yield world
        world.wait()
    except Exception as error:
        set_abort_status(2 if isinstance(error, UsageError) else 1)
        if world.leads:
            raise
        # An error that all ranks meet is then shown once.
        time.sleep(_SECONDS_FOR_RANK_0_TO_REPORT)
        if not isinstance(error, W2VError):
            raise
        kind = UsageError if isinstance(error, UsageError) else W2VError
        raise kind(f"{world.name}: {error}") from error
    except (KeyboardInterrupt, SystemExit) as signalled:
        set_abort_status(signalled)
        if not world.leads:
            time.sleep(_SECONDS_FOR_RANK_0_TO_REPORT)
            _log.error("%s was stopped by a signal", world.name)
        raise


def _start_mpi() -> "Intracomm":
    mpi4py.rc(thread_level="funneled")
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise W2VError(
            f"mpi4py cannot start: {str(error).splitlines()[0]}; "
            "load your site's MPI module, or install MPICH or Open MPI"
        ) from error
    name = next((name for name in _LAUNCHED if name in os.environ), None)
    if MPI.COMM_WORLD.size == 1 and name and os.environ[name] != "1":
        raise W2VError(
            f"the launcher started {os.environ[name]} ranks ({name}), but {MPI.get_vendor()[0]} "
            "sees only one; use that MPI's own mpiexec, or give srun the right --mpi"
        )
    return MPI.COMM_WORLD
