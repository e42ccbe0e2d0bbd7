"""Exact search: score a block of rows, and keep each query's best in a heap.

A heap holds 64-bit keys that sort as the answers do: a score's bits, then its row's, inverted so
that the earlier of two equal rows wins. The root is the worst key kept, and 0 is an empty place.
Rows may be padded, but not strided within.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport INFINITY, sqrt, sqrtf
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from simd cimport LANES, load, splat, store, vec


cdef extern from "row_dots.h" nogil:
    void row_dots(
        const float* rows, long stride, long count, long dim, const float* vector,
        float* dots, float* squares,
    )
    bint any_above(const vec* values, int count, float bound)


cdef extern from *:
    """
    #define new_named_tuple(type, args) PyTuple_Type.tp_new((PyTypeObject*)type, args, NULL)
    """
    # As `tuple.__new__`, without the checks that take longer than the call.
    object new_named_tuple(type type, tuple arguments)


cdef enum:
    # Rows are scored a strip at a time, in registers.
    VECTORS = 8
    STRIP = VECTORS * LANES

COLUMN_MULTIPLE = STRIP


cdef struct Rows:
    const float* first
    int64_t count, stride, dim


cdef struct Queries:
    int64_t count
    const int64_t* starts  # NULL if each vector is a query.
    const int64_t* terms
    const float* weights
    bint multiply
    bint skip_zeros  # Rows whose scale is 0 are no answers.


def normalize(const float[:, :] rows, float[:, ::1] out):
    """Write each row at length 1, or as zeros if it has no length."""
    cdef float scales[STRIP]
    cdef int64_t first, i, column
    cdef Rows strip
    with nogil:
        for first from 0 <= first < rows.shape[0] by STRIP:
            strip = strip_at(rows, first)
            measure(strip, NULL, NULL, scales, True)
            for i in range(strip.count):
                for column in range(strip.dim):
                    out[first + i, column] = strip.first[i * strip.stride + column] * scales[i]


def scan(
    const float[:, :] block, int64_t first_row, const float[:, ::1] vectors, combinations,
    bint cosine, bint skip_zeros, uint64_t[:, ::1] heaps, const float[:, ::1] products=None,
):
    """Offer the rows of `block` to each query's heap.

    `products`, if given, is `vectors @ block.T`, with columns padded to `COLUMN_MULTIPLE`.
    """
    cdef Queries queries = queries_of(combinations, heaps.shape[0], skip_zeros)
    cdef bint computes = products is None
    cdef int64_t width = STRIP if computes else products.shape[1], first, i
    # A scale for each column, and then the dot products, unless they were given.
    cdef float* scales = <float*>malloc((1 + computes * vectors.shape[0]) * width * sizeof(float))
    if not scales:
        raise MemoryError
    cdef float* dots = scales + width
    cdef Rows strip
    with nogil:
        for i in range((1 + computes * vectors.shape[0]) * width):
            scales[i] = 1
        for first from 0 <= first < block.shape[0] by STRIP:
            strip = strip_at(block, first)
            if computes:
                measure(strip, &vectors[0, 0], dots, scales, cosine)
                for i in range(1, vectors.shape[0]):
                    multiply_rows(strip, &vectors[i, 0], dots + i * STRIP)
                keep_best(queries, dots, width, scales, first_row + first, strip.count, heaps)
            else:
                measure(strip, NULL, NULL, scales + first, cosine)
        if not computes:
            keep_best(queries, &products[0, 0], width, scales, first_row, block.shape[0], heaps)
    free(scales)


def offer(
    const float[:, ::1] products, const float[::1] scales, int64_t first_row, int64_t rows,
    combinations, bint skip_zeros, uint64_t[:, ::1] heaps,
):
    """As `scan`, for rows whose similarities are `products * scales`. Both are padded."""
    cdef Queries queries = queries_of(combinations, heaps.shape[0], skip_zeros)
    with nogil:
        keep_best(queries, &products[0, 0], products.shape[1], &scales[0], first_row, rows, heaps)


cdef Queries queries_of(combinations, int64_t count, bint skip_zeros):
    """It points into the arrays of `combinations`."""
    cdef const int64_t[::1] starts, terms
    cdef const float[::1] weights
    if combinations is None:
        return Queries(count, NULL, NULL, NULL, False, skip_zeros)
    starts, terms, weights, multiply = combinations
    return Queries(count, &starts[0], &terms[0], &weights[0], multiply, skip_zeros)


def decode(const uint64_t[:, ::1] keys, int64_t[:, ::1] rows, float[:, ::1] scores):
    """Write the rows and scores of each query's last keys, last first. An empty place is row -1."""
    cdef Py_ssize_t query, i
    cdef uint64_t key
    for query in range(rows.shape[0]):
        for i in range(rows.shape[1]):
            key = keys[query, keys.shape[1] - 1 - i]
            rows[query, i], scores[query, i] = row_of(key), score_of(key)


def name_rows(
    const uint64_t[:, ::1] keys, list excluded, Py_ssize_t k, bytes text,
    const int64_t[::1] offsets, type pair,
):
    """For each query, a `pair` of packed word and score for its last `k` keys not in `excluded`."""
    cdef Py_ssize_t query, i, row
    cdef list answers = [], found
    cdef const char* letters = text
    for query in range(keys.shape[0]):
        found, own_rows = [], excluded[query]
        for i in range(keys.shape[1] - 1, -1, -1):
            row = row_of(keys[query, i])
            if row < 0 or len(found) == k:
                break
            if row not in own_rows:
                word = PyUnicode_DecodeUTF8(
                    letters + offsets[row], offsets[row + 1] - offsets[row], "surrogateescape"
                )
                found.append(new_named_tuple(pair, ((word, score_of(keys[query, i])),)))
        answers.append(found)
    return answers


cdef inline Rows strip_at(const float[:, :] rows, int64_t first) noexcept nogil:
    cdef int64_t stride = rows.strides[0] // <int64_t>sizeof(float)
    return Rows(&rows[first, 0], min(<int64_t>STRIP, rows.shape[0] - first), stride, rows.shape[1])


cdef void measure(
    Rows strip, const float* vector, float* dots, float* scales, bint cosine
) noexcept nogil:
    """Write each row's dot product with any vector, and its scale.

    That is 0 for a zero row, and otherwise 1 over its length, or just 1 without `cosine`.
    """
    cdef int64_t i, extremes = 0
    cdef const float* rows
    for i from 0 <= i < strip.count by LANES:
        rows = strip.first + i * strip.stride
        if dots:
            row_dots(rows, strip.stride, strip.count - i, strip.dim, vector, dots + i, scales + i)
        else:
            row_dots(rows, strip.stride, strip.count - i, strip.dim, NULL, NULL, scales + i)
    for i in range(strip.count):
        scales[i] = 1 / sqrtf(scales[i])
        extremes += not is_ordinary(scales[i])
    for i in range(strip.count if extremes else 0):
        if not is_ordinary(scales[i]):
            scales[i] = extreme_scale(strip.first + i * strip.stride, strip.dim)
    for i in range(0 if cosine else strip.count):
        scales[i] = scales[i] != 0


cdef void multiply_rows(Rows strip, const float* vector, float* dots) noexcept nogil:
    cdef int64_t i
    for i from 0 <= i < strip.count by LANES:
        row_dots(
            strip.first + i * strip.stride, strip.stride, strip.count - i, strip.dim, vector,
            dots + i, NULL,
        )


cdef inline bint is_ordinary(float scale) noexcept nogil:
    return (scale > <float>1e-15) & (scale < <float>1e15)


cdef float extreme_scale(const float* row, int64_t dim) noexcept nogil:
    """Squares leave the range of float32 long before the vectors do."""
    cdef double total = 0
    cdef int64_t i
    for i in range(dim):
        total += <double>row[i] * row[i]
    return 1 / sqrt(total) if total > 1e-74 else 0


cdef void keep_best(
    Queries queries, const float* dots, int64_t stride, const float* scales,
    int64_t first_row, int64_t rows, uint64_t[:, ::1] heaps,
) noexcept nogil:
    """`dots[vector * stride + column] * scales[column]` is a similarity."""
    cdef vec strip[VECTORS]
    cdef float scores[STRIP]
    cdef int64_t query, column, i, lanes, k = heaps.shape[1]
    cdef uint64_t* heap
    cdef float worst
    for query in range(queries.count):
        heap = &heaps[query, 0]
        worst = score_of(heap[0])
        for column from 0 <= column < rows by STRIP:
            if not queries.starts:
                for i in range(VECTORS):
                    strip[i] = load(dots + query * stride + column + i * LANES)
                    strip[i] *= load(scales + column + i * LANES)
            elif queries.multiply:
                product(strip, dots + column, stride, scales + column, queries, query)
            else:
                weighted_sum(strip, dots + column, stride, scales + column, queries, query)
            if not any_above(strip, VECTORS, worst):
                continue
            for lanes in range(VECTORS):
                if not any_above(strip + lanes, 1, worst):
                    continue
                store(scores + lanes * LANES, strip[lanes])
                for i in range(lanes * LANES, min((lanes + 1) * LANES, rows - column)):
                    if scores[i] > worst and (scales[column + i] or not queries.skip_zeros):
                        replace_root(heap, k, key_of(scores[i], first_row + column + i))
                        worst = score_of(heap[0])


cdef inline void weighted_sum(
    vec* strip, const float* dots, int64_t stride, const float* scales, Queries queries,
    int64_t query,
) noexcept nogil:
    cdef int64_t term, i
    cdef const float* row
    for i in range(VECTORS):
        strip[i] = splat(0)
    for term in range(queries.starts[query], queries.starts[query + 1]):
        row = dots + queries.terms[term] * stride
        for i in range(VECTORS):
            strip[i] += splat(queries.weights[term]) * load(row + i * LANES)
    for i in range(VECTORS):
        strip[i] *= load(scales + i * LANES)


cdef inline void product(
    vec* strip, const float* dots, int64_t stride, const float* scales, Queries queries,
    int64_t query,
) noexcept nogil:
    """3CosMul (Levy and Goldberg, 2014), with cosines moved into [0, 1]."""
    cdef vec above, below, cosine
    cdef int64_t term, i
    for i in range(VECTORS):
        above = below = splat(1)
        for term in range(queries.starts[query], queries.starts[query + 1]):
            cosine = load(dots + queries.terms[term] * stride + i * LANES)
            cosine *= load(scales + i * LANES)
            if queries.weights[term] > 0:
                above *= splat(0.5) * cosine + splat(0.5)
            else:
                below *= splat(0.5) * cosine + splat(0.5)
        strip[i] = above / (below + splat(1e-6))


cdef inline void replace_root(uint64_t* heap, int64_t size, uint64_t key) noexcept nogil:
    cdef int64_t parent = 0, child = 1
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if key <= heap[child]:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key


cdef inline uint64_t key_of(float score, int64_t row) noexcept nogil:
    cdef uint32_t bits = 0
    score += 0  # Minus zero becomes zero.
    memcpy(&bits, &score, 4)
    # As integers, negative floats sort backwards and above the positive ones.
    bits ^= 0xFFFFFFFFU if bits >> 31 else 0x80000000U
    return <uint64_t>bits << 32 | ~<uint32_t>row


cdef inline float score_of(uint64_t key) noexcept nogil:
    cdef uint32_t bits = key >> 32
    cdef float score = 0
    bits ^= 0x80000000U if bits >> 31 else 0xFFFFFFFFU
    memcpy(&score, &bits, 4)
    return score if key else -INFINITY


cdef inline int64_t row_of(uint64_t key) noexcept nogil:
    return <int64_t>~<uint32_t>key if key else -1
