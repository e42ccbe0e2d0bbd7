"""The random part of training: which tokens stay, how wide each window is, and noise words."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

import numpy as np

cdef enum:
    WORDS_A_WIDTH = 8  # Neighbours share a drawn width, so that their windows have few rows in all.


cdef inline uint64_t random_bits(uint64_t seed, uint64_t step) noexcept nogil:
    """SplitMix64. No draw waits for the one before it, so the CPU overlaps them."""
    cdef uint64_t bits = seed + (step + 1) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return bits ^ bits >> 31


cdef inline uint32_t below(uint64_t bits, uint64_t limit) noexcept nogil:
    return (bits >> 32) * limit >> 32


def draw_windows(
    const int32_t[::1] ids, const uint32_t[::1] keep, int window, bint varies, bint shuffles,
    uint64_t seed,
):
    """The words that survive subsampling, how many before and after each are its context, and the
    number of lines.

    A word stays with probability (keep[word] + 1) / 2^32. A negative id ends a line. If the window
    `varies`, its width is drawn from 1 up. `shuffles` puts each line in a random order.
    """
    cdef int32_t[::1] words = np.empty(ids.shape[0], np.int32)
    cdef uint16_t[:, ::1] widths = np.empty((ids.shape[0], 2), np.uint16)
    cdef Py_ssize_t kept = 0, lines = 0, line_start, token = 0, at, other, width = window
    with nogil:
        while token < ids.shape[0]:
            line_start = kept
            while token < ids.shape[0] and ids[token] >= 0:
                words[kept] = ids[token]
                kept += <uint32_t>random_bits(seed, token) <= keep[ids[token]]
                token += 1
            token += 1
            if kept - line_start == 1:  # A word alone has nothing to predict.
                kept = line_start
            lines += kept > line_start
            for at in range(line_start, kept if shuffles else 0):
                other = at + below(random_bits(seed ^ 2, at), kept - at)
                words[at], words[other] = words[other], words[at]
            for at in range(line_start, kept):
                if varies:
                    width = 1 + below(random_bits(~seed, at // WORDS_A_WIDTH), window)
                widths[at, 0] = min(width, at - line_start)
                widths[at, 1] = min(width, kept - 1 - at)
    return words.base[:kept], widths.base[:kept], lines


def draw_dropout(Py_ssize_t count, uint64_t seed):
    """Masks in which each bit is set, and so keeps a context word, with probability 3/4."""
    cdef uint64_t[::1] masks = np.empty(count, np.uint64)
    cdef Py_ssize_t at
    with nogil:
        for at in range(count):
            masks[at] = random_bits(seed, 2 * at) | random_bits(seed, 2 * at + 1)
    return masks.base


def alias_table(const double[::1] probabilities):
    """Vose's table: slot i gives word i with probability table[i, 0] / 2^32, else table[i, 1]."""
    cdef Py_ssize_t size = probabilities.shape[0], small, large
    cdef double[::1] mass = np.multiply(probabilities, size)
    cdef uint32_t[:, ::1] table = np.repeat(np.arange(size, dtype=np.uint32)[:, None], 2, axis=1)
    # One stack, with the underfull slots growing from its start and the others from its end.
    cdef int64_t[::1] stack = np.argsort(np.greater_equal(mass, 1), kind="stable")
    cdef Py_ssize_t border = np.count_nonzero(np.less(mass, 1)), top = border
    while top > 0 and border < size:
        top -= 1
        small, large = stack[top], stack[border]
        table[small, 0], table[small, 1] = <uint32_t>(mass[small] * 4294967296.0), large
        mass[large] -= 1 - mass[small]
        if mass[large] < 1:
            stack[top] = large
            top += 1
            border += 1
    return np.asarray(table)


def draw_noise(const uint32_t[:, ::1] table, Py_ssize_t count, uint64_t seed):
    cdef int32_t[::1] noise = np.empty(count, np.int32)
    cdef Py_ssize_t at
    cdef uint64_t bits
    cdef uint32_t slot, own
    with nogil:
        for at in range(count):
            bits = random_bits(seed, at)
            slot = below(bits, table.shape[0])
            own = -(<uint32_t>bits < table[slot, 0])  # A mask: a branch here is a coin toss.
            noise[at] = slot & own | table[slot, 1] & ~own
    return noise.base
