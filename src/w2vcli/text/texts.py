"""Texts that Python gives, such as a column of pandas."""

from collections.abc import Iterable, Iterator, Mapping

from w2vcli.errors import UsageError


def each_text(texts: Iterable[object]) -> Iterator[str]:
    """A missing value is an empty text, so that it keeps its place."""
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) > 1:  # These iterate over names.
        raise UsageError(f"give one list or column of texts, not a whole {type(texts).__name__}")
    for text in texts:
        if isinstance(text, str):
            yield text
        elif _is_missing(text):
            yield ""
        else:
            raise UsageError(f"a text must be a str, not {type(text).__name__}")


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ == "NAType"
