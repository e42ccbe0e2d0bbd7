"""Kiwi, which gives morphemes in their base forms."""

import threading
from collections.abc import Mapping

import kiwipiepy


class Kiwi:
    def __init__(self, user_words: Mapping[str, str], threads: int) -> None:
        # Its dictionary of names of several words would do what only --phrases should.
        self._kiwi = kiwipiepy.Kiwi(num_workers=threads, load_multi_dict=False)
        for word, tag in user_words.items():
            self._kiwi.add_user_word(word, tag)
        self._lock = threading.Lock()  # Before version 0.22, it takes one caller at a time.

    def analyse(self, lines: bytes, tagged: bool) -> bytes:
        analysed = []
        with self._lock:
            # Without `compatible_jamo`, the ㄴ of ㄴ다 is a letter that no keyboard types.
            for tokens in self._kiwi.tokenize(lines.decode().split("\n"), compatible_jamo=True):
                forms = (token.tagged_form if tagged else token.form for token in tokens)
                # A form may hold spaces, as does the date 2020. 1. 2.
                analysed.append(" ".join(form.replace(" ", "") for form in forms))
        return "\n".join(analysed).encode()
