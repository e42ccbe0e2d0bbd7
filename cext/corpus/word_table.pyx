"""A hash table that counts words, and the scanner that feeds it.

Words are looked up a batch at a time, so that each slot can be fetched before it is needed.
Packed words are as in packed_words.pyx.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset
from posix.mman cimport MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap, munmap

from token_keys cimport BATCH, GROUP, KEY_BYTES, Key, Word, make_key, mix, next_batch, space_bits
from utf8 cimport is_text


cdef extern from * nogil:
    """
    #include <sys/mman.h>
    #ifdef MADV_HUGEPAGE
    #define prefer_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
    #else
    #define prefer_huge_pages(start, size)
    #endif
    #ifdef __GLIBC__
    #include <malloc.h>
    #else
    #define malloc_trim(pad)
    #endif
    """
    void prefer_huge_pages(void* start, size_t size)
    void malloc_trim(size_t pad)
    void prefetch "__builtin_prefetch"(const void* address)
    void atomic_add "__sync_fetch_and_add"(int64_t* total, int64_t more)
    int trailing_zeros "__builtin_ctzll"(uint64_t bits)


cdef enum:
    LINE_END = -1
    ABSENT = -2
    AHEAD = 24
    FIRST_BITS = 12


cdef struct Slot:
    Key key
    int64_t count
    int32_t size  # 0 in an empty slot.
    int32_t id


@cython.final
cdef class WordTable:
    """Numbers words in the order that they come. Only `find` may run on several threads."""

    cdef Slot* slots
    cdef int bits
    cdef Py_ssize_t size, text_room
    cdef uint8_t* text
    cdef int64_t* offsets

    def __cinit__(self):
        self.resize(FIRST_BITS)
        self.offsets[0] = 0

    def __dealloc__(self):
        if self.slots:
            munmap(self.slots, sizeof(Slot) << self.bits)
        free(self.text)
        free(self.offsets)

    def __len__(self):
        return self.size

    @property
    def text_bytes(self):
        return self.offsets[self.size]

    def scan(self, const uint8_t[::1] text, int32_t[::1] ids, Py_ssize_t longest, bint skip):
        """Count the tokens that a space follows, and write their ids, with -1 for CR and LF.

        `ids` is as long as `text`. A token is bad if it is not text or is over `longest` bytes.
        Returns the ids written, the bad tokens skipped, and the offset of one that was refused.
        """
        cdef Word batch[BATCH + 2 * GROUP]
        cdef Py_ssize_t i, count, end, group = 0, start = 0, written = 0, skipped = 0
        cdef Py_ssize_t length = text.shape[0]
        cdef const uint8_t* first = &text[0]
        cdef uint64_t spaces
        cdef Slot* slot
        with nogil:
            while group < length:
                count = 0
                while count < BATCH and group < length:
                    spaces = space_bits(first + group, length - group)
                    while spaces:
                        end = group + trailing_zeros(spaces)
                        spaces &= spaces - 1
                        batch[count].start, batch[count].size = first + start, end - start
                        count += end > start
                        if first[end] == c"\n" or first[end] == c"\r":
                            batch[count].start, batch[count].size = first + end, 0
                            count += 1
                        start = end + 1
                    group += GROUP
                for i in range(count):
                    make_key(batch + i, first + length)
                for i in range(count):
                    slot = self.slot_for(batch, i, count)
                    if not batch[i].size:
                        ids[written] = LINE_END
                        written += 1
                        continue
                    if not slot.size:
                        if batch[i].size > longest or not is_text(batch[i].start, batch[i].size):
                            if not skip:
                                with gil:
                                    return written, skipped, batch[i].start - first
                            skipped += 1
                            continue
                        slot = self.insert(slot, batch + i)
                    slot.count += 1
                    ids[written] = slot.id
                    written += 1
        return written, skipped, None

    def add(self, const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] counts):
        """Add a count for each packed word. None may be empty."""
        cdef Word batch[BATCH]
        cdef Py_ssize_t i, size, first = 0
        cdef Slot* slot
        with nogil:
            while size := next_batch(batch, text, offsets, first):
                for i in range(size):
                    slot = self.slot_for(batch, i, size)
                    if not slot.size:
                        slot = self.insert(slot, batch + i)
                    slot.count += counts[first + i]
                first += size

    def find(self, const uint8_t[::1] text, const int64_t[::1] offsets, int32_t[::1] ids):
        """Write the id of each packed word, or -2."""
        cdef Word batch[BATCH]
        cdef Py_ssize_t i, size, first = 0
        cdef Slot* slot
        with nogil:
            while size := next_batch(batch, text, offsets, first):
                for i in range(size):
                    slot = self.slot_for(batch, i, size)
                    ids[first + i] = slot.id if slot.size else ABSENT
                first += size

    def words_from(self, Py_ssize_t first):
        """The words whose ids are `first` or more."""
        cdef Py_ssize_t i
        return [
            (<char*>self.text)[self.offsets[i]:self.offsets[i + 1]].decode()
            for i in range(first, self.size)
        ]

    def drain(self, int64_t[::1] offsets, int64_t[::1] counts):
        """Empty the table. Returns its words, packed; writes their offsets and their counts."""
        cdef bytes text = (<char*>self.text)[:self.offsets[self.size]]
        cdef Py_ssize_t i
        cdef int64_t unused
        cdef int64_t* target[2]
        target[0] = &unused
        with nogil:
            memcpy(&offsets[0], self.offsets, (self.size + 1) * sizeof(int64_t))
            for i in range(<Py_ssize_t>1 << self.bits):
                # No branch: whether a slot is empty cannot be predicted.
                target[1] = &counts[self.slots[i].id]
                target[self.slots[i].size != 0][0] = self.slots[i].count
                self.slots[i].size = 0
        self.size = 0
        return text

    cdef inline Slot* slot_for(self, Word* batch, Py_ssize_t i, Py_ssize_t size) noexcept nogil:
        """The slot that holds `batch[i]`, or else the empty one where it belongs."""
        cdef Word* word = batch + i
        cdef uint64_t at = word.hash >> (64 - self.bits)
        cdef Slot* slot = self.slots + at
        if i + AHEAD < size:
            prefetch(self.slots + (word[AHEAD].hash >> (64 - self.bits)))
        while slot.size:
            if slot.key.head == word.key.head and slot.key.tail == word.key.tail:
                if slot.size == word.size and (
                    word.size <= KEY_BYTES
                    or not memcmp(self.text + self.offsets[slot.id], word.start, word.size)
                ):
                    break
            at = (at + 1) & ((1ULL << self.bits) - 1)
            slot = self.slots + at
        return slot

    cdef Slot* insert(self, Slot* slot, Word* word) except NULL nogil:
        cdef int64_t end = self.offsets[self.size] + word.size
        if self.size == most_words(self.bits):
            self.resize(self.bits + 1)
            slot = self.slot_for(word, 0, 1)
        if end > self.text_room:
            self.text = <uint8_t*>grown(self.text, 2 * end)
            self.text_room = 2 * end
        memcpy(self.text + end - word.size, word.start, word.size)
        slot[0] = Slot(word.key, 0, word.size, self.size)
        self.size += 1
        self.offsets[self.size] = end
        return slot

    cdef int resize(self, int bits) except -1 nogil:
        # Mapped memory is aligned, and goes back to the system at once.
        cdef size_t room = sizeof(Slot) << bits
        cdef uint64_t i
        self.offsets = <int64_t*>grown(self.offsets, (most_words(bits) + 1) * sizeof(int64_t))
        cdef Slot* slots = <Slot*>mmap(
            NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0
        )
        if <void*>slots == MAP_FAILED:
            with gil:
                raise MemoryError
        prefer_huge_pages(slots, room)
        memset(slots, 0, room)  # A page that is read before it is written would fault twice.
        if self.slots:
            for i in range(1ULL << self.bits):
                if self.slots[i].size:
                    move(self.slots[i], slots, bits)
            munmap(self.slots, sizeof(Slot) << self.bits)
        self.slots, self.bits = slots, bits
        return 0


cdef inline void move(Slot slot, Slot* slots, int bits) noexcept nogil:
    """Where two words collide, the more frequent gets the slot that is tried first."""
    cdef uint64_t at = mix(slot.key.head, slot.key.tail) >> (64 - bits)
    while slots[at].size:
        if slots[at].count < slot.count:
            slots[at], slot = slot, slots[at]
        at = (at + 1) & ((1ULL << bits) - 1)
    slots[at] = slot


cdef inline Py_ssize_t most_words(int bits) noexcept nogil:
    return (<Py_ssize_t>5 << bits) // 8


cdef void* grown(void* memory, size_t size) except NULL nogil:
    memory = realloc(memory, size)
    if not memory:
        with gil:
            raise MemoryError
    return memory


def hash_buckets(const uint8_t[::1] text, const int64_t[::1] offsets, uint8_t[::1] buckets):
    """Write a byte of each word's hash: one that tables do not use."""
    cdef Word batch[BATCH]
    cdef Py_ssize_t i, size, first = 0
    with nogil:
        while size := next_batch(batch, text, offsets, first):
            for i in range(size):
                buckets[first + i] = batch[i].hash
            first += size


def renumber(int32_t[::1] ids, const int32_t[::1] new_ids):
    """Replace ids in place, dropping those that become negative and any repeated line end.

    Returns how many are left.
    """
    cdef Py_ssize_t i, size = 0
    cdef int32_t new
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] != LINE_END:
                new = ids[size] = new_ids[ids[i]]
                size += new >= 0
            elif not size or ids[size - 1] != LINE_END:
                ids[size] = LINE_END
                size += 1
    return size


def add_counts(int64_t[::1] totals, const int32_t[::1] rows, const int64_t[::1] counts):
    """Add each count to its row, unless that is negative. Threads may share `totals`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            if rows[i] >= 0:
                atomic_add(&totals[rows[i]], counts[i])


def return_freed_memory():
    """glibc keeps what a thread has freed for that thread, where a model cannot use it."""
    with nogil:
        malloc_trim(0)
