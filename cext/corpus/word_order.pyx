"""Reordering packed words, which are as in packed_words.pyx.

Rank order is by falling count, and then by bytes.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memcmp, memcpy, memmove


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


def pack_entries(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] counts,
    const uint8_t[::1] buckets, int64_t[::1] rows, int64_t[::1] word_starts,
    int64_t[::1] byte_starts,
):
    """An entry for each word, in order of bucket: its size and count as varints, and its text.

    Writes the row that each entry was, and where each of the 256 buckets starts and the last ends.
    """
    cdef int64_t next_word[257]
    cdef int64_t next_byte[257]
    cdef Py_ssize_t row, size
    cdef int bucket
    cdef uint8_t* out
    with nogil:
        word_starts[:] = 0
        byte_starts[:] = 0
        for row in range(counts.shape[0]):
            size = offsets[row + 1] - offsets[row]
            word_starts[buckets[row] + 1] += 1
            byte_starts[buckets[row] + 1] += varint_size(size) + varint_size(counts[row]) + size
        for bucket in range(256):
            next_word[bucket], next_byte[bucket] = word_starts[bucket], byte_starts[bucket]
            word_starts[bucket + 1] += word_starts[bucket]
            byte_starts[bucket + 1] += byte_starts[bucket]
    cdef bytes packed = PyBytes_FromStringAndSize(NULL, byte_starts[256])
    cdef uint8_t* first = <uint8_t*><char*>packed
    with nogil:
        for row in range(counts.shape[0]):
            bucket, size = buckets[row], offsets[row + 1] - offsets[row]
            out = put_varint(put_varint(first + next_byte[bucket], size), counts[row])
            memcpy(out, &text[offsets[row]], size)
            rows[next_word[bucket]] = row
            next_word[bucket] += 1
            next_byte[bucket] = out + size - first
    return packed


def count_entries(const uint8_t[::1] packed):
    cdef Py_ssize_t found = 0
    cdef int64_t size, count
    cdef const uint8_t* at = &packed[0]
    with nogil:
        while at < &packed[packed.shape[0]]:
            at = get_varint(get_varint(at, &size), &count)
            at, found = at + size, found + 1
    return found


def unpack_entries(uint8_t[::1] packed, int64_t[::1] offsets, int64_t[::1] counts):
    """Return the entries' text, and write its offsets and their counts. `packed` is overwritten."""
    cdef Py_ssize_t row
    cdef int64_t size
    cdef const uint8_t* at = &packed[0]
    with nogil:
        offsets[0] = 0
        for row in range(counts.shape[0]):
            at = get_varint(get_varint(at, &size), &counts[row])
            memmove(&packed[offsets[row]], at, size)
            at, offsets[row + 1] = at + size, offsets[row] + size
    return PyBytes_FromStringAndSize(<char*>&packed[0], offsets[counts.shape[0]])


cdef inline int varint_size(uint64_t value) noexcept nogil:
    return 1 if value < 0x80 else 1 + varint_size(value >> 7)


cdef inline uint8_t* put_varint(uint8_t* out, uint64_t value) noexcept nogil:
    """Seven bits a byte, lowest first. The eighth says that more follow."""
    while value >= 0x80:
        out[0], out, value = value | 0x80, out + 1, value >> 7
    out[0] = value
    return out + 1


cdef inline const uint8_t* get_varint(const uint8_t* at, int64_t* value) noexcept nogil:
    cdef int shift = 0
    value[0] = at[0] & 0x7F
    while at[0] & 0x80:
        at, shift = at + 1, shift + 7
        value[0] |= <uint64_t>(at[0] & 0x7F) << shift
    return at + 1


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
