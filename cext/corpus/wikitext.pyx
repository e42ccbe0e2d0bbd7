"""From MediaWiki's markup to prose, in four passes that each only delete.

A parser that builds a tree, such as mwparserfromhell, takes many times longer than bzip2 takes
to unpack the dump. As in MediaWiki, markup that is never closed is text.
"""

from libc.string cimport memchr, memcmp, memmove, strlen


cdef extern from "<string.h>" nogil:
    int strncasecmp(const char* left, const char* right, size_t size)


cdef enum:
    MAX_DEPTH = 64
    MAX_TAG_BYTES = 1000
    MAX_NAME_BYTES = 64


# In a list of names, a colon follows each.
cdef const char* TAGS_WITHOUT_PROSE = (
    b"ref:references:math:chem:ce:gallery:timeline:imagemap:score:hiero:graph:mapframe:maplink:"
    b"syntaxhighlight:source:pre:nowiki:table:includeonly:templatedata:inputbox:categorytree:"
)
cdef const char* TAGS_BETWEEN_WORDS = b"br:hr:p:div:li:ul:ol:dl:dt:dd:tr:td:th:blockquote:poem:"
cdef const char* TAGS_WITHIN_WORDS = (
    b"b:i:u:s:q:em:strong:big:small:sub:sup:span:font:center:code:tt:var:kbd:samp:abbr:cite:dfn:"
    b"del:ins:strike:mark:time:data:bdi:bdo:ruby:rb:rp:rt:wbr:h1:h2:h3:h4:h5:h6:caption:"
    b"noinclude:onlyinclude:section:templatestyles:indicator:"
)


def prose_of(const unsigned char[::1] markup, bytes media_prefixes):
    """A line for each paragraph. Links whose prefix is in the list of names are left out."""
    cdef bytearray prose = bytearray(markup)
    cdef char* text = prose
    cdef const char* prefixes = media_prefixes
    cdef Py_ssize_t size = len(prose)
    with nogil:
        size = drop_tags(text, size)
        size = drop_templates(text, size)
        size = drop_links(text, size, prefixes)
        size = keep_paragraphs(text, size)
    del prose[size:]
    return prose


cdef Py_ssize_t drop_tags(char* text, Py_ssize_t size) noexcept nogil:
    """Comments and tags go first, since what they enclose may hold unpaired braces."""
    cdef Py_ssize_t name, stop, end, close, at = 0, kept = 0
    cdef int tag
    cdef unsigned long long never_closed = 0  # A bit for each tag, so that it is sought once.
    while at < size:
        if text[at] == c"<":
            if starts(text, at, size, b"<!--"):
                close = find(text, at + 4, size, b"-->")
                at = size if close < 0 else close + 3
                continue
            name = stop = at + 1 + starts(text, at, size, b"</")
            while stop < size and is_alphanumeric(text[stop]):
                stop += 1
            end = tag_end(text, stop, size)
            tag = place_in(TAGS_WITHOUT_PROSE, text + name, stop - name) if end else -1
            if tag >= 0:
                if name == at + 1 and text[end - 2] != c"/" and not never_closed >> tag & 1:
                    close = closing_tag(text, end, size, text + name, stop - name)
                    never_closed |= <unsigned long long>(close == 0) << tag
                    end = max(end, close)
                at = end
                continue
            if end and place_in(TAGS_WITHIN_WORDS, text + name, stop - name) >= 0:
                at = end
                continue
            if end and place_in(TAGS_BETWEEN_WORDS, text + name, stop - name) >= 0:
                at = end - 1
                text[at] = c" "
        text[kept] = text[at]
        kept, at = kept + 1, at + 1
    return kept


cdef Py_ssize_t tag_end(const char* text, Py_ssize_t at, Py_ssize_t size) noexcept nogil:
    """Just after the tag whose name ends at `at`, or 0 if this is no tag."""
    cdef Py_ssize_t i
    if at < size and text[at] in b" \t\n/>":
        for i in range(at, min(at + MAX_TAG_BYTES, size)):
            if text[i] in b"<>":
                return i + 1 if text[i] == c">" else 0
    return 0


cdef Py_ssize_t closing_tag(
    const char* text, Py_ssize_t at, Py_ssize_t size, const char* name, Py_ssize_t length
) noexcept nogil:
    """Just after it, or 0."""
    cdef Py_ssize_t end
    while (at := find(text, at, size, b"</") + 2) >= 2:
        if size - at > length and not strncasecmp(text + at, name, length):
            if end := tag_end(text, at + length, size):
                return end
    return 0


cdef Py_ssize_t drop_templates(char* text, Py_ssize_t size) noexcept nogil:
    """They nest, so each is kept until it closes, and is then taken back out."""
    cdef Py_ssize_t opened_at[MAX_DEPTH]
    cdef Py_ssize_t braces[MAX_DEPTH]  # How many are still open: {{{{{a}}}}} opens two at once.
    cdef Py_ssize_t run, at = 0, kept = 0
    cdef int depth = 0
    cdef char mark
    while at < size:
        mark, run = text[at], 1
        while mark in b"{}" and at + run < size and text[at + run] == mark:
            run += 1
        at += run
        if run == 1:
            text[kept] = mark
            kept += 1
        elif mark == c"{" and depth < MAX_DEPTH:
            opened_at[depth], braces[depth] = kept, run
            depth += 1
        while mark == c"}" and run >= 2 and depth:
            kept = opened_at[depth - 1]
            run, braces[depth - 1] = run - braces[depth - 1], braces[depth - 1] - run
            depth -= braces[depth - 1] < 2
    return kept


cdef Py_ssize_t drop_links(char* text, Py_ssize_t size, const char* media_prefixes) noexcept nogil:
    """They nest too, in the captions of pictures."""
    cdef Py_ssize_t opened_at[MAX_DEPTH]
    cdef Py_ssize_t at = 0, kept = 0
    cdef int depth = 0
    while at < size:
        if starts(text, at, size, b"[[") and depth < MAX_DEPTH:
            opened_at[depth] = kept
            depth, at = depth + 1, at + 2
        # Of just three brackets, the first closes a web link.
        elif depth and starts(text, at, size, b"]]") and (
            starts(text, at, size, b"]]]]") or not starts(text, at, size, b"]]]")
        ):
            depth, at = depth - 1, at + 2
            kept = keep_label(text, opened_at[depth], kept, media_prefixes)
        else:
            text[kept] = text[at]
            kept, at = kept + 1, at + 1
    return kept


cdef Py_ssize_t keep_label(
    char* text, Py_ssize_t start, Py_ssize_t end, const char* media_prefixes
) noexcept nogil:
    """Replace a link's `target|label` by what a reader sees, and give the new end."""
    cdef Py_ssize_t first = start
    while first < end and text[first] == c" ":
        first += 1
    cdef Py_ssize_t bar = find(text, first, end, b"|")
    cdef Py_ssize_t colon = find(text, first, min(end, first + MAX_NAME_BYTES), b":")
    if colon > first and (
        place_in(media_prefixes, text + first, colon - first) >= 0
        or bar < 0 and is_language_code(text + first, colon - first)
    ):
        return start
    first = bar + 1 if bar >= 0 else first + (colon == first)
    memmove(text + start, text + first, end - first)
    return start + end - first


cdef bint is_language_code(const char* text, Py_ssize_t size) noexcept nogil:
    """Such as ko, zh-min-nan or simple."""
    cdef Py_ssize_t letters = 0
    while letters < size and c"a" <= text[letters] <= c"z":
        letters += 1
    if size == 6 and starts(text, 0, size, b"simple"):
        return True
    return 2 <= letters <= 3 and (letters == size or text[letters] == c"-")


cdef Py_ssize_t keep_paragraphs(char* text, Py_ssize_t size) noexcept nogil:
    """Leave out tables, headings, rules and lists."""
    cdef Py_ssize_t end, first, at = 0, kept = 0, tables = 0
    while at < size:
        end = find(text, at, size, b"\n")
        end = size if end < 0 else end
        while at < end and text[at] in b" \t:":
            at += 1
        if starts(text, at, end, b"{|"):
            tables += 1
        elif starts(text, at, end, b"|}"):
            tables = max(tables - 1, 0)
        elif starts(text, at, end, b"=="):
            tables = 0  # A template may have closed them.
        elif starts(text, at, end, b"----"):
            pass
        elif at < end and not tables and text[at] not in b"=*#;|!":
            first = kept + (kept > 0)
            if (at := tidy_line(text, at, end, first)) > first:
                if kept:
                    text[kept] = c"\n"
                kept = at
        at = end + 1
    return kept


cdef Py_ssize_t tidy_line(
    char* text, Py_ssize_t at, Py_ssize_t end, Py_ssize_t first
) noexcept nogil:
    """Move a line to `first` without emphasis, addresses and emptied brackets. Gives its end."""
    cdef Py_ssize_t stop, kept = first
    cdef bint in_web_link = False
    while at < end:
        if starts(text, at, end, b"''"):
            while at < end and text[at] == c"'":
                at += 1
        elif stop := address_end(text, at, end):
            in_web_link |= text[at] == c"["
            at = stop
        elif stop := switch_end(text, at, end):
            at = stop
        elif text[at] == c"]" and in_web_link:
            in_web_link, at = False, at + 1
        elif text[at] == c" " and (kept == first or text[kept - 1] == c" "):
            at += 1
        elif text[at] == c")" and (stop := empty_bracket(text, first, kept)) >= 0:
            kept, at = stop, at + 1
        else:
            text[kept] = text[at]
            kept, at = kept + 1, at + 1
    return kept - (kept > first and text[kept - 1] == c" ")


cdef inline Py_ssize_t address_end(const char* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """Just after a web address, which may follow a bracket, or 0."""
    cdef Py_ssize_t scheme = at + (text[at] == c"[")
    if not (
        starts(text, scheme, end, b"http://") or starts(text, scheme, end, b"https://")
        or starts(text, scheme, end, b"ftp://") or starts(text, at, end, b"[//")
    ):
        return 0
    while at < end and text[at] not in b" ]":
        at += 1
    return at


cdef inline Py_ssize_t switch_end(const char* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """Just after a word such as __NOTOC__, or 0."""
    if not starts(text, at, end, b"__"):
        return 0
    cdef Py_ssize_t stop = at + 2
    while stop < end and (c"A" <= text[stop] <= c"Z" or <unsigned char>text[stop] > 127):
        stop += 1
    return stop + 2 if stop > at + 2 and starts(text, stop, end, b"__") else 0


cdef Py_ssize_t empty_bracket(const char* text, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Where a final " (" starts, if templates left only punctuation after it. Else -1."""
    while end > first and text[end - 1] in b" ,;:":
        end -= 1
    if end == first or text[end - 1] != c"(":
        return -1
    return end - 1 - (end - 1 > first and text[end - 2] == c" ")


cdef int place_in(const char* names, const char* name, Py_ssize_t size) noexcept nogil:
    """The number of the name in the list, whatever its case, or -1."""
    cdef int place = 0
    cdef Py_ssize_t length
    while names[0]:
        length = 0
        while names[length] != c":":
            length += 1
        if length == size and not strncasecmp(names, name, size):
            return place
        names, place = names + length + 1, place + 1
    return -1


cdef inline bint starts(
    const char* text, Py_ssize_t at, Py_ssize_t end, const char* prefix
) noexcept nogil:
    return end - at >= <Py_ssize_t>strlen(prefix) and not memcmp(text + at, prefix, strlen(prefix))


cdef inline Py_ssize_t find(
    const char* text, Py_ssize_t at, Py_ssize_t end, const char* wanted
) noexcept nogil:
    cdef const char* found
    while at < end and (found := <const char*>memchr(text + at, wanted[0], end - at)):
        at = found - text
        if starts(text, at, end, wanted):
            return at
        at += 1
    return -1


cdef inline bint is_alphanumeric(char byte) noexcept nogil:
    return c"a" <= byte | 0x20 <= c"z" or c"0" <= byte <= c"9"
