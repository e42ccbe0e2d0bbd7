"""The account that `--skip-invalid` keeps, so that it never hides a file in another encoding."""

import logging

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name

# A crawl has a broken token here and there. Even Latin-1 French, read as UTF-8, has one in eight.
_MOST_SHARE = 0.05
_TOO_FEW_TO_JUDGE = 100


def too_many(dropped: int, kept: int) -> bool:
    return dropped > max(_MOST_SHARE * (dropped + kept), min(kept, _TOO_FEW_TO_JUDGE))


class SkippedTokens:
    """Takes the blocks' counts in order, and judges each file as it ends."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._path: StrPath = ""
        self._kept = self._dropped = 0
        self._all_tokens = self._all_dropped = 0

    def add(self, path: StrPath, kept: int, dropped: int) -> None:
        if path != self._path:
            self._end_file()
            self._path = path
        self._kept += kept
        self._dropped += dropped

    def report(self) -> None:
        self._end_file()
        if self._all_dropped:
            tokens = self._describe(self._all_dropped, self._all_tokens)
            logging.getLogger(__name__).warning(f"dropped {tokens}")

    def _end_file(self) -> None:
        tokens = self._kept + self._dropped
        if too_many(self._dropped, self._kept):
            raise W2VError(
                f"{input_name(self._path)}: found {self._describe(self._dropped, tokens)}, too "
                "many to skip; name the encoding with --encoding, such as cp949 or utf-16, or "
                "convert this file with iconv if the others differ"
            )
        self._all_tokens += tokens
        self._all_dropped += self._dropped
        self._kept = self._dropped = 0

    def _describe(self, dropped: int, tokens: int) -> str:
        return f"{dropped:,} of {tokens:,} tokens that are not valid {self._encoding} or too long"
