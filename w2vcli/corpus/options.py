"""How a corpus is read."""

from dataclasses import dataclass, field
from pathlib import Path

from w2vcli.resources import usable_cpus


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    lowercase: bool = False
    skip_invalid: bool = False
    """Drop and count tokens with undecodable bytes, instead of stopping at the first."""
    memory: int | None = None
    """Bytes for counting tables and encoded text; what does not fit goes to `tmp_dir`."""
    tmp_dir: Path | None = None
    threads: int = field(default_factory=usable_cpus)
