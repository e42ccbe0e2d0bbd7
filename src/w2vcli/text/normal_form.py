"""The form in which words are counted and looked up."""

import unicodedata


def normalise(text: str, lowercase: bool) -> str:
    """NFC, and never NFKC, which turns ㅋㅋ into other letters."""
    text = unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", text.lower()) if lowercase else text
