"""Context vectors of a word's occurrences, and their clustering by direction.

Every float matrix is contiguous, and its rows are a multiple of 16 floats wide.
"""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from simd cimport LANES, lane_sum, load, splat, store, vec

cdef extern from *:
    void __builtin_prefetch(const void* address) noexcept nogil

cdef enum:
    MAX_WINDOW = 32


def gather(
    const int32_t[::1] ids,
    const int64_t[::1] positions,
    const float[:, ::1] table,
    int window,
    float[:, ::1] contexts,
):
    """For each position, the sum of its neighbours' rows, at length 1.

    A negative id ends a line, and so the window. A context with no word in it is zero.
    """
    cdef Py_ssize_t width = table.shape[1], count = positions.shape[0], number
    if window > MAX_WINDOW:
        raise ValueError("the window is too wide")
    with nogil:
        for number in range(count):
            if number + 4 < count:
                __builtin_prefetch(&ids[positions[number + 4]] - window)
                __builtin_prefetch(&ids[positions[number + 4]] + window)
            sum_window(ids, positions[number], table, window, &contexts[number, 0])
            normalise(&contexts[number, 0], &contexts[number, 0], width)


def assign(
    const float[:, ::1] contexts,
    const float[:, ::1] centres,
    const int64_t[::1] starts,
    const int64_t[::1] stops,
    int32_t[::1] labels,
):
    """For each context, the nearest of its own span of `centres`, or the span's first on a tie."""
    cdef Py_ssize_t number
    with nogil:
        for number in range(contexts.shape[0]):
            labels[number] = starts[number] + nearest(
                &contexts[number, 0],
                &centres[starts[number], 0],
                stops[number] - starts[number],
                centres.shape[1],
            )


def refine(
    const float[:, ::1] contexts,
    float[:, ::1] centres,
    float[:, ::1] sums,
    int32_t[::1] labels,
    int rounds,
):
    """Spherical k-means from `centres`. Leaves each cluster's sum and each context's label."""
    cdef Py_ssize_t width = contexts.shape[1], clusters = centres.shape[0], number, moved
    cdef int32_t label
    sums[:] = 0
    labels[:] = -1
    with nogil:
        for _ in range(rounds):
            moved = 0
            for number in range(contexts.shape[0]):
                label = nearest(&contexts[number, 0], &centres[0, 0], clusters, width)
                if label == labels[number]:
                    continue
                if labels[number] >= 0:
                    add_scaled(&sums[labels[number], 0], &contexts[number, 0], -1, width)
                add_scaled(&sums[label, 0], &contexts[number, 0], 1, width)
                labels[number] = label
                moved += 1
            for number in range(clusters):
                normalise(&centres[number, 0], &sums[number, 0], width)
            if moved * 200 <= contexts.shape[0]:
                break


cdef inline void sum_window(
    const int32_t[::1] ids,
    Py_ssize_t position,
    const float[:, ::1] table,
    int window,
    float* total,
) noexcept nogil:
    cdef const float* rows[2 * MAX_WINDOW]
    cdef Py_ssize_t found = 0, side, distance, place, column, row
    cdef vec part
    for side in range(-1, 2, 2):
        for distance in range(window):
            place = position + side * (distance + 1)
            if place < 0 or place >= ids.shape[0] or ids[place] < 0:
                break
            # The word itself has one vector for all its senses, so it tells none apart.
            if ids[place] != ids[position]:
                rows[found] = &table[ids[place], 0]
                found += 1
    for column from 0 <= column < table.shape[1] by LANES:
        part = splat(0)
        for row in range(found):
            part = part + load(rows[row] + column)
        store(total + column, part)


cdef inline int32_t nearest(
    const float* context, const float* centres, Py_ssize_t count, Py_ssize_t width
) noexcept nogil:
    cdef int32_t best = 0, centre
    cdef float score, highest = dot(context, centres, width)
    for centre in range(1, count):
        score = dot(context, centres + centre * width, width)
        best = centre if score > highest else best
        highest = score if score > highest else highest
    return best


cdef inline float dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef vec total = splat(0)
    cdef Py_ssize_t column
    for column from 0 <= column < width by LANES:
        total = total + load(a + column) * load(b + column)
    return lane_sum(total)


cdef inline void add_scaled(
    float* target, const float* source, float scale, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t column
    for column from 0 <= column < width by LANES:
        store(target + column, load(target + column) + splat(scale) * load(source + column))


cdef inline void normalise(float* target, const float* source, Py_ssize_t width) noexcept nogil:
    cdef float square = dot(source, source, width)
    cdef float scale = 1 / sqrtf(square) if square > 1e-30 else 0
    cdef Py_ssize_t column
    for column from 0 <= column < width by LANES:
        store(target + column, splat(scale) * load(source + column))
