"""Where queries come from when they are not arguments: a file, a pipe or a person."""

import codecs
import locale
import os
import re
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from w2vcli.cli import console
from w2vcli.errors import W2VError
from w2vcli.files import check_encoding

if TYPE_CHECKING:
    from w2vcli.query.questions import QueryRunner

_READ_BYTES = 1 << 16
_MAX_LINE_CHARACTERS = 1 << 20
_HISTORY_LINES = 1000
_COMPLETIONS = 200
_K_OPTION = re.compile(r"(?:^| )-k(?:[ =]+|(?=\d|$))(\S*)")
_QUOTED = re.compile(r"""(["'])(.+)\1""")
_HELP = """\
Type {question}.
  -k 20     change the number of answers, which is now {k}
  "help"    look up a word that is also a command
  Tab       complete a word; the arrow keys bring back earlier lines
  quit      leave, as Ctrl-D does
"""


def read_batches(size: int, encoding: str, keep_blank: bool) -> Iterator[list[str]]:
    """The lines of stdin: up to `size` at a time, and never waiting while any is in hand."""
    check_encoding(encoding)
    decoder = codecs.getincrementaldecoder(encoding)(errors="surrogateescape")
    stdin = sys.stdin.fileno()
    lines: list[str] = []
    unfinished, ended, after_cr = "", False, False
    while not ended:
        data = os.read(stdin, _READ_BYTES)
        ended = not data
        try:
            text = decoder.decode(data, final=ended).replace("\ufeff", "")
        except UnicodeError as error:
            raise W2VError(f"stdin: not valid {encoding}; name another --encoding") from error
        if "\0" in text:
            raise W2VError("stdin: not a list of queries; if it is UTF-16, add --encoding utf-16")
        if text:  # A read may end between CR and LF.
            text, after_cr = text.removeprefix("\n" * after_cr), text.endswith("\r")
        *finished, unfinished = re.split("\r\n?|\n", unfinished + text)
        finished += [unfinished] if ended and unfinished else []
        if len(unfinished) > _MAX_LINE_CHARACTERS:
            raise W2VError("stdin: a line has over a million characters; give one query a line")
        stripped = [line.strip(" \t") for line in finished]
        lines += stripped if keep_blank else filter(None, stripped)
        paused = ended or not select.select([stdin], [], [], 0)[0]
        while len(lines) >= size or (paused and lines):
            yield lines[:size]
            del lines[:size]


def prompt(runner: "QueryRunner", question: str) -> Iterator[list[str]]:
    """The queries that a person types, one at a time. `question` says what to type."""
    console.note(f"type {question}; help says more")
    for line in _typed_lines(runner.model):
        if line in ("quit", "exit"):
            return
        if line in ("help", "?", "-h", "--help"):
            sys.stdout.write(_HELP.format(question=question, k=runner.k))
            continue
        if option := _K_OPTION.search(line):
            if not re.fullmatch("[1-9][0-9]{0,8}", option[1]):
                console.error("-k takes a number of answers, as in: -k 20")
                continue
            runner.k = int(option[1])
            line = f"{line[: option.start()]} {line[option.end() :]}".strip()
            if not line:
                console.note(f"answers to a query: {runner.k:,}")
        if (quoted := _QUOTED.fullmatch(line)) and line not in runner.model:
            line = quoted[2]
        if line:
            yield [line]


def _typed_lines(words: Iterable[str]) -> Iterator[str]:
    """With history, and completion of `words`."""
    if locale.getencoding().upper() != "UTF-8":
        # Else readline edits a Hangul syllable as three separate bytes.
        os.environ["LC_ALL"] = "C.UTF-8"
    import readline

    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    history = Path(state, "w2v", "history")
    matches: list[str] = []

    def complete(prefix: str, index: int) -> str | None:
        if index == 0:
            fitting = (word for word in words if word.startswith(prefix) and word.isprintable())
            matches[:] = islice(fitting, _COMPLETIONS)
        return matches[index] if index < len(matches) else None

    readline.set_completer(complete)
    readline.set_completer_delims(" ")
    libedit = "libedit" in (readline.__doc__ or "")
    readline.parse_and_bind("bind ^I rl_complete" if libedit else "tab: complete")
    readline.set_history_length(_HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(history)
    while True:
        try:
            line = input("w2v> ").strip(" \t")
        except EOFError:
            sys.stdout.write("\n")
            return
        except KeyboardInterrupt:
            # Ctrl-C drops a half-typed line; it would be a pity to drop the loaded model with it.
            sys.stdout.write("\n")
            if not readline.get_line_buffer():
                raise
            continue
        with suppress(OSError):  # A read-only home is no reason to stop answering.
            history.parent.mkdir(parents=True, exist_ok=True)
            readline.write_history_file(history)
        yield line
