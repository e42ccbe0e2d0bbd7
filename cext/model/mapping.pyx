"""A memory map that can tell when its file was overwritten or cut, as `cp` does to it.

Reading a page past the end of a file raises SIGBUS. The handler here puts zeros in the place of
that whole map, so the read ends, and `changed` then tells the caller to drop its result.
"""

from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_SetFromErrno
from libc.signal cimport SIGBUS, raise_
from libc.stdint cimport uint64_t
from libc.stdlib cimport calloc
from libc.string cimport memcpy
from posix.mman cimport (
    MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, MAP_SHARED, PROT_READ, mmap, munmap,
)
from posix.signal cimport SA_SIGINFO, sigaction, sigaction_t, siginfo_t

cdef enum:
    SAMPLES = 16

# The handler walks these on any thread, so they are reused and never freed.
cdef struct Region:
    char* start
    size_t size
    bint faulted
    Region* next

cdef Region* regions = NULL
cdef sigaction_t previous


cdef void on_bus_error(int number, siginfo_t* info, void* context) noexcept nogil:
    cdef Region* region = regions
    cdef char* address = <char*>info.si_addr
    cdef int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS
    while region:
        if region.start <= address < region.start + region.size:
            region.faulted = True
            if mmap(region.start, region.size, PROT_READ, flags, -1, 0) != MAP_FAILED:
                return
        region = region.next
    sigaction(SIGBUS, &previous, NULL)  # Not ours.
    raise_(number)


cdef Region* free_region() except NULL:
    global regions
    cdef Region* region = regions
    cdef sigaction_t action = previous  # All zeros, the first time.
    while region and region.size:
        region = region.next
    if region:
        return region
    region = <Region*>calloc(1, sizeof(Region))
    if not region:
        raise MemoryError
    if not regions:
        action.sa_sigaction, action.sa_flags = on_bus_error, SA_SIGINFO
        sigaction(SIGBUS, &action, &previous)
    region.next = regions
    regions = region
    return region


cdef class Mapping:
    """The first `size` bytes of an open file, at least 8, as a read-only buffer."""

    cdef Region* region
    cdef uint64_t samples[SAMPLES]

    def __init__(self, int descriptor, size_t size):
        cdef Region* region = free_region()
        cdef void* start = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0)
        cdef int number
        if start == MAP_FAILED:
            PyErr_SetFromErrno(OSError)
        region.start, region.faulted = <char*>start, False
        region.size = size
        self.region = region
        for number in range(SAMPLES):
            self.samples[number] = self.sample(number)

    def __dealloc__(self):
        cdef size_t size
        if self.region:
            size, self.region.size = self.region.size, 0
            munmap(self.region.start, size)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.region.start, self.region.size, True, flags)

    def changed(self):
        """Compares a few bytes from the first to the last, which takes no system call."""
        cdef int number
        for number in range(SAMPLES):
            if self.sample(number) != self.samples[number]:
                return True
        return self.region.faulted

    cdef inline uint64_t sample(self, int number) noexcept:
        cdef uint64_t value
        memcpy(&value, self.region.start + (self.region.size - 8) * number // (SAMPLES - 1), 8)
        return value
