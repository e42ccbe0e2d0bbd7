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


def spell_out(word: str) -> str:
    """`word` with each syllable replaced by its three letters."""
    return word.translate(_letters())


@cache
def _letters() -> dict[int, str]:
    return dict(enumerate(map("".join, product(_INITIALS, _VOWELS, _FINALS)), _FIRST_SYLLABLE))
