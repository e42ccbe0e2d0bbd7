"""Co-occurrence counting, a row at a time.

A word's row is summed in one dense array by visiting the word's positions, so nothing is hashed
or sorted and threads share nothing. Sums are integers: no order of addition can change them.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

cdef extern from *:
    void __builtin_prefetch(const void* address) nogil

cdef enum:
    AHEAD = 8  # Positions; a word's occurrences lie far apart in the text.


cdef struct Tally:
    uint64_t* sums  # One a word, and all zero between rows.
    int32_t* touched
    Py_ssize_t size


cdef inline void add(Tally* tally, int32_t column, uint64_t amount) noexcept nogil:
    # Without a branch: whether a neighbour is new cannot be predicted.
    cdef uint64_t before = tally.sums[column]
    tally.sums[column] = before + amount
    tally.touched[tally.size] = column
    tally.size += before == 0


cdef inline Py_ssize_t drain(
    Tally* tally, int32_t last_column, int32_t* columns, uint64_t* sums
) noexcept nogil:
    """Move the tally's entries up to `last_column` out, and write one spare entry at most."""
    cdef Py_ssize_t entry, kept = 0
    cdef int32_t column
    for entry in range(tally.size):
        column = tally.touched[entry]
        columns[kept] = column
        sums[kept] = tally.sums[column]
        tally.sums[column] = 0
        kept += column <= last_column
    tally.size = 0
    return kept


def index_positions(
    const int32_t[::1] ids,
    Py_ssize_t start,
    Py_ssize_t stop,
    const uint8_t[::1] wanted,
    int64_t[::1] offsets,
    int32_t[::1] positions,
):
    """Group the positions of wanted words in `ids[start:stop]` by word.

    `offsets` is zeroed and two longer than `wanted`. Afterwards a word's positions are
    `positions[offsets[word] : offsets[word + 1]]`.
    """
    cdef Py_ssize_t position, word
    with nogil:
        for position in range(start, stop):
            word = ids[position]
            if word >= 0:
                offsets[word + 2] += wanted[word]
        for word in range(2, offsets.shape[0]):
            offsets[word] += offsets[word - 1]
        for position in range(start, stop):
            word = ids[position]
            if word >= 0 and wanted[word]:
                positions[offsets[word + 1]] = position
                offsets[word + 1] += 1


cdef class RowCounter:
    """One thread's scratch space. Its methods fill compressed sparse rows."""

    cdef uint64_t[::1] sums
    cdef int32_t[::1] touched

    def __init__(self, uint64_t[::1] zeros, int32_t[::1] touched):
        """Both arrays are one longer than the vocabulary."""
        self.sums = zeros
        self.touched = touched

    def count(
        self,
        text,
        const uint64_t[::1] weights,
        const int32_t[::1] rows,
        const int32_t[::1] last_columns,
        out,
    ):
        """Add `weights[distance - 1]` for each neighbour of each word in `rows`."""
        cdef const int32_t[::1] ids = text.ids, positions = text.positions
        cdef const int64_t[::1] offsets = text.offsets
        cdef int64_t[::1] starts = out.starts
        cdef int32_t[::1] columns = out.columns
        cdef uint64_t[::1] sums = out.values
        cdef Tally tally = Tally(&self.sums[0], &self.touched[0], 0)
        cdef Py_ssize_t row, entry, last, position, step, window = weights.shape[0]
        cdef const int32_t* centre
        with nogil:
            for row in range(rows.shape[0]):
                last = offsets[rows[row] + 1] - 1
                for entry in range(offsets[rows[row]], last + 1):
                    centre = &ids[positions[min(entry + AHEAD, last)]]
                    __builtin_prefetch(centre - window)
                    __builtin_prefetch(centre)
                    __builtin_prefetch(centre + window)
                    position = positions[entry]
                    centre = &ids[position]
                    for step in range(min(window, position)):
                        if centre[-1 - step] < 0:
                            break
                        add(&tally, centre[-1 - step], weights[step])
                    for step in range(min(window, ids.shape[0] - 1 - position)):
                        if centre[1 + step] < 0:
                            break
                        add(&tally, centre[1 + step], weights[step])
                starts[row + 1] = starts[row] + drain(
                    &tally, last_columns[row], &columns[starts[row]], &sums[starts[row]]
                )

    def merge(
        self,
        const int64_t[:, ::1] part_starts,
        const int32_t[::1] part_columns,
        const uint64_t[::1] part_sums,
        out,
    ):
        """Add up parts that hold the same rows; `part_starts` has a line for each part."""
        cdef int64_t[::1] starts = out.starts
        cdef int32_t[::1] columns = out.columns
        cdef uint64_t[::1] sums = out.values
        cdef Tally tally = Tally(&self.sums[0], &self.touched[0], 0)
        cdef Py_ssize_t row, part, entry
        with nogil:
            for row in range(starts.shape[0] - 1):
                for part in range(part_starts.shape[0]):
                    for entry in range(part_starts[part, row], part_starts[part, row + 1]):
                        add(&tally, part_columns[entry], part_sums[entry])
                starts[row + 1] = starts[row] + drain(
                    &tally, self.sums.shape[0], &columns[starts[row]], &sums[starts[row]]
                )
