"""The articles of a MediaWiki XML dump, or of what wikiextractor made of one."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from xml.parsers import expat

from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.sources import is_regular
from w2vcli.corpus.structured import fields
from w2vcli.corpus.structured.fields import BadRecordError, Selection
from w2vcli.native.wikitext import prose_of
from w2vcli.parallel import read_ahead

_DUMP = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_DOC = re.compile(r'<doc id="(?P<id>[^"]*)"(?:.*? url="(?P<url>[^"]*)")?.*? title="(?P<title>.*)">')
_REDIRECT = re.compile(r"\s*#(?:redirect|넘겨주기)", re.IGNORECASE)
# Links into these namespaces place a picture or a category. A dump adds its own language's names.
_MEDIA_PREFIXES = ("file", "image", "media", "category", "그림")
_MEDIA_NAMESPACES = ("-2", "6", "14")
_ENTITY = re.compile(r"&#?\w+;")  # Unlike HTML, a wiki leaves "&copy" without its ";" alone.


def is_dump(file: TextFile) -> bool:
    return bool(_DUMP.match(file.head))


def is_extracted(file: TextFile) -> bool:
    return bool(_DOC.match(file.head[:4096].decode(errors="replace").lstrip()))


def read_dump(file: TextFile, selection: Selection) -> Iterator[Block]:
    return _blocks(file, selection, _dumped_articles(file))


def read_extracted(file: TextFile, selection: Selection) -> Iterator[Block]:
    return _blocks(file, selection, _extracted_articles(file))


def _blocks(
    file: TextFile, selection: Selection, articles: Iterator[dict[str, str]]
) -> Iterator[Block]:
    path, id_path = selection.field or "text", selection.id_field
    records = chain.from_iterable(fields.select(article, path, id_path) for article in articles)
    try:
        yield from fields.pack(file, selection, records)
    except BadRecordError as fault:
        raise file.error(str(fault)) from None


def _dumped_articles(file: TextFile) -> Iterator[dict[str, str]]:
    pages = _Pages(file)
    blocks = file.checked_blocks()
    # Dumps come in bzip2, which takes longer than all the rest. A pipe unpacks beside us anyway.
    for block in chain(read_ahead(blocks) if is_regular(file.path) else blocks, [None]):
        finished = pages.feed(block)
        prefixes = "".join(f"{prefix.lower()}:" for prefix in pages.media_prefixes).encode()
        for page in finished:
            text = page.get("text", "")
            if pages.is_article(page) and not _REDIRECT.match(text):
                prose = prose_of(text.encode(), prefixes).decode()
                if file.options.skip_invalid:  # NUL has its token dropped and counted.
                    prose = prose.replace("\ufffd", "\0")
                yield {"id": page["id"], "title": page["title"], "text": _unescaped(prose)}


class _Pages:
    """The fields of each page that matter. Of several revisions, the last is kept."""

    def __init__(self, file: TextFile) -> None:
        self.media_prefixes = list(_MEDIA_PREFIXES)
        self._namespaces: set[str] = set()
        self._file = file
        self._finished: list[dict[str, str]] = []
        self._page: dict[str, str] = {}
        self._parts: list[str] = []
        self._key = ""
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text, parser.buffer_size = True, 1 << 16
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._parts.append

    def feed(self, block: Block | None) -> list[dict[str, str]]:
        """The pages that end in the block. None ends the dump."""
        text = block.text if block else b""
        if self._file.options.skip_invalid:  # The parser would stop at a broken byte.
            text = text.decode(errors="w2vcli.nul").replace("\0", "\ufffd").encode()
        try:
            self._parser.Parse(text, block is None)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code) if block else "it is cut short"
            message = f"not a whole MediaWiki dump ({cause}); download it again"
            raise self._file.error(message, error.lineno) from error
        finished, self._finished = self._finished, []
        return finished

    def is_article(self, page: dict[str, str]) -> bool:
        prefix, colon, _ = page["title"].partition(":")
        is_other = page["ns"] != "0" if "ns" in page else colon and prefix in self._namespaces
        return not is_other and "redirect" not in page

    def _start(self, name: str, attributes: dict[str, Any]) -> None:
        self._parts.clear()
        if name == "page":
            self._page = {"id": "", "title": ""}
        elif name == "namespace":
            self._key = attributes.get("key", "")

    def _end(self, name: str) -> None:
        # The page's own id comes before those of its revisions and their authors.
        if name in ("title", "ns", "redirect", "text") or (
            name == "id" and not self._page.get("id")
        ):
            self._page[name] = "".join(self._parts)
        elif name == "page":
            self._finished.append(self._page)
        elif name == "namespace":
            self._namespaces.add(prefix := "".join(self._parts))
            self.media_prefixes += [prefix] * (self._key in _MEDIA_NAMESPACES)


def _extracted_articles(file: TextFile) -> Iterator[dict[str, str]]:
    article: dict[str, str] | None = None
    lines: list[str] = []
    for number, line in enumerate(chain.from_iterable(map(Block.lines, file.whole_lines())), 1):
        if not (line := line.strip()):
            continue
        if article is None:
            if not (start := _DOC.match(line.lstrip("\ufeff"))):
                raise file.error("expected <doc id=...>, as wikiextractor writes", number)
            article = {name: _unescaped(value) for name, value in start.groupdict("").items()}
        elif line != "</doc>":
            lines.append(_unescaped(line))
        else:
            has_title = lines[:1] == [article["title"]]
            yield article | {"text": "\n".join(lines[has_title:])}
            article, lines = None, []
    if article is not None:
        raise file.error("the last article has no </doc>: the file is cut short; extract it again")


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
