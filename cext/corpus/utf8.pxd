from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    """The ASCII that `str.split` splits at."""
    return (<uint8_t>(byte - 0x09) < 5) | (<uint8_t>(byte - 0x1C) < 5)


cdef inline bint is_text(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    return valid_prefix(text, size) == size


cdef inline Py_ssize_t valid_prefix(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """How many bytes are well-formed UTF-8 (Unicode, table 3-7) with no NUL.

    NUL betrays UTF-16 or binary data.
    """
    cdef Py_ssize_t i, more, at = 0
    cdef uint64_t eight = 0
    cdef uint8_t lead, low, high
    while at < size:
        lead = text[at]
        if 0 < lead < 0x80:
            at += 1
            while at + 8 <= size:
                memcpy(&eight, text + at, 8)
                if (eight | eight - 0x0101010101010101ULL) & 0x8080808080808080ULL:
                    break
                at += 8
            continue
        more = 1 + (lead >= 0xE0) + (lead >= 0xF0)
        low = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
        high = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
        if not 0xC2 <= lead <= 0xF4 or at + more >= size or not low <= text[at + 1] <= high:
            break
        for i in range(2, more + 1):
            if text[at + i] & 0xC0 != 0x80:
                return at
        at += more + 1
    return at
