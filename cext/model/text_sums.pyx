"""Sums for embedding texts. Each result is made by itself, so no bit depends on its batch."""

from libc.stdint cimport int32_t, int64_t

from simd cimport LANES, load, splat, store, vec


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)


cdef enum:
    LINE_END = -1
    AHEAD = 8
    CACHE_LINE_FLOATS = 16
    # A long text is added up in parts, or its last words would vanish in the rounding.
    PART_TOKENS = 1024


def sum_lines(
    const int32_t[::1] ids, const float[:, ::1] table, float[:, ::1] sums, float[::1] part
):
    """Add the table's rows at `ids` to the zeros in `sums`, going to its next row at each -1.

    `part` is a row of zeros to work in. All are padded to cache lines.
    """
    cdef int64_t i, column, line = 0, tokens = 0, width = table.shape[1]
    with nogil:
        for i in range(ids.shape[0]):
            if i + AHEAD < ids.shape[0] and ids[i + AHEAD] != LINE_END:
                for column from 0 <= column < width by CACHE_LINE_FLOATS:
                    prefetch(&table[ids[i + AHEAD], column])
            if ids[i] != LINE_END:
                for column from 0 <= column < width by LANES:
                    store(&part[column], load(&part[column]) + load(&table[ids[i], column]))
                tokens += 1
            if ids[i] == LINE_END or tokens == PART_TOKENS:
                for column from 0 <= column < width by LANES:
                    store(&sums[line, column], load(&sums[line, column]) + load(&part[column]))
                    store(&part[column], splat(0))
                line += ids[i] == LINE_END
                tokens = 0


def multiply(const float[:, ::1] rows, const float[:, ::1] matrix, float[:, ::1] out):
    """`rows @ matrix`, with columns padded to cache lines. BLAS rounds by a row's place."""
    cdef int64_t first, column, step, i, last = rows.shape[0] - 1
    cdef vec sums[8]
    cdef const float* eight[8]
    with nogil:
        for first from 0 <= first <= last by 8:
            for i in range(8):
                eight[i] = &rows[min(first + i, last), 0]
            for column from 0 <= column < matrix.shape[1] by LANES:
                for i in range(8):
                    sums[i] = splat(0)
                for step in range(matrix.shape[0]):
                    for i in range(8):
                        sums[i] += splat(eight[i][step]) * load(&matrix[step, column])
                for i in range(8):
                    store(&out[min(first + i, last), column], sums[i])
