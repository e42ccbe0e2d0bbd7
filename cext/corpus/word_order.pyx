"""Reordering packed words, which are as in packed_words.pyx.

Rank order is by falling count, and then by bytes.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memcmp, memcpy


cdef struct Entry:
    int64_t count
    uint64_t prefix  # Decides most ties without a visit to the text.
    const uint8_t* start
    Py_ssize_t size
    Py_ssize_t row


cdef inline Entry entry(
    const uint8_t* text, const int64_t* offsets, const int64_t* counts, Py_ssize_t row
) noexcept nogil:
    cdef Py_ssize_t i, size = offsets[row + 1] - offsets[row]
    cdef uint64_t prefix = 0
    for i in range(min(size, 8)):
        prefix |= <uint64_t>text[offsets[row] + i] << (56 - 8 * i)
    return Entry(counts[row], prefix, text + offsets[row], size, row)


cdef inline int compare(const void* left, const void* right) noexcept nogil:
    cdef const Entry* a = <Entry*>left
    cdef const Entry* b = <Entry*>right
    if a.count != b.count:
        return -1 if a.count > b.count else 1
    if a.prefix != b.prefix:
        return -1 if a.prefix < b.prefix else 1
    return memcmp(a.start, b.start, min(a.size, b.size)) or a.size - b.size


cdef Entry* entries(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] counts
) except NULL nogil:
    cdef Entry* made = <Entry*>malloc((counts.shape[0] + 1) * sizeof(Entry))
    cdef Py_ssize_t row
    if not made:
        with gil:
            raise MemoryError
    for row in range(counts.shape[0]):
        made[row] = entry(&text[0], &offsets[0], &counts[0], row)
    return made


def rank(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] counts,
    int64_t[::1] rows,
):
    """Write the rows in rank order."""
    cdef Entry* ranked
    cdef Py_ssize_t i
    with nogil:
        ranked = entries(text, offsets, counts)
        qsort(ranked, counts.shape[0], sizeof(Entry), compare)
        for i in range(counts.shape[0]):
            rows[i] = ranked[i].row
        free(ranked)


def rank_buckets(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] counts,
    dividers, uint8_t[::1] buckets,
):
    """Write how many of `dividers` come before each word. They are under 256, in rank order."""
    cdef Py_ssize_t row, low, high, middle, size = len(dividers[2])
    cdef Entry* sorted_entries = entries(dividers[0], dividers[1], dividers[2])
    cdef Entry word
    with nogil:
        for row in range(counts.shape[0]):
            word = entry(&text[0], &offsets[0], &counts[0], row)
            low, high = 0, size
            while low < high:
                middle = (low + high) // 2
                if compare(sorted_entries + middle, &word) < 0:
                    low = middle + 1
                else:
                    high = middle
            buckets[row] = low
        free(sorted_entries)


def take(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] rows,
    int64_t[::1] new_offsets,
):
    """Return the text of the words in `rows`, and write its offsets."""
    cdef Py_ssize_t i
    with nogil:
        new_offsets[0] = 0
        for i in range(rows.shape[0]):
            new_offsets[i + 1] = new_offsets[i] + offsets[rows[i] + 1] - offsets[rows[i]]
    cdef bytes taken = PyBytes_FromStringAndSize(NULL, new_offsets[rows.shape[0]])
    cdef char* out = taken
    with nogil:
        for i in range(rows.shape[0]):
            memcpy(
                out + new_offsets[i], &text[offsets[rows[i]]], new_offsets[i + 1] - new_offsets[i]
            )
    return taken


def count_lines(const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] counts):
    """`word SP count LF` for each word. Counts are not negative."""
    cdef bytearray lines = bytearray(text.shape[0] + 21 * counts.shape[0])
    cdef char* out = lines
    cdef Py_ssize_t row, i, end = 0
    cdef int64_t rest
    with nogil:
        for row in range(counts.shape[0]):
            memcpy(out + end, &text[offsets[row]], offsets[row + 1] - offsets[row])
            end += offsets[row + 1] - offsets[row]
            out[end] = c" "
            end += 2
            rest = counts[row]
            while rest >= 10:
                rest //= 10
                end += 1
            rest, i = counts[row], end - 1
            while out[i] != c" ":
                out[i] = c"0" + rest % 10
                rest //= 10
                i -= 1
            out[end] = c"\n"
            end += 1
    del lines[end:]
    return lines
