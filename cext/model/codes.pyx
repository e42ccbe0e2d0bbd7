"""Reading quantised rows; `model/quantized.py` has the layout.

A plane is the columns whose codes lie in the same bits of a row's bytes. Arrays with a value for
each column come as `[plane, byte]`, padded with zeros to a multiple of `PADDING` bytes.
"""

from numpy import empty, float32

from libc.stdint cimport int32_t, int64_t, uint8_t

from simd cimport LANES, lane_sum, load, splat, store, vec


cdef extern from "codes.h" nogil:
    ctypedef int ivec
    ivec load_bytes(const uint8_t* source, const uint8_t* end)
    vec codes_in(ivec data, int plane, int bits)

PADDING = LANES


cdef struct Table:
    const uint8_t* codes
    const uint8_t* end
    const float* scales
    const float* lows
    const float* steps
    int64_t width, padded


cdef class Decoder:
    """A row's last store runs into the next row, so each result is made with room to spare."""

    cdef Table table
    cdef int64_t dim, planes
    cdef tuple owners

    def __init__(
        self, const uint8_t[:, ::1] codes, const float[::1] scales, const float[:, :, ::1] levels,
        int64_t dim,
    ):
        self.table = Table(
            &codes[0, 0], &codes[0, 0] + codes.shape[0] * codes.shape[1], &scales[0],
            &levels[0, 0, 0], &levels[1, 0, 0], codes.shape[1], levels.shape[2],
        )
        self.dim, self.planes, self.owners = dim, levels.shape[1], (codes, scales, levels)

    def row(self, int32_t row):
        values = self.allocate(1)
        cdef float[::1] out = values
        self.add_up(&row, 1, &out[0])
        return values[:self.dim]

    def sum_rows(self, const int32_t[::1] rows, const int64_t[::1] offsets=None):
        """The sum of each `rows[offsets[i]:offsets[i + 1]]`, or else each row. Row -1 is zeros."""
        cdef bint alone = offsets is None
        cdef int64_t i, count = rows.shape[0] if alone else offsets.shape[0] - 1
        values = self.allocate(count)
        cdef float[::1] out = values
        with nogil:
            for i in range(count):
                if alone:
                    self.add_up(&rows[i], 1, &out[i * self.dim])
                else:
                    self.add_up(&rows[offsets[i]], offsets[i + 1] - offsets[i], &out[i * self.dim])
        return values[:count * self.dim].reshape(count, self.dim)

    cdef allocate(self, int64_t rows):
        return empty(rows * self.dim + self.planes * self.table.padded, float32)

    cdef void add_up(self, const int32_t* rows, int64_t count, float* out) noexcept nogil:
        if count == 1 and rows[0] >= 0:
            decode_row(self.table, self.planes, rows[0], out)
        else:
            add_rows(self.table, self.planes, rows, count, out)


cdef inline void decode_row(Table table, int planes, int64_t row, float* out) noexcept nogil:
    cdef const uint8_t* codes = table.codes + row * table.width
    cdef vec scale = splat(table.scales[row]), code
    cdef int64_t byte, at
    cdef int plane, bits = 8 // planes
    for plane in range(planes):
        for byte from 0 <= byte < table.width by LANES:
            code = codes_in(load_bytes(codes + byte, table.end), plane, bits)
            at = plane * table.padded + byte
            store(
                out + plane * table.width + byte,
                scale * (load(table.lows + at) + load(table.steps + at) * code),
            )


cdef inline void add_rows(
    Table table, int planes, const int32_t* rows, int64_t count, float* out
) noexcept nogil:
    cdef int64_t byte, i, at
    cdef int plane, bits = 8 // planes
    cdef vec codes, scales, scale
    for plane in range(planes):
        for byte from 0 <= byte < table.width by LANES:
            codes = scales = splat(0)
            for i in range(count):
                if rows[i] >= 0:
                    scale = splat(table.scales[rows[i]])
                    scales += scale
                    codes += scale * codes_in(
                        load_bytes(table.codes + rows[i] * table.width + byte, table.end),
                        plane, bits,
                    )
            at = plane * table.padded + byte
            store(
                out + plane * table.width + byte,
                scales * load(table.lows + at) + codes * load(table.steps + at),
            )


def multiply(
    const uint8_t[:, ::1] codes, const float[:, :, ::1] weights, const float[::1] constants,
    float[:, ::1] out,
):
    """`out[i, row]` is `constants[i]` plus the dot product of `weights[i]` and the row's codes."""
    cdef int64_t i, planes = weights.shape[1], padded = weights.shape[2]
    with nogil:
        for i in range(weights.shape[0]):
            # With constant planes, the compiler unrolls the loop over them.
            if planes == 1:
                multiply_one(codes, &weights[i, 0, 0], padded, constants[i], &out[i, 0], 1)
            elif planes == 2:
                multiply_one(codes, &weights[i, 0, 0], padded, constants[i], &out[i, 0], 2)
            else:
                multiply_one(codes, &weights[i, 0, 0], padded, constants[i], &out[i, 0], 4)


cdef inline void multiply_one(
    const uint8_t[:, ::1] codes, const float* weights, int64_t padded, float constant, float* out,
    int planes,
) noexcept nogil:
    cdef int64_t row, byte, width = codes.shape[1]
    cdef const uint8_t* end = &codes[0, 0] + codes.shape[0] * width
    cdef int plane
    cdef ivec data
    cdef vec total
    for row in range(codes.shape[0]):
        total = splat(0)
        for byte from 0 <= byte < width by LANES:
            data = load_bytes(&codes[row, byte], end)
            for plane in range(planes):
                total += codes_in(data, plane, 8 // planes) * load(weights + plane * padded + byte)
        out[row] = constant + lane_sum(total)
