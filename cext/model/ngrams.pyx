"""Hashing the n-grams of packed words, and averaging the rows that they pick."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) nogil

cdef enum:
    FLOATS_PER_CACHE_LINE = 16
    ROWS_AHEAD = 8


def hash_ngrams(
    const uint8_t[::1] text, const int64_t[::1] offsets,
    int minn, int maxn, int min_bytes, uint32_t bucket_count,
    int64_t[::1] cursors, int32_t[::1] buckets,
):
    """Write each word's buckets at its cursor, and advance it. With None for buckets, just count.

    This is fastText's scheme: n-grams of UTF-8 characters in "<word>", but for the bare brackets.
    """
    cdef Py_ssize_t row
    cdef int32_t* first = NULL if buckets is None else &buckets[0]
    with nogil:
        for row in range(offsets.shape[0] - 1):
            cursors[row] += hash_word(
                &text[offsets[row]], offsets[row + 1] - offsets[row], minn, maxn, min_bytes,
                bucket_count, first + cursors[row] if first else NULL,
            )


cdef inline uint8_t bracketed(const uint8_t* word, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    return c'<' if at < 0 else c'>' if at >= size else word[at]


cdef inline bint continues_character(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline Py_ssize_t hash_word(
    const uint8_t* word, Py_ssize_t size, int minn, int maxn, int min_bytes,
    uint32_t bucket_count, int32_t* buckets,
) noexcept nogil:
    cdef Py_ssize_t start, at, count = 0
    cdef uint32_t code
    cdef int n
    if size == 0:
        return 0
    for start in range(-1, size):
        if continues_character(bracketed(word, size, start)):
            continue
        code, at, n = 2166136261U, start, 0
        while at <= size and n < maxn:
            while True:
                # FNV-1a, but over sign-extended bytes, as in every published fastText model.
                code = (code ^ <uint32_t><signed char>bracketed(word, size, at)) * 16777619U
                at += 1
                if not continues_character(bracketed(word, size, at)):
                    break
            n += 1
            if n >= minn and at - start >= min_bytes and not (n == 1 and start < 0):
                if buckets:
                    buckets[count] = code % bucket_count
                count += 1
    return count


def add_rows(
    const float[:, :] table, const int64_t[::1] offsets, const int32_t[::1] buckets,
    float[:, ::1] sums,
):
    """Add to each word's sum the table's rows at its buckets. Each row must be contiguous."""
    cdef Py_ssize_t word, i, column, dim = sums.shape[1]
    cdef const float* row
    cdef float* total
    with nogil:
        for word in range(sums.shape[0]):
            total = &sums[word, 0]
            for i in range(offsets[word], offsets[word + 1]):
                if i + ROWS_AHEAD < buckets.shape[0]:
                    row = &table[buckets[i + ROWS_AHEAD], 0]
                    for column in range(dim // FLOATS_PER_CACHE_LINE + 1):
                        prefetch(row + column * FLOATS_PER_CACHE_LINE)
                if buckets[i] < 0:  # It was pruned.
                    continue
                row = &table[buckets[i], 0]
                for column in range(dim):
                    total[column] += row[column]
