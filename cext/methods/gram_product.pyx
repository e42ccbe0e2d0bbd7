"""The product that an iterative SVD repeats, in one pass over the matrix."""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t


def add_gram_product(
    const int64_t[::1] starts,
    const int32_t[::1] columns,
    const float[::1] values,
    const floating[::1] vector,
    floating[::1] total,
):
    """total += A.T @ (A @ vector), where the first three arrays hold A's compressed rows."""
    cdef Py_ssize_t row, entry, middle, stop
    cdef floating a, b, c, d
    with nogil:
        for row in range(starts.shape[0] - 1):
            stop = starts[row + 1]
            middle = stop - (stop - starts[row]) % 4
            a = b = c = d = 0  # Four sums, so that no addition waits for the one before.
            for entry in range(starts[row], middle, 4):
                a += values[entry] * vector[columns[entry]]
                b += values[entry + 1] * vector[columns[entry + 1]]
                c += values[entry + 2] * vector[columns[entry + 2]]
                d += values[entry + 3] * vector[columns[entry + 3]]
            for entry in range(middle, stop):
                a += values[entry] * vector[columns[entry]]
            a += b + c + d
            for entry in range(starts[row], stop):
                total[columns[entry]] += a * values[entry]
