"""Errors that a user can act on. Each message gives the file, the place, the cause and a remedy."""

from importlib.util import find_spec


class W2VError(Exception):
    """Bad data or a failed job."""


class UsageError(W2VError):
    """Options that are out of range or contradict each other."""


def require_extra(extra: str, module: str, feature: str) -> None:
    """Refuse a `feature` whose `module`, which the optional `extra` brings, is not installed."""
    if find_spec(module) is None:
        raise W2VError(
            f"{feature} needs {module}, which is not installed; "
            f'in your clone of w2v, run: pip install ".[{extra}]"'
        )
