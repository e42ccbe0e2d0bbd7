"""Passes over UTF-8 that find or remove what would make equal text count differently."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy, memmove, memset

from utf8 cimport is_space, valid_prefix

ctypedef fused offset_t:
    int32_t
    int64_t


cdef inline Py_ssize_t wide_space_size(const uint8_t* at, Py_ssize_t room) noexcept nogil:
    if at[0] == 0xC2:
        return 2 if room >= 2 and (at[1] == 0x85 or at[1] == 0xA0) else 0
    if room < 3 or at[1] & 0xC0 != 0x80 or at[2] & 0xC0 != 0x80:
        return 0
    cdef uint32_t code = (at[0] & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
    if 0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xFEFF):
        return 3
    return 0


def blank_wide_spaces(uint8_t[::1] text):
    """Overwrite white space beyond ASCII, and byte order marks, with plain spaces."""
    cdef const uint8_t* leads = b"\xC2\xE1\xE2\xE3\xEF"
    cdef uint8_t* end = &text[text.shape[0]]
    cdef uint8_t* at
    cdef int i
    with nogil:
        for i in range(5):
            at = <uint8_t*>memchr(&text[0], leads[i], text.shape[0])
            while at:
                memset(at, c" ", wide_space_size(at, end - at))
                at = <uint8_t*>memchr(at + 1, leads[i], end - at - 1)


def find_broken(const uint8_t[::1] text):
    """The offset of the first NUL or byte that is not UTF-8, or -1."""
    cdef Py_ssize_t valid
    with nogil:
        valid = valid_prefix(&text[0], text.shape[0])
    return valid if valid < text.shape[0] else -1


def blank_broken_tokens(uint8_t[::1] text):
    """Overwrite tokens that are not text with spaces. Returns how many stay, and how many go."""
    cdef Py_ssize_t end, start = 0, kept = 0, dropped = 0
    with nogil:
        for end in range(text.shape[0] + 1):
            if end < text.shape[0] and not is_space(text[end]):
                continue
            if valid_prefix(&text[start], end - start) == end - start:
                kept += end > start
            else:
                memset(&text[start], c" ", end - start)
                dropped += 1
            start = end + 1
    return kept, dropped


def join_lines(const uint8_t[::1] text, const offset_t[::1] offsets, bint one_line):
    """Each packed text and an LF. With `one_line`, line breaks within a text become spaces."""
    cdef Py_ssize_t i, row, size, rows = offsets.shape[0] - 1
    lines = PyByteArray_FromStringAndSize(NULL, offsets[rows] - offsets[0] + rows)
    cdef char* out = lines
    with nogil:
        for row in range(rows):
            size = offsets[row + 1] - offsets[row]
            memcpy(out, &text[offsets[row]], size)
            for i in range(size * one_line):
                out[i] = c" " if out[i] in b"\n\r" else out[i]
            out[size] = c"\n"
            out += size + 1
    return lines


def count_spaces(const uint8_t[::1] text):
    cdef Py_ssize_t i, total = 0
    with nogil:
        for i in range(text.shape[0]):
            total += is_space(text[i])
    return total


def count_line_ends(const uint8_t[::1] text):
    """LF, CRLF and CR count one each."""
    cdef Py_ssize_t i, start, total = 0, last = text.shape[0] - 1
    cdef const uint8_t* at = &text[0]
    cdef uint8_t ends  # A narrow sum vectorises well.
    with nogil:
        for start in range(0, last, 192):
            ends = 0
            for i in range(start, min(start + 192, last)):
                ends += (at[i] == c"\n") | ((at[i] == c"\r") & (at[i + 1] != c"\n"))
            total += ends
    return total + (last >= 0 and at[last] in b"\n\r")


def unfilled(Py_ssize_t size):
    """A buffer to read into. `bytearray(size)` would write to every page under the GIL."""
    return PyByteArray_FromStringAndSize(NULL, size)


def lower_ascii(uint8_t[::1] text):
    cdef uint8_t* at = &text[0]
    cdef Py_ssize_t i, size = text.shape[0]
    with nogil:
        for i in range(size):
            at[i] += 32 * (<uint8_t>(at[i] - c"A") < 26)


def compose_hangul(uint8_t[::1] text):
    """Join jamo into syllables, as NFC does (Unicode, section 3.12). Returns the new length."""
    cdef uint8_t* end = &text[text.shape[0]]
    cdef uint8_t* at
    cdef uint8_t* out
    cdef uint32_t initial, vowel, final, code
    with nogil:
        at = out = <uint8_t*>memchr(&text[0], 0xE1, text.shape[0]) or end
        while end - at >= 10:
            initial, vowel = jamo(at), jamo(at + 3) - 0x61
            if (initial >= 19) | (vowel >= 21):
                out[0], out, at = at[0], out + 1, at + 1
                continue
            # No branches: whether a final or a space follows cannot be predicted.
            final = jamo(at + 6) - 0xA8
            at += 6 + 3 * (final < 27)
            code = 0xAC00 + (initial * 21 + vowel) * 28 + (final + 1) * (final < 27)
            out[0], out[1], out[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F, 0x80 | code & 0x3F
            out[3] = at[0]
            out, at = out + 3 + (at[0] < 0x80), at + (at[0] < 0x80)
        memmove(out, at, end - at)  # The last few are left to Python's NFC, like all else.
    return text.shape[0] - (at - out)


cdef inline uint32_t jamo(const uint8_t* at) noexcept nogil:
    """The character's distance from U+1100 if it is a jamo, or else something large."""
    cdef uint32_t word = 0
    memcpy(&word, at, 4)
    return word >> 2 & 0xC0 | word >> 16 & 0x3F | ((word ^ 0x8084E1) & 0xC0FCFF) << 8


def mark_changeable(
    const uint8_t[::1] text, const int64_t[::1] offsets, uint8_t[::1] kinds, uint8_t[::1] marks
):
    """Mark each packed word, which is valid UTF-8, with the highest kind of its characters.

    `kinds` has one for each code point. A kind of 0 means unseen, and becomes 255.
    """
    cdef Py_ssize_t row, at
    cdef uint32_t code
    cdef uint8_t mark
    cdef int more
    with nogil:
        for row in range(marks.shape[0]):
            mark, at = 0, offsets[row]
            while at < offsets[row + 1]:
                code, at = text[at], at + 1
                if code >= 0x80:
                    more = 1 + (code >= 0xE0) + (code >= 0xF0)
                    code &= 0x3F >> more
                    for _ in range(more):
                        code, at = code << 6 | text[at] & 0x3F, at + 1
                if not kinds[code]:
                    kinds[code] = 255
                mark = max(mark, kinds[code])
            marks[row] = mark
