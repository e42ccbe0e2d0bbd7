"""The fast path through CSV and TSV. Any row that is at all unusual is left to `files/tables/`.

Python's `csv` makes an object of every cell, under the GIL, though only one column is wanted.
"""

from libc.string cimport memchr, memcmp, memcpy


cdef struct Cell:
    const char* start
    const char* end
    bint is_quoted


def take_regular_rows(
    const unsigned char[::1] text, Py_ssize_t start, layout, Py_ssize_t column, bint one_line,
    unsigned char[::1] out,
):
    """Copy a column's cells to `out`, each with an LF, from the row at `start` onwards.

    `text` ends with a line end, and `out` has room for all of it after `start`. With `one_line`,
    line breaks within a cell become spaces. Returns the offset of the first row that was not
    taken, the rows and lines taken, and the bytes written.
    """
    cdef char separator = ord(layout.separator)
    cdef bint quoting = layout.quoting
    cdef Py_ssize_t cells, breaks, width = layout.width, rows = 0, lines = 0
    cdef bytes header = layout.header
    cdef const char* header_text = header
    cdef Py_ssize_t header_size = len(header)
    cdef const char* first = <const char*>&text[0]
    cdef const char* end = first + text.shape[0]
    cdef const char* row = first + start
    cdef const char* at
    cdef char* written = <char*>&out[0]
    cdef Cell cell, wanted
    cdef bint has_quotes
    with nogil:
        while row < end:
            if starts(row, end, header_text, header_size) or starts(row, end, b"\xEF\xBB\xBF", 3):
                break  # Files joined with `cat` repeat these.
            at, cells, has_quotes = row - 1, 0, False
            while at and (not cells or at[0] == separator):
                at = read_cell(at + 1, end, separator, quoting, &cell)
                if cells == column:
                    wanted = cell
                cells, has_quotes = cells + 1, has_quotes | cell.is_quoted
            if not at or cells != width:
                break
            breaks = count_breaks(row, at) if has_quotes else 0
            # If each line has all its tabs, the quotation marks may only happen to pair up.
            if breaks and separator == c"\t" and width > 1:
                if count(row, at, separator) == (breaks + 1) * (width - 1):
                    break
            written = copy_cell(wanted, one_line, written)
            rows, lines = rows + 1, lines + breaks + 1
            row = at + 1 + starts(at, end, b"\r\n", 2)
    return row - first, rows, lines, written - <char*>&out[0]


cdef inline const char* read_cell(
    const char* at, const char* end, char separator, bint quoting, Cell* cell
) noexcept nogil:
    """Gives the separator or line end after it, or NULL if it breaks CSV's rules or goes on."""
    cell.start = at
    while quoting and at[0] == c" ":
        at += 1
    cell.is_quoted = quoting and at[0] == c'"'
    if not cell.is_quoted:
        while not ends_cell(at[0], separator):
            at += 1
        cell.end = at
        return at
    cell.start = at + 1
    while at[0] == c'"':  # The opening mark, or the second of a doubled one.
        at = <const char*>memchr(at + 1, c'"', end - at - 1)
        if not at:
            return NULL
        at += 1
    cell.end = at - 1
    return at if ends_cell(at[0], separator) else NULL


cdef inline char* copy_cell(Cell cell, bint one_line, char* out) noexcept nogil:
    cdef const char* at = cell.start
    cdef const char* mark
    cdef Py_ssize_t i, size
    while at < cell.end:
        mark = <const char*>memchr(at, c'"', cell.end - at) if cell.is_quoted else NULL
        size = (mark + 1 if mark else cell.end) - at
        memcpy(out, at, size)
        for i in range(size * (one_line and cell.is_quoted)):
            out[i] = c" " if out[i] in b"\n\r" else out[i]
        out, at = out + size, at + size + 1
    out[0] = c"\n"
    return out + 1


cdef inline bint ends_cell(char byte, char separator) noexcept nogil:
    return (byte == separator) | (byte == c"\n") | (byte == c"\r")


cdef inline Py_ssize_t count_breaks(const char* at, const char* end) noexcept nogil:
    cdef Py_ssize_t i, total = 0
    for i in range(end - at):
        total += (at[i] == c"\n") | ((at[i] == c"\r") & (at[i + 1] != c"\n"))
    return total


cdef inline Py_ssize_t count(const char* at, const char* end, char byte) noexcept nogil:
    cdef Py_ssize_t i, total = 0
    for i in range(end - at):
        total += at[i] == byte
    return total


cdef inline bint starts(
    const char* at, const char* end, const char* prefix, Py_ssize_t size
) noexcept nogil:
    return 0 < size <= end - at and at[0] == prefix[0] and not memcmp(at, prefix, size)
