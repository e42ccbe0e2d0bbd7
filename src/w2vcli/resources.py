"""The CPUs and memory that this process may use, control groups included."""

import math
import mmap
import os
import re
import resource
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from w2vcli.errors import UsageError, W2VError

MAX_THREADS = 1024
_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
_SCIPY_BLAS_BYTES = 192 << 20
_UNITS = "BKMGTPE"


def usable_cpus() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = len(affinity(0)) if affinity else os.cpu_count() or 1
    quotas = [
        *_cgroup_limits("", "cpu.max"),
        *_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min([cpus, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [*_cgroup_limits("", "memory.max"), *_cgroup_limits("memory", "memory.limit_in_bytes")]
    return min([installed, address_space_limit() or installed, *(limit for (limit,) in limits)])


def address_space_limit() -> int | None:
    """What `ulimit -v` or `ulimit -d` allows, as batch schedulers set them."""
    limits = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)}
    return min(limits - {resource.RLIM_INFINITY}, default=None)


def require_memory(needed: int, what: str, remedy: str) -> None:
    """Refuse a job up front, since the kernel would kill it later without a word."""
    available = usable_memory()
    if needed > available:
        raise W2VError(
            f"{what} needs about {format_size(needed)} of memory and "
            f"{format_size(available)} is available; {remedy}"
        )


@cache
def load_scipy_blas() -> None:
    """Call before importing SciPy's solvers. Its OpenBLAS retries a refused allocation for ever."""
    try:
        mmap.mmap(-1, _SCIPY_BLAS_BYTES, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError from None
    from scipy.linalg.blas import dgemm

    if address_space_limit():  # It takes its buffer at the first large product, and keeps it.
        square = [[0.0] * 256] * 256
        dgemm(1, square, square)


def parse_size(text: str) -> int:
    """Bytes in a size such as `512M`, `1.5GB` or `2 GiB`. Units are powers of 1024."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *([KMGT]I?)?B?", text.strip().upper())
    if not match:
        raise UsageError(f"{text!r} is not a size; write it like 512M or 4G")
    return int(float(match[1]) * (1 << 10 * _UNITS.index((match[2] or "B")[0])))


def format_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{size / 1024**power:.1f} {_UNITS[power]}iB" if power else f"{size} B"


def _cgroup_limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in the named files, for each enclosing group that sets a limit.

    Version 2 has one hierarchy, whose controller is named "".
    """
    for folder in _cgroup_folders(controller):
        with suppress(FileNotFoundError, PermissionError):
            fields = [field for name in names for field in (folder / name).read_text().split()]
            if fields and all(field.isdigit() for field in fields):  # "max" and -1 mean no limit
                yield [int(field) for field in fields]


def _cgroup_folders(controller: str) -> Iterator[Path]:
    with suppress(FileNotFoundError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(group.lstrip("/"))
                yield from (_CGROUP_ROOT / controller / folder for folder in (own, *own.parents))
