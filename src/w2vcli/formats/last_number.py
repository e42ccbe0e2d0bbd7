"""Telling a text file that was cut inside its last number from one that only lacks a line end."""

import re

_SAMPLE_BYTES = 1 << 16
_NUMBER = re.compile(rb"(?<=[ \t,;])[-+]?\d+(\.\d*)?([eE][-+]?\d+)?(?![^\s,;])")
# Among this many, a whole number is all but never shorter than every other.
_MANY_NUMBERS = 2000
# So many decimals in every number come from a program's format, and not from a hand.
_PRINTED_DECIMALS = 4


def looks_cut(lines: bytes, last_line: bytes) -> bool:
    """Whether the last number of `last_line`, which follows `lines`, breaks its writer's habit."""
    lines = lines[-_SAMPLE_BYTES:]
    text = lines + last_line[-_SAMPLE_BYTES:]
    found = list(_NUMBER.finditer(text))
    if len(found) < 3 or found[-1].end() < len(text) or found[-1][0] == found[-2][0]:
        return False
    last = found.pop()
    others = [number for number in found if float(number[0])] or found  # Zero may be spelt "0".
    lengths = {_after_the_point(number) for number in others}
    if _after_the_point(last) < min(lengths):
        padded = any(re.fullmatch(rb"\.\d+0", number[1] or b"") for number in others)
        fixed = len(lengths) == 1 and (padded or min(lengths) > _PRINTED_DECIMALS)
        if fixed or last[1] == b"." or len(others) >= _MANY_NUMBERS:
            return True
    # The C tool and fastText end every row with a space.
    lacks_space = 0 < lines.count(b"\n") == len(re.findall(rb" \r?\n", lines))
    return lacks_space and _digits(last) < max(map(_digits, others))


def _after_the_point(number: re.Match[bytes]) -> int:
    return len(number[1] or b"") + len(number[2] or b"")


def _digits(number: re.Match[bytes]) -> int:
    significant = re.split(rb"[eE]", number[0])[0].replace(b".", b"").lstrip(b"+-0")
    return len(significant)
