"""GloVe's weighted least squares by AdaGrad, with one sum of squared gradients a row.

Counts are symmetric, so a pair of words is stored once and makes two fits, one each way round.
"""

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int32_t

from simd cimport LANES, by_sign, exp_of_minus, load, prefetch_row, splat, store, vec

cdef extern from "tiles.h" nogil:
    void store_four_sums(float* target, const vec* four)
    void __builtin_prefetch(const void* address, int for_writing)

cdef enum:
    # Pairs that are scored before any is applied, so that the CPU can overlap their arithmetic.
    GROUP = 4
    BATCH = 64  # Pairs weighed at once; a multiple of GROUP and of any build's LANES.
    AHEAD = 8  # Pairs between the prefetch of a word's rows and their use.


cdef packed struct Pair:
    int32_t first
    int32_t second
    float log_count


cdef struct Scalars:
    float bias
    float bias_squares
    float row_squares
    float unused


cdef struct Tables:
    float* words
    float* contexts
    Scalars* scalars  # Two a word: as a word, then as a context.
    Py_ssize_t stride
    Py_ssize_t dim


cdef struct Rule:
    float rate
    float bias_rate
    float row_damping  # What a row's squared gradient is multiplied by before it is summed.
    float log_x_max
    float alpha


cdef struct Fit:
    float* word
    float* context
    Scalars* of_word
    Scalars* of_context


cdef struct Products:  # As store_four_sums writes them.
    float score
    float word_square
    float context_square
    float unused


cdef inline Fit fit_of(const Tables* tables, Py_ssize_t word, Py_ssize_t context) noexcept nogil:
    return Fit(
        tables.words + word * tables.stride,
        tables.contexts + context * tables.stride,
        tables.scalars + 2 * word,
        tables.scalars + 2 * context + 1,
    )


cdef inline void prefetch(const Tables* tables, Py_ssize_t word) noexcept nogil:
    cdef Fit fit = fit_of(tables, word, word)
    prefetch_row(fit.word, tables.dim)
    prefetch_row(fit.context, tables.dim)
    __builtin_prefetch(fit.of_word, 1)


cdef inline void weigh(
    const Pair* pairs, Py_ssize_t count, const Rule* rule, float* weights
) noexcept nogil:
    """min(1, count / x_max) ** alpha, halved where a word meets itself: its two fits are one."""
    cdef vec shortfall
    cdef Py_ssize_t index
    for index in range(BATCH):
        weights[index] = rule.alpha * (rule.log_x_max - pairs[min(index, count - 1)].log_count)
    for index from 0 <= index < BATCH by LANES:
        shortfall = load(weights + index)
        store(weights + index, exp_of_minus(by_sign(shortfall, splat(0), shortfall)))
    for index in range(count):
        if pairs[index].first == pairs[index].second:
            weights[index] /= 2


cdef inline void multiply_both(const Fit* fits, Py_ssize_t dim, Products* products) noexcept nogil:
    cdef vec w, c
    cdef vec sums[2][4]
    cdef Py_ssize_t column, way
    for way in range(2):
        sums[way][0] = sums[way][1] = sums[way][2] = sums[way][3] = splat(0)
    for column from 0 <= column < dim by LANES:
        for way in range(2):
            w, c = load(fits[way].word + column), load(fits[way].context + column)
            sums[way][0] += w * c
            sums[way][1] += w * w
            sums[way][2] += c * c
    for way in range(2):
        store_four_sums(<float*>&products[way], sums[way])


cdef inline float measure(
    const Fit* fit,
    Products products,
    float target,
    float weight,
    float damping,
    float* slopes,
    float* squares,
) noexcept nogil:
    """Add to the fit's four AdaGrad sums, and copy each out with the slope; give the loss."""
    cdef float error = products.score + (fit.of_word.bias + fit.of_context.bias - target)
    cdef float slope = weight * error
    cdef float square = slope * slope
    squares[0] = fit.of_word.row_squares + square * (damping * products.context_square)
    squares[1] = fit.of_context.row_squares + square * (damping * products.word_square)
    squares[2] = fit.of_word.bias_squares + square
    squares[3] = fit.of_context.bias_squares + square
    fit.of_word.row_squares, fit.of_context.row_squares = squares[0], squares[1]
    fit.of_word.bias_squares, fit.of_context.bias_squares = squares[2], squares[3]
    slopes[0] = slopes[1] = slopes[2] = slopes[3] = slope
    return slope * error / 2


cdef inline void descend_both(
    const Fit* both, const float* steps, const Rule* rule, Py_ssize_t dim
) noexcept nogil:
    cdef Fit fits[2]
    cdef vec word_steps[2]
    cdef vec context_steps[2]
    cdef vec w, c
    cdef Py_ssize_t column, way
    for way in range(2):
        fits[way] = both[way]
        word_steps[way] = splat(rule.rate * steps[4 * way])
        context_steps[way] = splat(rule.rate * steps[4 * way + 1])
        fits[way].of_word.bias -= rule.bias_rate * steps[4 * way + 2]
        fits[way].of_context.bias -= rule.bias_rate * steps[4 * way + 3]
    for column from 0 <= column < dim by LANES:
        for way in range(2):
            w, c = load(fits[way].word + column), load(fits[way].context + column)
            store(fits[way].word + column, w - word_steps[way] * c)
            store(fits[way].context + column, c - context_steps[way] * w)


cdef inline float learn_group(
    const Pair* pairs,
    const float* weights,
    Py_ssize_t count,
    const Pair* last,
    const Tables* tables,
    const Rule* rule,
) noexcept nogil:
    cdef Fit fits[2 * GROUP]
    cdef Products products[2 * GROUP]
    cdef float steps[8 * GROUP]  # Four a fit: its two rows, then their biases.
    cdef float squares[8 * GROUP]
    cdef Py_ssize_t pair, index
    cdef float step, loss = 0
    for pair in range(count):
        prefetch(tables, pairs[min(pair + AHEAD, last - pairs)].second)
        fits[2 * pair] = fit_of(tables, pairs[pair].first, pairs[pair].second)
        fits[2 * pair + 1] = fit_of(tables, pairs[pair].second, pairs[pair].first)
        multiply_both(fits + 2 * pair, tables.dim, products + 2 * pair)
    for index in range(2 * count):
        loss += measure(
            fits + index, products[index], pairs[index // 2].log_count, weights[index // 2],
            rule.row_damping, steps + 4 * index, squares + 4 * index,
        )
    for index in range(8 * count):
        step = steps[index] / sqrtf(1 + squares[index])
        # Clipped, or the large first errors would blow up rows, which AdaGrad then freezes.
        steps[index] = step / max(fabsf(step), <float>1)
    for pair in range(count):
        descend_both(fits + 2 * pair, steps + 8 * pair, rule, tables.dim)
    return loss


def learn(
    const Pair[::1] pairs,
    float[:, ::1] words,
    float[:, ::1] contexts,
    float[:, :, ::1] scalars,
    Py_ssize_t dim,
    Rule rule,
):
    """Descend on each pair in turn, and give the summed loss. Rows are padded with zeros."""
    cdef Tables tables = Tables(
        &words[0, 0], &contexts[0, 0], <Scalars*>&scalars[0, 0, 0], words.shape[1], dim
    )
    cdef float weights[BATCH]
    cdef Py_ssize_t start, size = pairs.shape[0]
    cdef double loss = 0
    with nogil:
        for start from 0 <= start < size by GROUP:
            if start % BATCH == 0:
                weigh(&pairs[start], min(size - start, <Py_ssize_t>BATCH), &rule, weights)
            loss += learn_group(
                &pairs[start], weights + start % BATCH, min(size - start, <Py_ssize_t>GROUP),
                &pairs[size - 1], &tables, &rule,
            )
    return loss
