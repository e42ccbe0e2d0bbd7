"""Words packed end to end as UTF-8: word i is text[offsets[i]:offsets[i + 1]].

Callers vouch that the offsets rise and stay inside the text.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp


def pack(words, int64_t[::1] offsets):
    """Return the text of `words`, and fill in its offsets."""
    cdef bytearray text = bytearray()
    cdef Py_ssize_t row
    offsets[0] = 0
    for row in range(offsets.shape[0] - 1):
        text += str.encode(words[row], "utf-8", "surrogateescape")
        offsets[row + 1] = len(text)
    return bytes(text)


def unpack(const uint8_t[::1] text, const int64_t[::1] offsets):
    cdef const char* first = <const char*>&text[0]
    cdef Py_ssize_t row
    return [
        PyUnicode_DecodeUTF8(
            first + offsets[row], offsets[row + 1] - offsets[row], "surrogateescape"
        )
        for row in range(offsets.shape[0] - 1)
    ]


cdef inline Py_ssize_t find_slot(
    const uint8_t* text, const int64_t* offsets, const int32_t* slots, Py_ssize_t slot_count,
    const uint8_t* word, Py_ssize_t size,
) noexcept nogil:
    """The slot that holds the word's row, or else the empty one where it belongs."""
    cdef uint64_t code = 0
    cdef Py_ssize_t i, slot, row
    for i in range(size):
        code = (code + word[i] + 1) * 0x9E3779B97F4A7C15ULL
        code ^= code >> 32
    slot = code & (slot_count - 1)
    while slots[slot] >= 0:
        row = slots[slot]
        if offsets[row + 1] - offsets[row] == size and not memcmp(text + offsets[row], word, size):
            break
        slot = (slot + 1) & (slot_count - 1)
    return slot


def fill_slots(const uint8_t[::1] text, const int64_t[::1] offsets, int32_t[::1] slots):
    """Enter each word's first row in a roomy table of -1s, whose size is a power of two."""
    cdef Py_ssize_t row, slot
    with nogil:
        for row in range(offsets.shape[0] - 1):
            slot = find_slot(
                &text[0], &offsets[0], &slots[0], slots.shape[0],
                &text[offsets[row]], offsets[row + 1] - offsets[row],
            )
            if slots[slot] < 0:
                slots[slot] = row


def find_row(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int32_t[::1] slots, bytes word
):
    """The first row of `word`, or -1."""
    return slots[find_slot(&text[0], &offsets[0], &slots[0], slots.shape[0], word, len(word))]


def find_rows(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int32_t[::1] slots,
    const uint8_t[::1] words, const int64_t[::1] word_offsets, int64_t[::1] rows,
):
    """Write `find_row` of each packed word."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            rows[i] = slots[find_slot(
                &text[0], &offsets[0], &slots[0], slots.shape[0],
                &words[word_offsets[i]], word_offsets[i + 1] - word_offsets[i],
            )]
