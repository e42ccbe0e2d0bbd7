"""Reading a file, FIFO or stdin, decompressed according to its content."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from w2vcli.errors import W2VError
from w2vcli.files.decompressing import MAGIC_BYTES, Decompressed, codec_of
from w2vcli.files.lines import Replay
from w2vcli.files.names import StrPath, check_encoding, input_name, is_standard_stream
from w2vcli.files.redirects import check_not_redirected

MAX_LINE_CHARACTERS = 1 << 28
_BUFFER_BYTES = 1 << 17


@contextmanager
def open_input(path: StrPath) -> Iterator[io.BufferedReader]:
    """The file's plain bytes. Only an uncompressed regular file is `seekable` and can be mapped."""
    name = input_name(path)
    try:
        standard = is_standard_stream(path)
        file = open(sys.stdin.fileno() if standard else path, "rb", closefd=not standard)  # noqa: SIM115
    except OSError as error:
        raise W2VError(f"{name}: cannot read: {error.strerror}") from error
    with file:
        check_not_redirected(name, file.fileno())
        head = file.read(MAGIC_BYTES)
        codec = codec_of(head, name)
        if codec is None and file.seekable() and file.tell() == len(head):
            file.seek(0)
            yield file
            return
        stream: Any = io.BufferedReader(Replay(head, file.readinto1), _BUFFER_BYTES)
        yield (
            io.BufferedReader(Decompressed(stream, codec, name), _BUFFER_BYTES) if codec else stream
        )


def read_lines(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a text file, each with its own line end: LF, CRLF or CR."""
    check_encoding(encoding)
    number = 0
    with open_input(path) as file:
        # Escaping bad bytes puts off the error until the line that holds them is known.
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
        try:
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise W2VError(
                        f"{input_name(path)}, line {number + 1}: "
                        f"a line may hold at most {MAX_LINE_CHARACTERS:,} characters"
                    )
                if 0 in line.encode():  # NUL betrays UTF-16 or binary data.
                    raise UnicodeError
                number += 1
                yield line
        except UnicodeError as error:
            raise W2VError(
                f"{input_name(path)}, line {number + 1}: not valid {encoding}; "
                "name the file's encoding with --encoding, such as cp949 or utf-16"
            ) from error
