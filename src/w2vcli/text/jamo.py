"""The letters inside Hangul syllables."""

from functools import cache
from itertools import product

NO_FINAL = "\u3164"
"""Stands in for a missing final consonant, so that every syllable is three letters."""

# In Unicode's order of syllables. A consonant is the same letter at either end of a syllable,
# and the same one that people type alone, as in ㅋㅋ.
_FIRST_SYLLABLE = ord("가")
_INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_FINALS = NO_FINAL + "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"

# The letters that take two keys on the standard keyboard. ㄲ takes one, with Shift.
_TWO_KEYS = (
    "ㅘㅗㅏ ㅙㅗㅐ ㅚㅗㅣ ㅝㅜㅓ ㅞㅜㅔ ㅟㅜㅣ ㅢㅡㅣ ㄳㄱㅅ ㄵㄴㅈ "
    "ㄶㄴㅎ ㄺㄹㄱ ㄻㄹㅁ ㄼㄹㅂ ㄽㄹㅅ ㄾㄹㅌ ㄿㄹㅍ ㅀㄹㅎ ㅄㅂㅅ"
)


def keystrokes(text: str) -> str:
    """`text` with each syllable replaced by the keys that type it."""
    keys = spell_out(text).replace(NO_FINAL, "")
    for entry in _TWO_KEYS.split():
        keys = keys.replace(entry[0], entry[1:])
    return keys


def spell_out(word: str) -> str:
    """`word` with each syllable replaced by its three letters."""
    return word.translate(_letters())


def ends_in_consonant(word: str) -> bool:
    """Whether the last character is a syllable that takes the particle 이, and not 가."""
    letters = spell_out(word[-1:])
    return len(letters) == 3 and letters[2] != NO_FINAL


@cache
def _letters() -> dict[int, str]:
    return dict(enumerate(map("".join, product(_INITIALS, _VOWELS, _FINALS)), _FIRST_SYLLABLE))
