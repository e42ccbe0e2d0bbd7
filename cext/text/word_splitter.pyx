"""Picking the words out of UTF-8 text, leaving some out, and pairing and joining neighbours."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcmp, memcpy, strchr

cpdef enum Kind:
    OTHER
    LINE_END
    INVISIBLE  # Dropped, without ending the word.
    MARK  # Continues a word, but cannot start one.
    LINK  # Kept between cased letters and digits.
    APOSTROPHE  # A link that is written as ', whatever its shape.
    COMMA  # Kept between digits.
    LETTER
    CASED
    DIGIT

cdef enum:
    CODE_POINTS = 0x110000


def split_words(
    const uint8_t[::1] text, const uint8_t[::1] kinds, Py_ssize_t longest, uint8_t[::1] out
):
    """Write the line feeds, and the words parted by one space. Returns their size.

    `kinds` covers every code point. A word is broken once it has `longest` bytes, and `out` has
    room for `text` and those breaks.
    """
    cdef Py_ssize_t at = 0, size = text.shape[0], used = 0, start = 0, width = 0, i
    cdef uint8_t kind, link = 0
    cdef uint8_t last = OTHER  # The kind of the word's last letter or digit, if within a word.
    if kinds.shape[0] < CODE_POINTS or longest < 1 or out.shape[0] < size + size // longest:
        raise ValueError("an array is too short")
    with nogil:
        while at < size:
            kind = kinds[decode(&text[at], size - at, &width)]
            if kind >= LETTER or (kind == MARK and last != OTHER and not link):
                if used - start >= longest:
                    last, link = OTHER, 0
                if link and kind >= (DIGIT if link == c',' else CASED):
                    out[used] = link
                    used += 1
                elif link or last == OTHER:
                    if used and out[used - 1] != c'\n':
                        out[used] = c' '
                        used += 1
                    start = used
                for i in range(width):
                    out[used + i] = text[at + i]
                used += width
                link = 0
                last = max(last, LETTER) if kind == MARK else kind
            elif kind >= LINK and not link and last >= (DIGIT if kind == COMMA else CASED):
                link = c"'" if kind == APOSTROPHE else text[at]
            elif kind != INVISIBLE:
                last, link = OTHER, 0
                if kind == LINE_END:
                    out[used] = c'\n'
                    used += 1
            at += width
    return used


cdef inline uint32_t decode(const uint8_t* text, Py_ssize_t size, Py_ssize_t* width) noexcept nogil:
    """The first code point. Bytes that are not UTF-8 give some code point, but never an overrun."""
    cdef uint32_t code = text[0]
    cdef Py_ssize_t i
    width[0] = 1
    if code < 0x80:
        return code
    width[0] = min(size, 2 + (code >= 0xE0) + (code >= 0xF0))
    code &= 0x7F >> width[0]
    for i in range(1, width[0]):
        code = (code << 6) | (text[i] & 0x3F)
    return code if 0x80 <= code < CODE_POINTS else 0


def pair_up(
    const uint8_t[::1] text, const uint8_t[::1] glue, uint8_t[::1] out, int64_t[::1] offsets
):
    """For each space, pack the token before it, `glue`, the token after it and a space.

    `glue` is two bytes. `out` is three times the size of `text`; `offsets` has a place more than
    there are spaces.
    """
    cdef Py_ssize_t at, start = 0, before = -1, used = 0, pairs = 0, size = text.shape[0]
    offsets[0] = 0
    with nogil:
        for at in range(size + 1):
            if at < size and text[at] != c' ' and text[at] != c'\n':
                continue
            if before >= 0:
                memcpy(&out[used], &text[before], start - 1 - before)
                used += start - 1 - before
                memcpy(&out[used], &glue[0], 2)
                memcpy(&out[used + 2], &text[start], at - start)
                used += 2 + at - start + 1
                out[used - 1] = c' '
                pairs += 1
                offsets[pairs] = used
            before = start if at < size and text[at] == c' ' else -1
            start = at + 1


def join_pairs(uint8_t[::1] text, const int32_t[::1] phrases, bint taken):
    """Turn the n-th space into _ if `phrases[n]` is not negative, using no token twice.

    `taken` says whether the first token is already in a phrase; the result, whether the last is.
    """
    cdef Py_ssize_t at, pair = 0
    with nogil:
        for at in range(text.shape[0]):
            if text[at] == c'\n':
                taken = False
            elif text[at] == c' ':
                taken = phrases[pair] >= 0 and not taken
                pair += 1
                if taken:
                    text[at] = c'_'
    return taken


def select_tokens(
    const uint8_t[::1] text, const uint8_t[::1] dropped, const int64_t[::1] offsets,
    bytes prefixes, bint tagged, bint write_tags, uint8_t[::1] out,
):
    """Copy the line feeds and the tokens that are wanted, and return their size.

    `dropped` is packed in byte order. A `tagged` token is dropped by its form alone too, and is
    kept only if its tag starts with one of `prefixes`, each of which ends with a space.
    """
    cdef Py_ssize_t start = 0, end, form_end, size, used = 0
    cdef const char* starts = prefixes
    cdef bint wanted
    with nogil:
        while start < text.shape[0]:
            end = form_end = start
            while end < text.shape[0] and text[end] != c' ' and text[end] != c'\n':
                form_end = end if text[end] == c'/' else form_end
                end += 1
            wanted = end > start and not is_listed(&text[start], end - start, dropped, offsets)
            if wanted and tagged:
                wanted = has_prefix(&text[form_end] + 1, end - form_end - 1, starts)
                wanted &= not is_listed(&text[start], form_end - start, dropped, offsets)
            if wanted:
                if used and out[used - 1] != c'\n':
                    out[used] = c' '
                    used += 1
                size = (form_end if tagged and not write_tags else end) - start
                memcpy(&out[used], &text[start], size)
                used += size
            if end < text.shape[0] and text[end] == c'\n':
                out[used] = c'\n'
                used += 1
            start = end + 1
    return used


cdef inline bint is_listed(
    const uint8_t* word, Py_ssize_t size, const uint8_t[::1] words, const int64_t[::1] offsets
) noexcept nogil:
    cdef Py_ssize_t low = 0, high = offsets.shape[0] - 1, middle, length, order
    while low < high:
        middle = (low + high) // 2
        length = offsets[middle + 1] - offsets[middle]
        order = memcmp(word, &words[offsets[middle]], min(size, length)) or size - length
        if order == 0:
            return True
        if order > 0:
            low = middle + 1
        else:
            high = middle
    return False


cdef inline bint has_prefix(const uint8_t* tag, Py_ssize_t size, const char* starts) noexcept nogil:
    cdef Py_ssize_t length
    while starts[0]:
        length = strchr(starts, c' ') - starts
        if length <= size and memcmp(tag, starts, length) == 0:
            return True
        starts += length + 1
    return False
