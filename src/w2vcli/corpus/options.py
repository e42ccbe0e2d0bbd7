"""How a corpus is read."""

import codecs
from dataclasses import dataclass, field
from pathlib import Path

from w2vcli.errors import UsageError
from w2vcli.files import check_encoding
from w2vcli.resources import MAX_THREADS, usable_cpus, usable_memory


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    lowercase: bool = False
    skip_invalid: bool = False
    """Drop and count undecodable and oversized tokens, instead of stopping at the first."""
    memory: int | None = None
    """Bytes for counting tables and encoded text; what does not fit goes to `tmp_dir`."""
    tmp_dir: Path | None = None
    threads: int = field(default_factory=usable_cpus)

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if not 1 <= self.threads <= MAX_THREADS:
            raise UsageError(f"--threads must be from 1 to {MAX_THREADS}, not {self.threads}")
        if self.memory is not None and self.memory < 0:
            raise UsageError(f"--memory cannot be negative, and is {self.memory}")

    @property
    def budget(self) -> int:
        """`memory`, or a default that leaves most of the machine to the model."""
        return usable_memory() // 4 if self.memory is None else self.memory

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
