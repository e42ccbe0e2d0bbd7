"""Positional CBOW: each context word is multiplied, lane by lane, by the weights of its offset."""

from libc.stdint cimport uint64_t

from hot_rows cimport Rows, locate
from simd cimport LANES, load, splat, store
from spans cimport Span
from tiles cimport BLOCK, step_rows, sum_rows

cdef extern from * nogil:
    int __builtin_ctzll(uint64_t bits)

cdef enum:
    MOST_OFFSETS = 64  # A window is a mask with a bit for each.
    WORDS_A_WEIGHT_STEP = 16  # The weights are few and slow, so a sample of the words trains them.


cdef struct Positions:
    Rows weights  # A row for each offset from -window to window, but for 0.
    long window, width
    float rate  # Of the weights, as a share of that of the words.
    const uint64_t* dropout  # For each centre. Bit b keeps the position `centre - window + b`.
    float* step_scales
    # The words that each member has kept, and their weights.
    long[BLOCK] kept
    float* kept_words[BLOCK][MOST_OFFSETS]
    float* kept_weights[BLOCK][MOST_OFFSETS]


cdef inline void gather_weighted(
    Positions* self, const Span* span, long member, float** vectors, float* hidden
) noexcept nogil:
    """The mean of the weighted words. `vectors` starts a whole window before the centre."""
    cdef long centre = span.hole[member], window = self.window, count = 0, bit
    cdef long before = centre - span.low[member], after = span.high[member] - centre
    cdef uint64_t one = 1
    cdef uint64_t kept = (((one << before + after + 1) - 1) << window - before) ^ (one << window)
    if kept and kept & self.dropout[centre]:  # Dropout never takes the whole context.
        kept &= self.dropout[centre]
    while kept:
        bit = __builtin_ctzll(kept)
        self.kept_words[member][count] = vectors[bit]
        self.kept_weights[member][count] = locate(&self.weights, bit - (bit > window))
        kept &= kept - 1
        count += 1
    self.kept[member] = count
    sum_rows(
        count, self.kept_words[member], self.kept_weights[member], <float>1 / max(count, 1),
        hidden, self.width,
    )


cdef inline void scatter_weighted(
    Positions* self, const Span* span, long member, float* step
) noexcept nogil:
    cdef float** words = self.kept_words[member]
    cdef float** weights = self.kept_weights[member]
    cdef long column
    for column from 0 <= column < self.width by LANES:
        store(step + column, load(step + column) * load(self.step_scales + column))
    step_rows(self.kept[member], words, weights, NULL, step, self.width)
    if span.hole[member] % WORDS_A_WEIGHT_STEP == 0:
        for column from 0 <= column < self.width by LANES:
            store(step + column, load(step + column) * splat(self.rate * WORDS_A_WEIGHT_STEP))
        step_rows(self.kept[member], weights, words, NULL, step, self.width)


cdef inline void set_step_scales(Positions* self) noexcept nogil:
    """A step passes through the weights twice on its way to the hidden vector. Each dimension's is
    divided by their mean square where that is above 1, or growing weights would diverge.
    """
    cdef long offsets = 2 * self.window, offset, column
    cdef float* weights[MOST_OFFSETS]
    for offset in range(offsets):
        weights[offset] = locate(&self.weights, offset)
    sum_rows(offsets, weights, weights, <float>1 / offsets, self.step_scales, self.width)
    for column in range(self.width):
        self.step_scales[column] = 1 / max(self.step_scales[column], <float>1)
