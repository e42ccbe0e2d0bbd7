"""The files of `--user-words` and `--drop-words`."""

import re

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, read_lines
from w2vcli.text.normal_form import normalise
from w2vcli.text.tags import USER_TAGS, is_tag

_LONGEST_USER_WORD = 100
_SEVERAL_FIELDS = re.compile(r"\s|,[,*]|[^\d,],.")  # But 1,000 is a word, and so is a comma.
_TAGGED = re.compile(r"(.+?)(?:\s*[,;/]\s*|\s+)([A-Z]{2}[-+_A-Z]*)")


def read_user_words(path: StrPath, lowercase: bool) -> dict[str, str]:
    """Each word and its tag."""
    words: dict[str, str] = {}
    for place, entry in _entries(path):
        word, tag = _word_and_tag(entry)
        if tag and tag not in USER_TAGS:
            raise W2VError(f"{place}: {tag} is not one of the tags {', '.join(USER_TAGS)}")
        if _SEVERAL_FIELDS.search(word) or len(word) > _LONGEST_USER_WORD:
            raise W2VError(
                f"{place}: write one word of at most {_LONGEST_USER_WORD} characters, without "
                "spaces, and perhaps its tag after a tab; --phrases joins words"
            )
        word, tag = normalise(word, lowercase), tag or USER_TAGS[0]
        if words.setdefault(word, tag) != tag:
            raise W2VError(f"{place}: {word!r} is already listed as {words[word]}; keep one tag")
    return words


def read_drop_words(path: StrPath, lowercase: bool, tags: bool) -> tuple[str, ...]:
    """With `tags`, a word may name its part of speech, as in 이/JKS."""
    words = set()
    for place, entry in _entries(path):
        word, tag = _word_and_tag(entry) if tags else (entry, "")
        if _SEVERAL_FIELDS.search(word):
            raise W2VError(f"{place}: write one word a line, without spaces")
        words.add(normalise(word, lowercase) + (tag and f"/{tag}"))
    return tuple(sorted(words))


def _word_and_tag(entry: str) -> tuple[str, str]:
    match = _TAGGED.fullmatch(entry)
    return (match[1], match[2]) if match and is_tag(match[2]) else (entry, "")  # As is TCP/IP.


def _entries(path: StrPath) -> list[tuple[str, str]]:
    """Each line that is not blank or a comment, after its place for messages."""
    name = input_name(path)
    try:
        lines = [line.strip("\ufeff").strip() for line in read_lines(path)]
    except W2VError as error:
        if isinstance(error.__cause__, UnicodeError):  # --encoding is that of the text alone.
            raise W2VError(f"{name}: a list of words must be saved as UTF-8") from error
        raise
    entries = [
        (f"{name}, line {number}", line)
        for number, line in enumerate(lines, 1)
        if line and not line.startswith("# ")
    ]
    if not entries:
        raise W2VError(f"{name}: the list is empty; write one word a line")
    return entries
