"""Files that turn up among a corpus's, and are not text."""

import re

PARQUET = re.compile(rb"PAR1\x15")
MARKUP = re.compile(rb"\s*<(?:\?xml |!doctype html|html[\s>])", re.IGNORECASE)

_LEAVE_OUT = "leave it out of the corpus"
_EXTRACT = "extract its text first"
_DECIMAL = rb"[ \t]-?\d+(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]?\d+)"
_SIGNATURES = [
    (rb"%PDF-\d\.\d", "a PDF", f"{_EXTRACT}, as with pdftotext"),
    (
        rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/|xl/|word/|mimetype)",
        "an office document",
        "save it as text or as CSV",
    ),
    (rb"\xd0\xcf\x11\xe0\xa1\xb1", "an office or HWP document", "save it as text or as CSV"),
    (
        rb"PK\x03\x04|.{257}ustar(?:  )?\0|7z\xbc\xaf|Rar!\x1a",
        "a zip, tar or other archive",
        "unpack it and name the folder",
    ),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP", "a picture", _LEAVE_OUT),
    (rb"SQLite format 3\0", "an SQLite database", "export the text as CSV"),
    (rb"ARROW1\0|\xff{4}.{2}\0\0\x10\0\0\0", "an Arrow file", "save it as Parquet"),
    (rb"\x93NUMPY", "a NumPy matrix", _LEAVE_OUT),
    (rb"\x80(?:[\x02\x03][c}\](]|[\x04\x05]\x95)", "a Python pickle", _LEAVE_OUT),
    (rb'.{4}\0{4}\{\s*"', "a .w2v model or other safetensors file", _LEAVE_OUT),
    (rb"\xba\x16\x4f\x2f", "a fastText model", _LEAVE_OUT),
    (rb"\d+ \d+\n\S+ .{0,400}?[\0-\x08]", "a file of word vectors", _LEAVE_OUT),
    (rb"\d+ \d+ ?\r?\n\S+(?:%b){2,} ?\r?\n" % _DECIMAL, "a file of word vectors", _LEAVE_OUT),
    (rb"(?:\S+(?:%b){10,} ?\r?\n){2}" % _DECIMAL, "a file of word vectors", _LEAVE_OUT),
    (rb"version https://git-lfs", "a Git LFS pointer", "run git lfs pull to get the file"),
]
_ANY = re.compile(b"|".join(b"(%b)" % signature for signature, _, _ in _SIGNATURES), re.DOTALL)


def describe_non_text(head: bytes) -> str | None:
    """What a file that starts so is, and what to do about it. None if it may be text."""
    if not (found := _ANY.match(head)):
        return None
    _, kind, remedy = _SIGNATURES[(found.lastindex or 0) - 1]
    return f"this is {kind}; {remedy}"
