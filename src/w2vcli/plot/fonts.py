"""Choosing fonts by the characters that they cover. Matplotlib would draw boxes, and only warn."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FaceFlags, FT2Font

from w2vcli.errors import W2VError
from w2vcli.escaping import printable

_LONGEST_LABEL = 60
_REMEDY = (
    "install a font that has them (for Hangul: apt install fonts-nanum; for Chinese and Japanese: "
    "fonts-noto-cjk), or name a font file with --font"
)

_log = logging.getLogger(__name__)


class Fonts:
    """The few fonts that together cover some text."""

    def __init__(self, needed: Iterable[str], wanted: Iterable[str], file: Path | None) -> None:
        """A picture is useless without its `needed` text; `wanted` text may fall back on codes."""
        required = _characters(needed)
        self.families: list[str] = []
        self._missing = required | _characters(wanted)
        if file is not None:
            self._add(str(file), _read_named(file))
        default = font_manager.findfont("DejaVu Sans")
        self._add(default, _coverage(default))
        installed = dict(_installed(self._missing)) if self._missing else {}
        while any(covered & self._missing for covered in installed.values()):
            best = max(installed, key=lambda path: len(installed[path] & self._missing))
            self._add(best, installed[best])
        if lacking := required & self._missing:
            raise W2VError(f"no font here has the characters {_some(lacking)}; {_REMEDY}")
        if self._missing:
            _log.warning(f"drawn as codes, for want of a font: {_some(self._missing)}; {_REMEDY}")

    def label(self, text: str) -> str:
        """`text` at a length that fits, with what cannot be drawn spelled out as escapes."""
        return "".join(ascii(c)[1:-1] if c in self._missing else c for c in _drawable(text))

    def _add(self, path: str, covered: set[str]) -> None:
        # Matplotlib's own list is a cache, which lacks the fonts that were installed since.
        known = font_manager.fontManager.ttflist
        font = font_manager.FontEntry(path, name=f"w2v {path}", size="scalable", weight=400)
        if font not in known:
            known.append(font)
        self.families.append(font.name)
        self._missing -= covered


def _drawable(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return printable(text)


def _characters(texts: Iterable[str]) -> set[str]:
    return {character for text in texts for character in _drawable(text)}


def _coverage(path: str) -> set[str]:
    return set(map(chr, FT2Font(path).get_charmap()))


def _read_named(file: Path) -> set[str]:
    try:
        return _coverage(str(file))
    except RuntimeError as error:
        raise W2VError(f"{file}: not a font; --font takes a .ttf, .otf or .ttc file") from error


def _installed(characters: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each font with those of `characters` that it has. Plain sans-serif faces come first."""

    def plainness(path: str) -> tuple[bool, int, str]:
        name = Path(path).stem.lower()
        plain = "gothic" in name or "sans" in name
        return not plain, len(name.replace("-regular", "")), path

    for path in sorted(font_manager.findSystemFonts(), key=plainness):
        with suppress(OSError, RuntimeError):  # One damaged font must not stop the search.
            font = FT2Font(path)
            # Colour emoji are bitmaps, which Matplotlib cannot scale.
            if FaceFlags.SCALABLE in font.face_flags and FaceFlags.COLOR not in font.face_flags:
                yield path, {c for c in characters if font.get_char_index(ord(c))}


def _some(characters: set[str]) -> str:
    return " ".join(sorted(characters)[:8]) + (" …" if len(characters) > 8 else "")
