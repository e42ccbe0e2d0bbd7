"""Words packed end to end as UTF-8: word i is text[offsets[i]:offsets[i + 1]].

Callers vouch that the offsets rise and stay inside the text.
"""

from numbers import Integral

import numpy as np

from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy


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


cdef class Finder:
    """Holds the arrays, since passing them would cost far more than one search."""

    cdef const uint8_t[::1] text
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] slots

    def __init__(self, text, offsets, slots):
        self.text, self.offsets, self.slots = text, offsets, slots

    def row(self, word, /):
        """The first row of a str, or of an int's digits. None if there is none."""
        cdef int32_t row = self.find(word)
        return row if row >= 0 else None

    cdef int32_t find(self, word) except -2:
        cdef const char* key
        cdef Py_ssize_t size
        if not isinstance(word, str):
            if type(word) is bool or not isinstance(word, (int, Integral)):
                return -1
            word = str(word)
        try:
            key = PyUnicode_AsUTF8AndSize(word, &size)
        except UnicodeEncodeError:
            try:
                word = word.encode(errors="surrogateescape")
            except UnicodeEncodeError:  # Half of a surrogate pair, which no file can hold.
                return -1
            key, size = word, len(word)
        return self.slots[find_slot(
            &self.text[0], &self.offsets[0], &self.slots[0], self.slots.shape[0],
            <const uint8_t*>key, size,
        )]


cdef extern from *:
    """
    /* How a NumPy array begins. Its inline PyArray_DATA makes that a part of its ABI. */
    typedef struct { PyObject_HEAD char* data; } ArrayHead;
    """
    ctypedef struct ArrayHead:
        char* data
    void __builtin_prefetch(const void* address)


cdef class VectorCopier:
    """Copies a word's vector in half the time that indexing and copying take in NumPy."""

    cdef Finder finder
    cdef const float[:, :] rows
    cdef object matrix, is_stale, empty, dim, dtype

    def __init__(self, Finder finder, matrix, is_stale):
        self.finder, self.matrix, self.is_stale = finder, matrix, is_stale
        self.dim, self.dtype = matrix.shape[1], matrix.dtype
        is_plain = type(matrix) is np.ndarray and matrix.dtype == np.float32
        if is_plain and matrix.strides[1] == 4 and len(matrix) == len(finder.offsets) - 1:
            self.rows, self.empty = matrix, np.empty

    def copy(self, word, /):
        """None if the word has no row, or if `is_stale()` after it was read."""
        cdef int32_t row = self.finder.find(word)
        if row < 0:
            return None
        if self.empty is None:
            vector = self.matrix[row].copy()
        else:
            __builtin_prefetch(&self.rows[row, 0])
            vector = self.empty(self.dim, self.dtype)
            memcpy((<ArrayHead*><void*>vector).data, &self.rows[row, 0], 4 * self.rows.shape[1])
        return None if self.is_stale is not None and self.is_stale() else vector


def find_rows(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int32_t[::1] slots,
    const uint8_t[::1] words, const int64_t[::1] word_offsets, int64_t[::1] rows,
):
    """Write the first row of each packed word, or -1."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            rows[i] = slots[find_slot(
                &text[0], &offsets[0], &slots[0], slots.shape[0],
                &words[word_offsets[i]], word_offsets[i + 1] - word_offsets[i],
            )]
