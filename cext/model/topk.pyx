"""Exact search, a block of rows at a time: measure the rows, then keep each query's best."""

from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int64_t

from simd cimport LANES, load, prefetch_row, splat, store, vec


cdef extern from "tiles.h" nogil:
    void store_four_sums(float* target, const vec* four)


cdef extern from * nogil:
    """
    static inline int any_above(const vec *values, int count, float bound) {
        ivec above = {0};
        for (int i = 0; i < count; i++) above |= values[i] > splat(bound);
        uint64_t words[LANES / 2], any = 0;
        __builtin_memcpy(words, &above, sizeof above);
        for (int i = 0; i < LANES / 2; i++) any |= words[i];
        return any != 0;
    }
    """
    bint any_above(const vec* values, int count, float bound)


cdef enum:
    # Candidates are scored a strip at a time, in registers.
    VECTORS = 8
    STRIP = VECTORS * LANES
    PREFETCH_FLOATS = 2048

COLUMN_MULTIPLE = STRIP


def measure(
    const float[:, :] block, const float[:, ::1] vectors, float[:, ::1] dots, float[::1] scales
):
    """Fill in `dots[vector, row]`, and `scales[row]`: 1 over the row's length, or 0 if it has none.

    The block is read from memory once. Its rows may be padded, but not strided within.
    """
    cdef int64_t rows = block.shape[0], dim = block.shape[1], group, first, count, vector, i
    cdef int64_t ahead = PREFETCH_FLOATS // dim + 4
    cdef const float* four[4]
    cdef const float* others[4]
    cdef float sums[4]
    cdef float fresh[LANES]
    for i in range(LANES):
        fresh[i] = i >= LANES - dim % LANES
    with nogil:
        for group in range((rows + 3) // 4):
            first = 4 * group
            count = min(4, rows - first)
            for i in range(4):
                four[i] = &block[min(first + i, rows - 1), 0]
                prefetch_row(&block[min(first + i + ahead, rows - 1), 0], dim)
            four_dots(four, four, dim, fresh, sums)
            for i in range(count):
                scales[first + i] = sums[i]
            for vector in range(vectors.shape[0]):
                others[0] = others[1] = others[2] = others[3] = &vectors[vector, 0]
                four_dots(four, others, dim, fresh, sums)
                for i in range(count):
                    dots[vector, first + i] = sums[i]
        for i in range(rows):
            scales[i] = 1 / sqrtf(scales[i])
        for i in range(rows):
            if not 1e-15 < scales[i] < 1e15:
                scales[i] = extreme_scale(&block[i, 0], dim)


cdef inline void four_dots(
    const float** left, const float** right, int64_t dim, const float* fresh, float* dots
) noexcept nogil:
    """A last load overlaps the one before it, and `fresh` is 1 in the lanes that are new."""
    cdef vec sums[4]
    cdef int64_t step, i
    if dim < LANES:
        for i in range(4):
            dots[i] = 0
            for step in range(dim):
                dots[i] += left[i][step] * right[i][step]
        return
    for i in range(4):
        sums[i] = load(fresh) * load(left[i] + dim - LANES) * load(right[i] + dim - LANES)
    for step in range(dim // LANES):
        for i in range(4):
            sums[i] += load(left[i] + step * LANES) * load(right[i] + step * LANES)
    store_four_sums(dots, sums)


cdef float extreme_scale(const float* row, int64_t dim) noexcept nogil:
    """Squares leave the range of float32 long before the vectors do."""
    cdef double total = 0
    cdef int64_t i
    for i in range(dim):
        total += <double>row[i] * row[i]
    return 1 / sqrt(total) if total > 1e-74 else 0


def keep_best(
    const float[:, ::1] dots,
    const float[::1] scales,
    int64_t first_row,
    int64_t rows,
    const int64_t[::1] starts,
    const int64_t[::1] terms,
    const float[::1] weights,
    bint multiply,
    float[:, ::1] best_scores,
    int64_t[:, ::1] best_rows,
):
    """Offer `rows` candidates to each query's heap, whose root is the worst one kept.

    `dots[term, column] * scales[column]` is a similarity; both are padded to `COLUMN_MULTIPLE`.
    Query q is made of `terms` and `weights` from `starts[q]` to `starts[q + 1]`.
    """
    cdef vec strip[VECTORS]
    cdef float scores[STRIP]
    cdef int64_t query, step, column, first, count, i, k = best_scores.shape[1]
    cdef int64_t stride = dots.shape[1]
    cdef float* heap
    with nogil:
        for query in range(best_scores.shape[0]):
            first = starts[query]
            count = starts[query + 1] - first
            heap = &best_scores[query, 0]
            for step in range((rows + STRIP - 1) // STRIP):
                column = step * STRIP
                if multiply:
                    product(strip, &dots[0, column], stride, &scales[column],
                            &terms[first], &weights[first], count)
                else:
                    weighted_sum(strip, &dots[0, column], stride, &scales[column],
                                 &terms[first], &weights[first], count)
                if not any_above(strip, VECTORS, heap[0]):
                    continue
                for i in range(VECTORS):
                    store(scores + i * LANES, strip[i])
                for i in range(min(<int64_t>STRIP, rows - column)):
                    if scores[i] > heap[0]:
                        replace_root(
                            heap, &best_rows[query, 0], k, scores[i], first_row + column + i
                        )


cdef inline void weighted_sum(
    vec* strip, const float* dots, int64_t stride, const float* scales,
    const int64_t* terms, const float* weights, int64_t count,
) noexcept nogil:
    cdef int64_t term, i
    for i in range(VECTORS):
        strip[i] = splat(0)
    for term in range(count):
        for i in range(VECTORS):
            strip[i] += splat(weights[term]) * load(dots + terms[term] * stride + i * LANES)
    for i in range(VECTORS):
        strip[i] *= load(scales + i * LANES)


cdef inline void product(
    vec* strip, const float* dots, int64_t stride, const float* scales,
    const int64_t* terms, const float* weights, int64_t count,
) noexcept nogil:
    """3CosMul (Levy and Goldberg, 2014), with cosines moved into [0, 1]."""
    cdef vec above, below, cosine
    cdef int64_t term, i
    for i in range(VECTORS):
        above = below = splat(1)
        for term in range(count):
            cosine = load(dots + terms[term] * stride + i * LANES) * load(scales + i * LANES)
            if weights[term] > 0:
                above *= splat(0.5) * cosine + splat(0.5)
            else:
                below *= splat(0.5) * cosine + splat(0.5)
        strip[i] = above / (below + splat(1e-6))


cdef void replace_root(
    float* scores, int64_t* rows, int64_t size, float score, int64_t row
) noexcept nogil:
    """Of equal scores the later row is the worse, and `row` is later than all that are kept."""
    cdef int64_t parent = 0, child = 1
    while child < size:
        if child + 1 < size and (
            scores[child + 1] < scores[child]
            or (scores[child + 1] == scores[child] and rows[child + 1] > rows[child])
        ):
            child += 1
        if score <= scores[child]:
            break
        scores[parent], rows[parent] = scores[child], rows[child]
        parent, child = child, 2 * child + 1
    scores[parent], rows[parent] = score, row
