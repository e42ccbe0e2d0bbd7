"""Opening inputs and outputs. The name `-` means stdin or stdout."""

from w2vcli.files.names import (
    StrPath,
    check_encoding,
    check_one_stdin,
    input_name,
    is_standard_stream,
)
from w2vcli.files.outputs import check_outputs, reserve_outputs
from w2vcli.files.reading import open_input, read_lines
from w2vcli.files.writing import is_stream, open_output, plain_suffix

__all__ = [
    "StrPath",
    "check_encoding",
    "check_one_stdin",
    "check_outputs",
    "input_name",
    "is_standard_stream",
    "is_stream",
    "open_input",
    "open_output",
    "plain_suffix",
    "read_lines",
    "reserve_outputs",
]
