"""Merging replicas of a matrix by the rule in `w2vcli.methods.merge_rule`.

Between ranks, a row travels as `dim + 2` floats: its values, its uses, and its number as int32.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from merge_rule cimport Curvature, Use, add_damped, read_curvature
from simd cimport LANES, copy_row, load, prefetch_row, splat, store, vec

import numpy as np

cdef enum:
    ROWS_AHEAD = 8
    ROWS_A_TILE = 32


def count_uses(const int32_t[::1] rows, float weight, float[::1] uses):
    """Threads may race here: that can lose a use of a busy row, but never a row's only use."""
    cdef long at
    with nogil:
        for at in range(rows.shape[0]):
            uses[rows[at]] += weight


def spread_uses(
    const float[::1] by_word, const int64_t[::1] offsets, const int32_t[::1] rows, long size
):
    """The uses of `size` rows, where word w uses `rows[offsets[w] : offsets[w + 1]]`."""
    cdef float[::1] uses = np.zeros(size, np.float32)
    cdef long word, at
    with nogil:
        for word in range(by_word.shape[0]):
            if by_word[word]:
                for at in range(offsets[word], offsets[word + 1]):
                    uses[rows[at]] += by_word[word]
    return uses.base


def fetch(const float[:, ::1] agreed, const float[::1] uses, float[:, ::1] replica):
    """Copy the rows that `replica` is about to use."""
    cdef long rows = agreed.shape[0], width = agreed.shape[1], row, ahead = 0, pending = 0
    with nogil:
        for row in range(rows):
            if not uses[row]:
                continue
            while pending < ROWS_AHEAD and ahead < rows:
                if uses[ahead]:
                    prefetch_row(&agreed[ahead, 0], width)
                    prefetch_row(&replica[ahead, 0], width)
                    pending += 1
                ahead += 1
            pending -= 1
            copy_row(&replica[row, 0], &agreed[row, 0], width)


def merge_replicas(
    float[:, ::1] agreed, const float[:, :, ::1] replicas, const float[:, ::1] uses,
    const float[::1] cohesion, curvature, long owner,
):
    """Move the rows of `owner` by all replicas' changes. The replicas own tiles of rows in turn."""
    cdef Curvature stiffness
    read_curvature(&stiffness, curvature)
    cdef float total, squares
    cdef long count = replicas.shape[0], rows = agreed.shape[0], width = agreed.shape[1]
    cdef float[::1] change = np.zeros(width, np.float32)
    cdef int32_t[:, ::1] users = np.zeros((ROWS_A_TILE, count), np.int32)
    cdef int32_t used[ROWS_A_TILE]
    cdef long first = owner * ROWS_A_TILE, size, at, row, replica, index, column
    cdef vec moved, before
    with nogil:
        while first < rows:
            size = min(ROWS_A_TILE, rows - first)
            memset(used, 0, sizeof(used))
            for replica in range(count):
                for at in range(size):
                    users[at, used[at]] = replica
                    used[at] += uses[replica, first + at] != 0
            for at in range(size):
                row = first + at
                if at + 2 < size:
                    for index in range(used[at + 2]):
                        prefetch_row(&replicas[users[at + 2, index], row + 2, 0], width)
                if used[at] == 1:
                    copy_row(&agreed[row, 0], &replicas[users[at, 0], row, 0], width)
                elif used[at]:
                    total = squares = 0
                    for index in range(used[at]):
                        total += uses[users[at, index], row]
                        squares += uses[users[at, index], row] * uses[users[at, index], row]
                    for column from 0 <= column < width by LANES:
                        moved, before = splat(0), load(&agreed[row, column])
                        for index in range(used[at]):
                            moved += load(&replicas[users[at, index], row, column]) - before
                        store(&change[column], moved)
                    add_damped(
                        &agreed[row, 0], &change[0], Use(total, squares / total, cohesion[row]),
                        &stiffness,
                    )
            first += count * ROWS_A_TILE


def pack(const float[:, ::1] matrix, const float[::1] uses, float[:, :, ::1] records):
    """The records of the used rows, in `records[owner]` for each owner. They own rows in turn."""
    cdef long owners = records.shape[0], dim = records.shape[2] - 2, owner = 0, row
    cdef int64_t[::1] counts = np.zeros(owners, np.int64)
    for row in range(matrix.shape[0]):
        if uses[row]:
            write_record(&records[owner, counts[owner], 0], &matrix[row, 0], dim, uses[row], row)
            counts[owner] += 1
        owner = owner + 1 if owner + 1 < owners else 0
    return [part[:count] for part, count in zip(records.base, counts)]


def unpack(const float[:, :, ::1] records, const int64_t[::1] counts, float[:, ::1] matrix):
    cdef long dim = records.shape[2] - 2, owner, at
    cdef const float* record
    for owner in range(counts.shape[0]):
        for at in range(counts[owner]):
            record = &records[owner, at, 0]
            memcpy(&matrix[row_of(record, dim), 0], record, 4 * dim)


def settle(
    const float[:, :, ::1] records, const int64_t[::1] counts, long owner, float[:, ::1] agreed,
    const float[::1] cohesion, curvature, float[:, ::1] results,
):
    """Move the rows that `owner` has `agreed` on by the records of all ranks, `counts` of each.

    Writes a record of each row that moved to `results`, and gives their number.
    """
    cdef Curvature stiffness
    read_curvature(&stiffness, curvature)
    cdef float uses, squares
    cdef long ranks = counts.shape[0], dim = records.shape[2] - 2
    cdef int64_t[::1] taken = np.zeros(ranks, np.int64)
    cdef float[::1] change = np.zeros(agreed.shape[1], np.float32)
    cdef const float* record
    cdef Use use
    cdef long own, rank, column, row, moved = 0
    for own in range(agreed.shape[0]):
        prefetch_row(&agreed[min(own + ROWS_AHEAD, agreed.shape[0] - 1), 0], dim)
        row, uses, squares = own * ranks + owner, 0, 0
        for rank in range(ranks):
            record = &records[rank, taken[rank], 0]
            if taken[rank] < counts[rank] and row_of(record, dim) == row:
                taken[rank] += 1
                uses += record[dim]
                squares += record[dim] * record[dim]
                for column in range(dim):
                    change[column] += record[column] - agreed[own, column]
        if uses:
            # A word that crowds into one rank's text counts as used by fewer ranks.
            use = Use(uses, squares / uses, cohesion[own])
            add_damped(&agreed[own, 0], &change[0], use, &stiffness)
            write_record(&results[moved, 0], &agreed[own, 0], dim, uses, row)
            memset(&change[0], 0, 4 * dim)
            moved += 1
    return moved


cdef inline void write_record(
    float* record, const float* values, long dim, float uses, int32_t row
) noexcept nogil:
    memcpy(record, values, 4 * dim)
    record[dim] = uses
    memcpy(record + dim + 1, &row, 4)


cdef inline int32_t row_of(const float* record, long dim) noexcept nogil:
    cdef int32_t row
    memcpy(&row, record + dim + 1, 4)
    return row
