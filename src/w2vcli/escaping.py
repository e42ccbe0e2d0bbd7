"""Users' text with its control characters spelled out, so that it cannot drive a terminal."""

import re

_CONTROLS = "\x00-\x1f\x7f-\x9f"
# Line separators, marks that reverse the text after them, and bytes that were not UTF-8.
_MISLEADING = "\u2028-\u202e\u2066-\u2069\udc80-\udcff"


def printable(text: str, keep: str = "") -> str:
    """For people to read. The characters in `keep` stay as they are."""
    return _escaped(text, _CONTROLS + _MISLEADING, keep)


def as_cell(text: str) -> str:
    """For TSV, whose reader needs a word's own bytes, as long as they cannot break the row."""
    return _escaped(text, _CONTROLS)


def _escaped(text: str, characters: str, keep: str = "") -> str:
    def escape(match: re.Match[str]) -> str:
        if match[0] in keep:
            return match[0]
        code = ord(match[0])
        return f"\\x{code & 0xFF:02x}" if code < 0x100 or code >= 0xDC80 else f"\\u{code:04x}"

    return text if text.isprintable() else re.sub(f"[{characters}]", escape, text)
