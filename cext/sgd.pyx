"""The one update behind skip-gram and CBOW, with every loss, with or without subwords.

Four neighbouring positions form a block. Each has a hidden vector, made from its source words.
The block meets a list of output rows as one small dense product, in which tables of hits and
tries say which pairs count. Overlapping windows thus load and store each row once between them.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from hot_rows cimport Rows, copy_all, locate, merge_all, merge_next
from losses cimport logistic, softmax
from simd cimport LANES, load, splat, store
from tiles cimport BLOCK, TO_BLOCK, TO_ROWS, dot_rows, mix_rows

import numpy as np

BLOCK_SIZE = BLOCK

cdef enum Loss:
    NEGATIVE, HIERARCHICAL, SOFTMAX

cdef enum:
    BLOCKS_AHEAD = 3
    MOST_PREFETCHED = 256
    RECENT_NODES = 256

cdef struct Span:
    # Member m takes the positions from low[m] to high[m], except hole[m]: size[m] in all.
    int32_t first, stop
    int32_t[BLOCK] low, high, hole
    float[BLOCK] size


def learn(network, chunk):
    """Train on a chunk in place; see `w2vcli.train.network`. Gives (summed loss, predictions)."""
    cdef Worker worker = Worker(network, chunk)
    cdef double first_rate = chunk.rates[0], last_rate = chunk.rates[1]
    with nogil:
        worker.run(first_rate, last_rate)
    return worker.loss, worker.predictions


cdef inline void mark(const Span* span, int32_t position, float* takes) noexcept nogil:
    cdef int member
    for member in range(BLOCK):
        takes[member] = (
            (position >= span.low[member])
            & (position <= span.high[member])
            & (position != span.hole[member])
        )


cdef inline void add_scaled(float* to, float scale, const float* row, long width) noexcept nogil:
    cdef long column
    for column from 0 <= column < width by LANES:
        store(to + column, load(to + column) + splat(scale) * load(row + column))


@cython.final
cdef class Worker:
    """All that one thread owns while it trains on one chunk."""

    # The network
    cdef Rows input, output, ngrams
    cdef const int64_t[::1] ngram_offsets, path_offsets
    cdef const int32_t[::1] ngram_buckets, path_nodes
    cdef const uint8_t[::1] path_turns
    cdef bint cbow, mean, subwords
    cdef Loss kind
    cdef long width, outputs
    # The chunk
    cdef const int32_t[::1] words, noise
    cdef const uint16_t[:, ::1] reach
    cdef int32_t length, shared, fresh, rounds, patience
    cdef float noise_weight, rate
    # The block
    cdef Span sources, targets
    cdef float* hidden[BLOCK]
    cdef float** vectors
    cdef float** rows
    cdef float* soon[MOST_PREFETCHED]
    cdef float* scratch
    cdef float* shares
    cdef float* scores
    cdef float* hits
    cdef float* tries
    cdef long count, wanted
    cdef int32_t[RECENT_NODES] recent
    cdef list buffers
    # The result
    cdef double loss
    cdef int64_t predictions

    def __init__(self, network, chunk):
        self.buffers = []
        self.input = self.open(network.input, chunk.hot.get("input"))
        self.output = self.open(network.output, chunk.hot.get("output"))
        self.patience = chunk.patience * 4 - 1
        self.outputs = len(network.output)
        self.width = (network.dim + LANES - 1) // LANES * LANES
        self.cbow, self.mean = network.combine is not None, network.combine == "mean"
        self.kind = <Loss><int>["negative", "hierarchical", "softmax"].index(network.loss)
        self.subwords = network.ngrams is not None
        if self.subwords:
            self.ngrams = self.open(network.ngrams.rows, chunk.hot.get("ngrams"))
            self.ngram_offsets, self.ngram_buckets = network.ngrams[1:]
        self.words, self.reach, self.rounds = chunk.words, chunk.reach, chunk.rounds
        self.length = len(chunk.words)

        cdef long span = BLOCK + 2 * int(chunk.reach.max(initial=0))
        cdef long rows = self.outputs, row
        if self.kind == NEGATIVE:
            self.noise, self.shared, self.fresh = chunk.noise
            self.noise_weight = <float>network.neg / self.shared
            rows = span + self.shared
        elif self.kind == HIERARCHICAL:
            self.path_offsets, self.path_nodes, self.path_turns = network.paths[:3]
            rows = span * network.paths.depth
        self.vectors, self.rows = <float**>self.zeros(2 * span), <float**>self.zeros(2 * rows)
        self.scratch = self.zeros(2 * self.width * (BLOCK + (span if self.cbow else BLOCK)))
        self.shares = self.zeros(BLOCK * span)
        self.scores = self.zeros(BLOCK * rows + LANES)
        self.hits = self.zeros(BLOCK * rows + LANES)
        self.tries = self.zeros(BLOCK * rows + LANES)
        if self.kind == SOFTMAX:
            for row in range(rows):
                self.rows[row] = locate(&self.output, row)

    cdef Rows open(self, float[:, ::1] matrix, hot):
        cdef Rows rows
        cdef const int32_t[::1] ranked, places
        memset(&rows, 0, sizeof(Rows))
        rows.origins[0], rows.stride = &matrix[0, 0], matrix.shape[1]
        if hot is not None:
            ranked, places = hot
            rows.hot, rows.places, rows.count = &ranked[0], &places[0], len(ranked)
            rows.bases = self.zeros(2 * rows.count * rows.stride) + rows.count * rows.stride
            rows.origins[1] = rows.bases
        return rows

    cdef float* zeros(self, size) except NULL:
        """Floats that start on a cache line."""
        cdef float[::1] buffer = np.zeros(size + 16, np.float32)
        self.buffers.append(buffer)
        return <float*>((<size_t>&buffer[0] + 63) // 64 * 64)

    cdef void run(self, double first_rate, double last_rate) noexcept nogil:
        cdef Rows* matrices[3]
        cdef Rows* rows
        cdef int32_t start
        matrices[:] = [&self.input, &self.output, &self.ngrams]
        for rows in matrices:
            copy_all(rows)
        for start from 0 <= start < self.length by BLOCK:
            self.rate = first_rate + (last_rate - first_rate) * start / self.length
            self.update(start)
            if start & self.patience == 0:
                for rows in matrices:
                    merge_next(rows)
        for rows in matrices:
            merge_all(rows)

    cdef inline void update(self, int32_t start) noexcept nogil:
        cdef int32_t turn
        self.find_spans(start)
        self.plan_prefetch(start + BLOCKS_AHEAD * BLOCK)
        self.gather()
        for turn in range(self.rounds):
            self.predict(start, turn)
        self.scatter()

    cdef inline void find_spans(self, int32_t start) noexcept nogil:
        """The architectures differ only in which of centres and contexts predicts the other."""
        cdef Span* centres = &self.targets if self.cbow else &self.sources
        cdef Span* contexts = &self.sources if self.cbow else &self.targets
        cdef int32_t member, at, before, after
        centres.first, centres.stop = start, min(start + BLOCK, self.length)
        contexts.first = contexts.stop = start
        for member in range(BLOCK):
            at, before, after = start + member, 0, 0
            if at < self.length:
                before, after = self.reach[at, 0], self.reach[at, 1]
            contexts.low[member], contexts.high[member] = at - before, at + after
            contexts.hole[member], contexts.size[member] = at, before + after
            centres.low[member] = centres.high[member] = at
            centres.hole[member] = -1 if before + after else at
            centres.size[member] = before + after > 0
            contexts.first = min(contexts.first, at - before)
            contexts.stop = max(contexts.stop, min(at + after + 1, self.length))
            self.predictions += <int64_t>self.targets.size[member]

    # A mean or sum is made in a scratch row, beside a copy. Training moves the row, and the
    # difference from the copy is then passed on, so that the parts move the whole just as far.

    cdef inline float* scratch_row(self, long index) noexcept nogil:
        return <float*>memset(self.scratch + 2 * index * self.width, 0, 4 * self.width)

    cdef inline void remember(self, float* row) noexcept nogil:
        memcpy(row + self.width, row, 4 * self.width)

    cdef inline void subtract_remembered(self, float* row) noexcept nogil:
        add_scaled(row, -1, row + self.width, self.width)

    cdef inline void gather(self) noexcept nogil:
        cdef long count = self.sources.stop - self.sources.first, index, member
        for index in range(count):
            self.vectors[index] = self.word_vector(self.words[self.sources.first + index], index)
        if not self.cbow:
            for member in range(BLOCK):
                self.hidden[member] = self.vectors[min(member, count - 1)]
            return
        for member in range(BLOCK):
            self.hidden[member] = self.scratch_row(member)
        self.share_out(self.mean)
        mix_rows(TO_BLOCK, count, self.vectors, self.shares, self.hidden, self.width, 0, NULL)
        for member in range(BLOCK):
            self.remember(self.hidden[member])

    cdef inline void scatter(self) noexcept nogil:
        cdef long count = self.sources.stop - self.sources.first, index, member
        if self.cbow:
            for member in range(BLOCK):
                self.subtract_remembered(self.hidden[member])
            self.share_out(not self.mean)
            mix_rows(TO_ROWS, count, self.vectors, self.shares, self.hidden, self.width, 0, NULL)
        if self.subwords:
            for index in range(count):
                self.move_subwords(self.words[self.sources.first + index], self.vectors[index])

    cdef inline void share_out(self, bint divide) noexcept nogil:
        cdef float[BLOCK] share, takes
        cdef long index, member
        for member in range(BLOCK):
            share[member] = 1 / max(self.sources.size[member], 1) if divide else 1
        for index in range(self.sources.stop - self.sources.first):
            mark(&self.sources, self.sources.first + index, takes)
            for member in range(BLOCK):
                self.shares[BLOCK * index + member] = takes[member] * share[member]

    cdef inline float* word_vector(self, int32_t word, long index) noexcept nogil:
        if not self.subwords:
            return locate(&self.input, word)
        cdef int64_t first = self.ngram_offsets[word], stop = self.ngram_offsets[word + 1], at
        cdef float share = 1.0 / (1 + stop - first)
        cdef float* vector = self.scratch_row(BLOCK + index)
        add_scaled(vector, share, locate(&self.input, word), self.width)
        for at in range(first, stop):
            add_scaled(vector, share, locate(&self.ngrams, self.ngram_buckets[at]), self.width)
        self.remember(vector)
        return vector

    cdef inline void move_subwords(self, int32_t word, float* vector) noexcept nogil:
        cdef int64_t at
        self.subtract_remembered(vector)
        add_scaled(locate(&self.input, word), 1, vector, self.width)
        for at in range(self.ngram_offsets[word], self.ngram_offsets[word + 1]):
            add_scaled(locate(&self.ngrams, self.ngram_buckets[at]), 1, vector, self.width)

    cdef inline void predict(self, int32_t start, int32_t turn) noexcept nogil:
        """One step of the hidden vectors and output rows, on every `rounds`-th target."""
        cdef float[BLOCK] takes
        cdef int32_t position = self.targets.first + turn
        self.count = 0
        if self.kind == NEGATIVE:
            self.list_noise(start // BLOCK * self.fresh, turn)
        elif self.kind == SOFTMAX:
            self.count = self.outputs
            memset(self.hits, 0, 4 * BLOCK * self.count)
            memset(self.tries, 0, 4 * BLOCK)
        while position < self.targets.stop:
            mark(&self.targets, position, takes)
            self.list_target(self.words[position], takes)
            position += self.rounds

        cdef long cells = BLOCK * self.count
        store(self.scores + cells, splat(0))
        store(self.hits + cells, splat(0))
        store(self.tries + cells, splat(0))
        dot_rows(self.count, self.rows, self.hidden, self.width, self.scores)
        if self.kind == SOFTMAX:
            self.loss += softmax(cells, self.scores, self.hits, self.tries, self.rate)
        else:
            self.loss += logistic(cells, self.scores, self.hits, self.tries, self.rate)
        mix_rows(
            TO_BLOCK | TO_ROWS, self.count, self.rows, self.scores, self.hidden, self.width,
            0 if turn else self.wanted, self.soon,
        )

    cdef inline long list_row(self, int32_t row, const float* tries, float hit) noexcept nogil:
        cdef float[BLOCK] hits
        cdef long member, slot = self.count
        for member in range(BLOCK):
            hits[member] = hit * tries[member]
        self.rows[slot] = locate(&self.output, row)
        memcpy(self.tries + BLOCK * slot, tries, 4 * BLOCK)
        memcpy(self.hits + BLOCK * slot, hits, 4 * BLOCK)
        self.count = slot + 1
        return slot

    cdef inline void list_noise(self, long first, long at) noexcept nogil:
        """The block's noise words, weighted so that each target is set against `neg` in all."""
        cdef float[BLOCK] tries
        cdef long member
        for member in range(BLOCK):
            tries[member] = self.targets.size[member] * self.noise_weight
        while at < self.shared:
            self.list_row(self.noise[first + at], tries, 0)
            at += self.rounds

    cdef inline void list_target(self, int32_t word, const float* takes) noexcept nogil:
        cdef int64_t at, slot
        cdef int32_t node
        if self.kind == NEGATIVE:
            self.list_row(word, takes, 1)
        elif self.kind == SOFTMAX:
            self.tally(self.hits + BLOCK * word, takes, 1)
            self.tally(self.tries, takes, 1)
        else:
            for at in range(self.path_offsets[word], self.path_offsets[word + 1]):
                # Paths meet near the root. A node that is listed twice costs only time.
                node = self.path_nodes[at]
                slot = self.recent[node % RECENT_NODES]
                if slot < self.count and self.rows[slot] == locate(&self.output, node):
                    self.tally(self.hits + BLOCK * slot, takes, self.path_turns[at])
                    self.tally(self.tries + BLOCK * slot, takes, 1)
                else:
                    slot = self.list_row(node, takes, self.path_turns[at])
                    self.recent[node % RECENT_NODES] = slot

    cdef inline void tally(self, float* cells, const float* takes, float weight) noexcept nogil:
        cdef long member
        for member in range(BLOCK):
            cells[member] += weight * takes[member]

    cdef inline void plan_prefetch(self, int32_t start) noexcept nogil:
        """Note the rows that the block at `start` will be the first to need."""
        cdef int32_t lead = BLOCK, word, member
        cdef int64_t at, first
        self.wanted = 0
        if start + lead + BLOCK > self.length:
            return
        for member in range(BLOCK):
            word = self.words[start + member + lead * self.cbow]
            self.want(locate(&self.input, word))
            if self.subwords:
                for at in range(self.ngram_offsets[word], self.ngram_offsets[word + 1]):
                    self.want(locate(&self.ngrams, self.ngram_buckets[at]))
            word = self.words[start + member + lead * (not self.cbow)]
            if self.kind == NEGATIVE:
                self.want(locate(&self.output, word))
            elif self.kind == HIERARCHICAL:
                for at in range(self.path_offsets[word], self.path_offsets[word + 1] - 4):
                    self.want(locate(&self.output, self.path_nodes[at]))
        if self.kind == NEGATIVE:
            first = start // BLOCK * self.fresh + self.shared - self.fresh
            for at in range(first, first + self.fresh):
                self.want(locate(&self.output, self.noise[at]))

    cdef inline void want(self, float* row) noexcept nogil:
        if self.wanted < MOST_PREFETCHED:
            self.soon[self.wanted] = row
            self.wanted += 1
