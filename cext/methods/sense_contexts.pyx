"""Context vectors of a word's occurrences, and their clustering by direction.

Every float matrix is contiguous, and its rows are a multiple of 16 floats wide.
"""

from libc.math cimport INFINITY, sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove, memset

from simd cimport LANES, add_scaled, lane_sum, load, splat, store, vec

cdef extern from *:
    void __builtin_prefetch(const void* address) noexcept nogil

cdef enum:
    MAX_WINDOW = 32
    ROUNDS = 8

cdef struct Rules:
    int most
    int min_size
    float min_share
    float max_cosine
    float min_cohesion

cdef struct Clusters:
    const float* contexts
    int32_t* labels
    Py_ssize_t total
    Py_ssize_t width
    float* centres
    float* sums
    int64_t* sizes
    Py_ssize_t count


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


def cluster(
    const float[:, ::1] contexts,
    const int64_t[::1] bounds,
    Rules rules,
    float[:, :, ::1] centres,
    int64_t[:, ::1] sizes,
    float[:, ::1] sums,
    int32_t[::1] labels,
):
    """Cluster each word's contexts, which lie between two `bounds`, starting from its `centres`.

    Leaves the centres and sizes of the clusters that pass the `rules`. Other sizes are zero, and so
    are all those of a word with no two such clusters. `sums` and `labels` are scratch space.
    """
    cdef Clusters found
    cdef Py_ssize_t word, unused
    found.width, found.sums = contexts.shape[1], &sums[0, 0]
    with nogil:
        for word in range(centres.shape[0]):
            found.contexts, found.labels = &contexts[bounds[word], 0], &labels[bounds[word]]
            found.total = bounds[word + 1] - bounds[word]
            found.centres, found.sizes = &centres[word, 0, 0], &sizes[word, 0]
            found.count = centres.shape[1]
            while found.count > 1:
                refine(&found)
                if not remove_one(&found, &rules):
                    break
            for unused in range(found.count if found.count > 1 else 0, sizes.shape[1]):
                found.sizes[unused] = 0


cdef void refine(Clusters* found) noexcept nogil:
    """Spherical k-means, until hardly a context moves."""
    cdef Py_ssize_t width = found.width, number, moved
    cdef const float* context
    cdef int32_t label, before
    cdef int step
    memset(found.sums, 0, found.count * width * sizeof(float))
    memset(found.sizes, 0, found.count * sizeof(int64_t))
    for step in range(ROUNDS):
        moved = 0
        for number in range(found.total):
            context = found.contexts + number * width
            label = nearest(context, found.centres, found.count, width)
            if step:
                before = found.labels[number]
                if label == before:
                    continue
                add_scaled(found.sums + before * width, -1, context, width)
                found.sizes[before] -= 1
            add_scaled(found.sums + label * width, 1, context, width)
            found.sizes[label] += 1
            found.labels[number] = label
            moved += 1
        for number in range(found.count):
            normalise(found.centres + number * width, found.sums + number * width, width)
        if moved * 200 <= found.total:
            break


cdef bint remove_one(Clusters* found, const Rules* rules) noexcept nogil:
    """Drop a small cluster, merge two that are alike, or drop a vague one, if there is any."""
    cdef Py_ssize_t width = found.width, a, b, smallest = 0, vaguest = 0, kept = 0, merged = 1
    cdef float cosine, highest = -INFINITY
    for a in range(found.count):
        if found.sizes[a] < found.sizes[smallest]:
            smallest = a
    if found.sizes[smallest] < max(rules.min_size, rules.min_share * found.total):
        return drop(found, smallest)
    for a in range(found.count):
        if cohesion(found, a) < cohesion(found, vaguest):
            vaguest = a
        for b in range(a):
            cosine = mean_product(found, a, b) / (cohesion(found, a) * cohesion(found, b))
            if cosine > highest:
                highest, kept, merged = cosine, b, a
    if highest > rules.max_cosine or found.count > rules.most:
        add_scaled(found.sums + kept * width, 1, found.sums + merged * width, width)
        normalise(found.centres + kept * width, found.sums + kept * width, width)
        return drop(found, merged)
    return cohesion(found, vaguest) < rules.min_cohesion and drop(found, vaguest)


cdef inline bint drop(Clusters* found, Py_ssize_t dropped) noexcept nogil:
    cdef Py_ssize_t width = found.width
    found.count -= 1
    memmove(
        found.centres + dropped * width, found.centres + found.count * width, width * sizeof(float)
    )
    return True


cdef inline float mean_product(const Clusters* found, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """Over pairs of distinct contexts: a context with itself would make a small cluster firm."""
    cdef Py_ssize_t width = found.width, own = found.sizes[a] if a == b else 0
    cdef float total = dot(found.sums + a * width, found.sums + b * width, width)
    return (total - own) / (found.sizes[a] * found.sizes[b] - own)


cdef inline float cohesion(const Clusters* found, Py_ssize_t a) noexcept nogil:
    """The length of the mean context."""
    return sqrtf(max(mean_product(found, a, a), 1e-12))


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


cdef inline void normalise(float* target, const float* source, Py_ssize_t width) noexcept nogil:
    cdef float square = dot(source, source, width)
    cdef float scale = 1 / sqrtf(square) if square > 1e-30 else 0
    cdef Py_ssize_t column
    for column from 0 <= column < width by LANES:
        store(target + column, splat(scale) * load(source + column))
