"""Scanning and printing the rows of vector files.

Keys are packed as in packed_words.pyx. A scanner stops at the first row that it cannot take, and
says where; putting the fault into words is left to the caller.
"""

from libc.math cimport fabsf, isfinite
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy

cdef extern from "decimals.h" nogil:
    enum: PRINT_ROOM
    bint is_digit(uint8_t byte)
    const uint8_t* parse_float(const uint8_t* at, const uint8_t* end, float* value)
    char* print_float(char* out, float value)


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c' ' or byte == c'\t'


cdef inline const uint8_t* skip_blanks(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and is_blank(at[0]):
        at += 1
    return at


cdef inline const uint8_t* skip_field(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and not is_blank(at[0]):
        at += 1
    return at


cdef inline const uint8_t* trim_blanks(const uint8_t* start, const uint8_t* end) noexcept nogil:
    while end > start and is_blank((end - 1)[0]):
        end -= 1
    return end


cdef inline const uint8_t* trim_field(const uint8_t* start, const uint8_t* end) noexcept nogil:
    while end > start and not is_blank((end - 1)[0]):
        end -= 1
    return end


cdef bint is_plain_integer(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Whether the field at `at` is digits alone."""
    while at < end and is_digit(at[0]):
        at += 1
    return at == end or is_blank(at[0])


cdef inline const uint8_t* parse_values(
    const uint8_t* at, const uint8_t* end, float* values, Py_ssize_t dim
) noexcept nogil:
    """Read `dim` finite numbers, each after a blank, and return their end, or NULL."""
    cdef Py_ssize_t column
    for column in range(dim):
        if at == end or not is_blank(at[0]):
            return NULL
        at = parse_float(skip_blanks(at + 1, end), end, values + column)
        if at == NULL or not isfinite(values[column]):
            return NULL
    return at


cdef const uint8_t* parse_after_odd_key(
    const uint8_t* line, const uint8_t* end, float* values, Py_ssize_t dim
) noexcept nogil:
    """Take the last `dim` fields as the vector, and return where the key ends, or NULL."""
    cdef const uint8_t* key_end = end
    cdef const uint8_t* first_value = end
    cdef const uint8_t* last_part
    cdef float _number
    for _ in range(dim):
        first_value = trim_field(line, key_end)
        key_end = trim_blanks(line, first_value)
    # A "key" with most of a vector in it is two rows that have lost the line end between them.
    if dim > 2 and parse_values(skip_field(line, key_end), key_end, values, dim - 1):
        return NULL
    if parse_values(key_end, end, values, dim) != end:
        return NULL
    if key_end == line:
        return first_value - 1  # The key is empty, or itself blank.
    # "route 66" before decimals is a key; any other number there is one value too many.
    last_part = trim_field(line, key_end)
    if parse_float(last_part, key_end, &_number) == key_end:
        if not is_plain_integer(last_part, end) or is_plain_integer(first_value, end):
            return NULL
    return key_end


def scan_text(
    const uint8_t[::1] lines, float[:, ::1] vectors, uint8_t[::1] keys, int64_t[::1] offsets
):
    """Read lines until `vectors` is full. Returns the rows, bytes and lines taken.

    `keys` must be as long as `lines`.
    """
    cdef const uint8_t* start = &lines[0]
    cdef const uint8_t* stop = start + lines.shape[0]
    cdef const uint8_t* line = start
    cdef const uint8_t* line_end
    cdef const uint8_t* end
    cdef const uint8_t* key
    cdef const uint8_t* key_end
    cdef Py_ssize_t row = 0, line_count = 0, dim = vectors.shape[1]
    offsets[0] = 0
    with nogil:
        while line < stop:
            line_end = <const uint8_t*>memchr(line, c'\n', stop - line)
            end = line_end = line_end if line_end else stop
            while end > line and (is_blank((end - 1)[0]) or (end - 1)[0] == c'\r'):
                end -= 1
            if end > line:
                if row == vectors.shape[0]:
                    break
                key = skip_blanks(line, end)
                key_end = skip_field(key, end)
                if parse_values(key_end, end, &vectors[row, 0], dim) != end:
                    key_end = parse_after_odd_key(line, end, &vectors[row, 0], dim)
                    if key_end == NULL:
                        break
                    key = key if key < key_end else line
                memcpy(&keys[offsets[row]], key, key_end - key)
                offsets[row + 1] = offsets[row] + (key_end - key)
                row += 1
            line = line_end + (line_end < stop)
            line_count += 1
    return row, line - start, line_count


cdef inline bint copy_finite(float* target, const uint8_t* source, Py_ssize_t dim) noexcept nogil:
    cdef uint32_t bits, overflow = 0
    cdef Py_ssize_t column
    for column in range(dim):
        memcpy(&bits, source + 4 * column, 4)
        memcpy(target + column, &bits, 4)
        # Only an exponent of all ones carries into the top bit.
        overflow |= (bits & 0x7F800000U) + 0x00800000U
    return not overflow >> 31


cdef inline bint starts_inside_key(const float* vector, Py_ssize_t dim) noexcept nogil:
    """Whether these are the rest of a key that holds a space, and floats read out of step.

    That shows as text, a space, and values far from any that training gives.
    """
    cdef const uint8_t* raw = <const uint8_t*>vector
    cdef Py_ssize_t column, size = 0
    while size < 4 * dim - 1 and raw[size] > c' ':
        size += 1
    if raw[size] != c' ':
        return False
    for column in range(dim):
        if fabsf(vector[column]) > 1e15:
            return True
    return size % 4 == 3  # A float whose top byte is a space is about 1e-19.


def scan_binary(
    const uint8_t[::1] data, float[:, ::1] vectors, uint8_t[::1] keys, int64_t[::1] offsets
):
    """Read whole rows until `vectors` is full. Returns the rows and bytes taken.

    `keys` must be as long as `data`.
    """
    cdef const uint8_t* start = &data[0]
    cdef const uint8_t* stop = start + data.shape[0]
    cdef const uint8_t* key = start
    cdef const uint8_t* key_end
    cdef const uint8_t* row_end
    cdef Py_ssize_t row = 0, dim = vectors.shape[1]
    offsets[0] = 0
    with nogil:
        while row < vectors.shape[0]:
            while key < stop and key[0] == c'\n':
                key += 1
            key_end = key
            while key_end < stop and key_end[0] != c' ' and key_end[0] != c'\n':
                key_end += 1
            if stop - key_end <= 4 * dim or key_end[0] != c' ':
                break
            if not copy_finite(&vectors[row, 0], key_end + 1, dim):
                break
            row_end = key_end + 1 + 4 * dim
            if row_end < stop and row_end[0] != c'\n' and starts_inside_key(&vectors[row, 0], dim):
                break
            memcpy(&keys[offsets[row]], key, key_end - key)
            offsets[row + 1] = offsets[row] + (key_end - key)
            key = row_end
            row += 1
    return row, key - start


def room_for_rows(key_bytes, rows, dim):
    """The size of a buffer that `print_rows` cannot overrun."""
    return key_bytes + rows * (16 * dim + 2) + PRINT_ROOM


def print_rows(
    const uint8_t[::1] keys, const int64_t[::1] offsets, const float[:, ::1] vectors,
    bint binary, char separator, uint8_t[::1] buffer,
):
    """Print each finite vector as a line, after its key if there are keys. Returns the size."""
    cdef char* out = <char*>&buffer[0]
    cdef Py_ssize_t row, column, dim = vectors.shape[1]
    cdef bint keyed = keys is not None
    with nogil:
        for row in range(vectors.shape[0]):
            if keyed:
                memcpy(out, &keys[offsets[row]], offsets[row + 1] - offsets[row])
                out += offsets[row + 1] - offsets[row] + 1
                (out - 1)[0] = separator
            if binary:
                memcpy(out, &vectors[row, 0], 4 * dim)
                out += 4 * dim + 1
            else:
                for column in range(dim):
                    out = print_float(out, vectors[row, column]) + 1
                    (out - 1)[0] = separator
            (out - 1)[0] = c'\n'
    return out - <char*>&buffer[0]
