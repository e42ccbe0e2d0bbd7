"""Exact search: score a block of rows, and keep each query's best in a heap.

A heap holds 64-bit keys that sort as the answers do: a score's bits, then its row's, inverted so
that the earlier of two equal rows wins. The root is the worst key kept, and 0 is an empty place.
Rows may be padded, but not strided within.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport INFINITY, sqrt, sqrtf
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from simd cimport LANES, load, splat, store, vec


cdef extern from "row_dots.h" nogil:
    void row_dots(
        const float* rows, long stride, long count, long dim, const float* vector,
        float* dots, float* squares,
    )
    bint any_above(const vec* values, int count, float bound)


cdef extern from "helpers.h" nogil:
    void run_with_helpers(void (*task)(void*, long) noexcept nogil, void* work, long limit)
    void help_until_idle()
    long missing_helpers(long count)
    long take_next(long* next, long count)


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
    # Threads take this much of a block at a time.
    PART_FLOATS = 1 << 15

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
    uint64_t* heaps
    int64_t k, heap_stride


cdef struct Scan:
    Rows block, vectors
    int64_t first_row
    long* next_row
    bint cosine
    Queries queries
    float* scratch  # For each thread, a strip of scales and then one of products for each vector.


def normalize(const float[:, :] rows, float[:, ::1] out):
    """Write each row at length 1, or as zeros if it has no length."""
    cdef float scales[STRIP]
    cdef int64_t first, i, column
    cdef Rows whole = rows_of(rows), strip
    with nogil:
        for first from 0 <= first < whole.count by STRIP:
            strip = strip_at(whole, first)
            measure(strip, NULL, NULL, scales, True)
            for i in range(strip.count):
                for column in range(strip.dim):
                    out[first + i, column] = strip.first[i * strip.stride + column] * scales[i]


def scan(
    const float[:, :] block, int64_t first_row, const float[:, :] vectors, combinations,
    bint cosine, bint skip_zeros, uint64_t[:, ::1] heaps, long threads,
):
    """Offer the rows of `block` to each query's heaps, which lie side by side, one a thread.

    Threads that are in `serve` join in.
    """
    cdef Queries queries = queries_of(combinations, skip_zeros, heaps, threads)
    cdef float* scratch = <float*>calloc(threads * (1 + vectors.shape[0]) * STRIP, sizeof(float))
    if not scratch:
        raise MemoryError
    cdef long next_row = 0
    cdef Scan work = Scan(
        rows_of(block), rows_of(vectors), first_row, &next_row, cosine, queries, scratch
    )
    with nogil:
        run_with_helpers(scan_parts, &work, threads)
    free(scratch)


def serve():
    """Help with scans for as long as they keep coming."""
    with nogil:
        help_until_idle()


def reserve_helpers(long count):
    """How many calls of `serve` the caller must start, for `count` to be running."""
    return missing_helpers(count)


def row_scales(const float[:, :] block, bint cosine, float[::1] scales):
    """Write the `scales` that `offer` takes."""
    cdef Rows rows = rows_of(block)
    cdef int64_t first
    with nogil:
        for first from 0 <= first < rows.count by STRIP:
            measure(strip_at(rows, first), NULL, NULL, &scales[first], cosine)


def offer(
    const float[:, ::1] products, const float[::1] scales, int64_t first_row, int64_t rows,
    combinations, bint skip_zeros, uint64_t[:, ::1] heaps,
):
    """As `scan`, for rows whose similarities are `products * scales`.

    Both are padded to `COLUMN_MULTIPLE`.
    """
    cdef Queries queries = queries_of(combinations, skip_zeros, heaps, 1)
    with nogil:
        keep_best(queries, &products[0, 0], products.shape[1], &scales[0], first_row, rows)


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


cdef Queries queries_of(combinations, bint skip_zeros, uint64_t[:, ::1] heaps, long threads):
    """It points into the arrays of `combinations`."""
    cdef const int64_t[::1] starts, terms
    cdef const float[::1] weights
    cdef int64_t count = heaps.shape[0], stride = heaps.shape[1]
    cdef Queries queries = Queries(
        count, NULL, NULL, NULL, False, skip_zeros, &heaps[0, 0], stride // threads, stride
    )
    if combinations is not None:
        starts, terms, weights, queries.multiply = combinations
        queries.starts, queries.terms, queries.weights = &starts[0], &terms[0], &weights[0]
    return queries


cdef inline Rows rows_of(const float[:, :] rows) noexcept:
    cdef int64_t stride = rows.strides[0] // <int64_t>sizeof(float)
    return Rows(&rows[0, 0], rows.shape[0], stride, rows.shape[1])


cdef inline Rows strip_at(Rows rows, int64_t first) noexcept nogil:
    cdef int64_t count = min(<int64_t>STRIP, rows.count - first)
    return Rows(rows.first + first * rows.stride, count, rows.stride, rows.dim)


cdef void scan_parts(void* shared, long thread) noexcept nogil:
    cdef Scan work = (<Scan*>shared)[0]
    cdef float* scales = work.scratch + thread * (1 + work.vectors.count) * STRIP
    cdef float* dots = scales + STRIP
    cdef int64_t part = (PART_FLOATS // (work.block.dim * STRIP) + 1) * STRIP, start, first, i
    cdef Rows strip
    work.queries.heaps += thread * work.queries.k
    while (start := take_next(work.next_row, part)) < work.block.count:
        for first from start <= first < min(start + part, work.block.count) by STRIP:
            strip = strip_at(work.block, first)
            measure(strip, work.vectors.first, dots, scales, work.cosine)
            for i in range(1, work.vectors.count):
                multiply_rows(strip, work.vectors.first + i * work.vectors.stride, dots + i * STRIP)
            keep_best(work.queries, dots, STRIP, scales, work.first_row + first, strip.count)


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
    int64_t first_row, int64_t rows,
) noexcept nogil:
    """`dots[vector * stride + column] * scales[column]` is a similarity."""
    cdef vec strip[VECTORS]
    cdef float scores[STRIP]
    cdef int64_t query, column, i, lanes, k = queries.k
    cdef uint64_t* heap
    cdef float worst
    for query in range(queries.count):
        heap = queries.heaps + query * queries.heap_stride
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
