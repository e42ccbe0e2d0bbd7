"""The compiled modules, built from `cext/`.

A vectorised module is built once for each instruction set. Reading it as an attribute, as in
`native.sgd`, gives the fastest build that this CPU runs, unless `W2V_ISA` forces another.
"""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from w2vcli.errors import UsageError

__all__ = ["codes", "glove", "merging", "sense_contexts", "sgd", "text_sums", "topk"]


def instruction_sets() -> list[str]:
    """The builds that this CPU can run, fastest first."""
    from w2vcli.native.cpu import supported

    return supported()


if TYPE_CHECKING:
    import w2vcli.native.codes as codes
    import w2vcli.native.glove as glove
    import w2vcli.native.merging as merging
    import w2vcli.native.sense_contexts as sense_contexts
    import w2vcli.native.sgd as sgd
    import w2vcli.native.text_sums as text_sums
    import w2vcli.native.topk as topk
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        usable = instruction_sets()
        chosen = os.environ.get("W2V_ISA") or usable[0]
        if chosen not in usable:
            raise UsageError(f"W2V_ISA is {chosen!r}, but this CPU runs only {', '.join(usable)}")
        module = globals()[name] = importlib.import_module(f"{__name__}.{name}_{chosen}")
        return module
