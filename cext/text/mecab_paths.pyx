"""MeCab's Viterbi search, over the candidates that MeCab's own dictionary lookup gives.

It finds the same path as MeCab, which spends two thirds of its time in a call for each pair of
neighbouring candidates. It also runs without the GIL, and takes user words with no dictionary file.
"""

from libc.limits cimport LONG_MAX
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uintptr_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memcpy, memset, strcspn


cdef struct Node:  # mecab_node_t of mecab.h, unchanged since 2011.
    Node* prev
    Node* next
    Node* enext  # The next node that ends where this one does.
    Node* bnext  # The next node that begins where this one does.
    void* rpath
    void* lpath
    const char* surface
    const char* feature  # The tag, and more after a comma.
    unsigned int id
    unsigned short length
    unsigned short rlength  # With the spaces before it.
    unsigned short rcAttr
    unsigned short lcAttr
    unsigned short posid
    unsigned char char_type
    unsigned char stat
    unsigned char isbest
    float alpha
    float beta
    float prob
    short wcost
    long cost

cdef struct Library:  # In the order of FUNCTIONS.
    void* (*new_lattice)(void* model) noexcept nogil
    Node* (*lookup)(void* model, const char* begin, const char* end, void* lattice) noexcept nogil
    Node* (*new_node)(void* lattice) noexcept nogil
    void (*clear)(void* lattice) noexcept nogil
    void (*destroy)(void* lattice) noexcept nogil

FUNCTIONS = (
    "mecab_model_new_lattice",
    "mecab_model_lookup",
    "mecab_lattice_new_node",
    "mecab_lattice_clear",
    "mecab_lattice_destroy",
)

cdef enum:
    UNKNOWN_NODE = 1
    LONGEST_UNKNOWN_HANGUL = 75  # Bytes, as in MeCab. A longer run is unspaced text, not a word.
    LONGEST_TAG = 64
    NEVER = 0xFFFF
    USER_BYTE_BONUS = 100000  # Far above any cost: user words cover as much as they can,
    USER_WORD_COST = 50000  # and in as few words.

cdef struct Text:
    char* data
    Py_ssize_t size
    Py_ssize_t capacity


cdef class PathFinder:
    """Safe to share among threads.

    `connection[left id, right id of the node before]` and `space_penalty[posid]` are costs.
    User words are packed in byte order. Each has a row of `entries`: its left id, its right
    id, and where its tag starts in `tags`.
    """

    cdef Library mecab
    cdef void* model
    cdef const int16_t[:, ::1] connection
    cdef const int32_t[::1] space_penalty
    cdef const uint8_t[::1] words
    cdef const int64_t[::1] offsets
    cdef const int32_t[:, ::1] entries
    cdef bytes tags
    cdef const char* tag_text

    def __init__(
        self, const uintptr_t[::1] functions, uintptr_t model, connection, space_penalty,
        user_words, entries, tags,
    ):
        memcpy(&self.mecab, &functions[0], sizeof(Library))
        self.model = <void*>model
        self.connection, self.space_penalty = connection, space_penalty
        self.words, self.offsets = user_words
        self.entries, self.tags, self.tag_text = entries, tags, tags

    def analyse(self, bytes lines, bint tagged):
        """The morphemes of each line. Words are parted by one space, and lines are under 64 KiB."""
        cdef const char* line = lines
        cdef const char* end = line + len(lines)
        cdef const char* stop
        cdef Text out = Text(NULL, 0, 0)
        cdef Node first
        cdef Node** ends = <Node**>calloc(len(lines) + 1, sizeof(Node*))
        cdef uint16_t* shortest = <uint16_t*>calloc(len(lines) + 1, sizeof(uint16_t))
        cdef void* lattice = self.mecab.new_lattice(self.model)
        try:
            if not ends or not shortest or not lattice:
                raise MemoryError()
            with nogil:
                while line <= end:
                    stop = <const char*>memchr(line, c'\n', end - line)
                    stop = stop if stop else end
                    memset(&first, 0, sizeof(Node))
                    self.search(line, stop - line, NULL, &first, ends, lattice)
                    if self.has_user_word(line, stop - line, first.next, shortest, lattice):
                        self.search(line, stop - line, shortest, &first, ends, lattice)
                    write_path(&out, first.next, tagged)
                    self.mecab.clear(lattice)
                    line = stop + 1
            return out.data[: out.size - 1]
        finally:
            self.mecab.destroy(lattice)
            free(ends)
            free(shortest)
            free(out.data)

    cdef void search(
        self, const char* line, Py_ssize_t size, const uint16_t* shortest, Node* first,
        Node** ends, void* lattice,
    ) noexcept nogil:
        """Link the cheapest path by `next`, from `first`. `ends[n]` lists what ends at byte n."""
        cdef Node* node
        cdef Node last
        cdef Py_ssize_t at
        memset(ends, 0, (size + 1) * sizeof(Node*))
        ends[0] = first
        for at in range(size):
            if not ends[at]:
                continue
            node = self.mecab.lookup(self.model, line + at, line + size, lattice)
            if shortest:
                node = self.add_user_words(node, line, at, size, shortest, lattice)
            while node:
                if at + node.rlength <= size and not (
                    node.length > LONGEST_UNKNOWN_HANGUL and is_unknown_hangul(node)
                ):
                    self.connect(ends[at], node)
                    node.enext = ends[at + node.rlength]
                    ends[at + node.rlength] = node
                node = node.bnext
        while not ends[size]:  # Only a space can follow the last morpheme.
            size -= 1
        memset(&last, 0, sizeof(Node))
        self.connect(ends[size], &last)
        node = last.prev
        node.next = NULL
        while node != first:
            node.prev.next = node
            node = node.prev

    cdef inline void connect(self, Node* before, Node* node) noexcept nogil:
        cdef const int16_t* costs = &self.connection[node.lcAttr, 0]
        cdef long cost, least = LONG_MAX
        cdef Node* best = NULL
        while before:
            cost = before.cost + costs[before.rcAttr]
            if cost < least:
                least, best = cost, before
            before = before.enext
        if node.rlength != node.length:
            least += self.space_penalty[node.posid]
        node.prev, node.cost = best, least + node.wcost + node.cost

    cdef bint has_user_word(
        self, const char* line, Py_ssize_t size, const Node* path, uint16_t* shortest, void* lattice
    ) noexcept nogil:
        """Also notes how long a user word must be at each byte, so as to break no word of `path`.

        With 학교 listed, 대학교 and 학교장 thus stay whole.
        """
        cdef Py_ssize_t at, start
        if not self.entries.shape[0]:
            return False
        memset(shortest, 0, size * sizeof(uint16_t))
        while path:
            if not is_unknown_hangul(path):
                start = path.surface - line
                shortest[start] = path.length - (path.surface[path.length - 1] == c' ')
                for at in range(start + 1, start + path.length):
                    shortest[at] = NEVER
            path = path.next
        for at in range(size):
            if shortest[at] == NEVER:
                continue
            if self.add_user_words(NULL, line, at, size, shortest, lattice):
                return True
        return False

    cdef Node* add_user_words(
        self, Node* nodes, const char* line, Py_ssize_t at, Py_ssize_t size,
        const uint16_t* shortest, void* lattice,
    ) noexcept nogil:
        """Prepend the user words that the text starts with, narrowing their range byte by byte."""
        cdef Py_ssize_t low = 0, high = self.entries.shape[0], depth = 0
        cdef Py_ssize_t start = at + (line[at] == c' ')
        cdef const char* word = line + start
        cdef Node* node
        while low < high and start + depth < size:
            low = self.first_above(<uint8_t>word[depth] - 1, depth, low, high)
            high = self.first_above(<uint8_t>word[depth], depth, low, high)
            depth += 1
            if low == high or self.offsets[low + 1] - self.offsets[low] > depth:
                continue
            if depth >= shortest[start]:
                node = self.mecab.new_node(lattice)
                node.surface, node.length, node.rlength = word, depth, start - at + depth
                node.lcAttr, node.rcAttr = self.entries[low, 0], self.entries[low, 1]
                node.feature = self.tag_text + self.entries[low, 2]
                node.cost = USER_WORD_COST - USER_BYTE_BONUS * depth
                node.bnext = nodes
                nodes = node
            low += 1
        return nodes

    cdef inline Py_ssize_t first_above(
        self, int byte, Py_ssize_t depth, Py_ssize_t low, Py_ssize_t high
    ) noexcept nogil:
        cdef Py_ssize_t middle
        while low < high:
            middle = (low + high) // 2
            if self.words[self.offsets[middle] + depth] > byte:
                high = middle
            else:
                low = middle + 1
        return low


cdef inline bint is_unknown_hangul(const Node* node) noexcept nogil:
    return node.stat == UNKNOWN_NODE and node.feature[0] == c'U'  # The tag UNKNOWN.


cdef int write_path(Text* out, const Node* node, bint tagged) except -1 nogil:
    cdef Py_ssize_t i, tag_size
    reserve(out, 1)
    while node:
        reserve(out, node.length + LONGEST_TAG + 3)
        for i in range(node.length):
            if node.surface[i] != c' ':  # A few entries hold one, as does "캘리 ".
                append(out, node.surface[i])
        if tagged:
            append(out, c'/')
            tag_size = min(<Py_ssize_t>strcspn(node.feature, b","), LONGEST_TAG)
            memcpy(out.data + out.size, node.feature, tag_size)
            out.size += tag_size
        node = node.next
        if node:
            append(out, c' ')
    append(out, c'\n')
    return 0


cdef inline void append(Text* out, char byte) noexcept nogil:
    out.data[out.size] = byte
    out.size += 1


cdef int reserve(Text* out, Py_ssize_t room) except -1 nogil:
    cdef char* larger
    if out.size + room > out.capacity:
        out.capacity = 2 * (out.size + room)
        larger = <char*>realloc(out.data, out.capacity)
        if not larger:
            with gil:
                raise MemoryError()
        out.data = larger
    return 0
