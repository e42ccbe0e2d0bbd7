"""The compiled modules, built from `cext/`, and the choice among their instruction sets."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from w2vcli.errors import UsageError

# Python started in a clone imports the source beside it, whose compiled modules are the installed.
__path__ += [str(Path(entry, "w2vcli", "native")) for entry in sys.path]


def instruction_sets() -> list[str]:
    """The builds that this CPU can run, fastest first."""
    from w2vcli.native.cpu import supported

    return supported()


def load_kernel(name: str) -> Any:
    """The fastest build of a vectorised module, unless `W2V_ISA` forces another."""
    usable = instruction_sets()
    chosen = os.environ.get("W2V_ISA") or usable[0]
    if chosen not in usable:
        raise UsageError(f"W2V_ISA is {chosen!r}, but this CPU runs only {', '.join(usable)}")
    return importlib.import_module(f"{__name__}.{name}_{chosen}")
