# Finding words in text, and turning them into keys of a fixed size. Assumes little-endian loads.

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from utf8 cimport is_space


cdef extern from * nogil:
    """
    static const uint64_t KEY_MASKS[4] = {~0ULL, ~0ULL, 0, 0};
    static inline uint64_t folded_product(uint64_t a, uint64_t b) {
        __uint128_t product = (__uint128_t)a * b;
        return product ^ product >> 64;
    }
    """
    const uint8_t* KEEP "((const uint8_t*)KEY_MASKS)"  # A mask of any length starts in here.
    uint64_t folded_product(uint64_t a, uint64_t b)


cdef enum:
    BATCH = 512
    GROUP = 64  # Bytes whose spaces are found at once.
    KEY_BYTES = 16


cdef struct Key:
    uint64_t head  # The first eight bytes.
    uint64_t tail  # The next eight or, for a longer word, a hash of all.


cdef struct Word:
    Key key
    uint64_t hash
    const uint8_t* start
    Py_ssize_t size  # 0 for a line end.


cdef inline uint64_t load(const uint8_t* at) noexcept nogil:
    cdef uint64_t value = 0
    memcpy(&value, at, 8)
    return value


cdef inline uint64_t mix(uint64_t a, uint64_t b) noexcept nogil:
    # Neither constant is UTF-8, so no word makes a factor zero.
    return folded_product(a ^ 0xA0761D6478BD642FULL, b ^ 0xE7037ED1A0B428DBULL)


cdef inline void make_key(Word* word, const uint8_t* text_end) noexcept nogil:
    cdef uint8_t padded[KEY_BYTES]
    cdef const uint8_t* at = word.start
    cdef Py_ssize_t i, size = word.size
    if size > KEY_BYTES:
        word.key = Key(load(at), load(at + size - 8))
        for i in range(8, size - 8, 8):
            word.key.tail = mix(word.key.tail, load(at + i))
    else:
        if text_end - at < KEY_BYTES:
            at = <uint8_t*>memcpy(padded, at, size)
        word.key.head = load(at) & load(KEEP + KEY_BYTES - size)
        word.key.tail = load(at + 8) & load(KEEP + KEY_BYTES - size + 8)
    word.hash = mix(word.key.head, word.key.tail)


cdef inline uint64_t space_bits(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """A bit for each of GROUP bytes, written so that compilers vectorise it."""
    cdef uint8_t flags[GROUP]
    cdef uint64_t bits = 0
    cdef int i
    if size < GROUP:
        text = <uint8_t*>memcpy(memset(flags, 0, GROUP), text, size)
    for i in range(GROUP):
        flags[i] = is_space(text[i])
    for i in range(GROUP // 8):
        bits |= load(flags + 8 * i) * 0x0102040810204080ULL >> 56 << 8 * i
    return bits


cdef inline Py_ssize_t next_batch(
    Word* batch, const uint8_t[::1] text, const int64_t[::1] offsets, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t i, size = min(BATCH, offsets.shape[0] - 1 - first)
    for i in range(size):
        batch[i].start = &text[offsets[first + i]]
        batch[i].size = offsets[first + i + 1] - offsets[first + i]
        make_key(batch + i, &text[text.shape[0]])
    return size
