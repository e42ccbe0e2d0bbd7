"""Reading quantised rows; `model/quantized.py` has the layout.

A plane is the columns whose codes lie in the same bits of a row's bytes. Arrays with a value for
each column come as `[plane, byte]`, padded with zeros to a multiple of `PADDING` bytes.
"""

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


def sum_rows(
    const uint8_t[:, ::1] codes, const float[::1] scales, const float[:, :, ::1] levels,
    const int64_t[::1] offsets, const int32_t[::1] rows, int64_t dim, float[::1] out,
):
    """Write the sum of `rows[offsets[i]:offsets[i + 1]]` at `out[i * dim]`, in order.

    Without `offsets`, each row stands alone. A row of -1 is zeros. The last store of a sum runs
    into the next, so `out` needs room for the padded columns after its last sum.
    """
    cdef Table table = Table(
        &codes[0, 0], &codes[0, 0] + codes.shape[0] * codes.shape[1], &scales[0],
        &levels[0, 0, 0], &levels[1, 0, 0], codes.shape[1], levels.shape[2],
    )
    cdef bint alone = offsets is None
    cdef int64_t i, first, count, planes = levels.shape[1]
    with nogil:
        for i in range(rows.shape[0] if alone else offsets.shape[0] - 1):
            first = i if alone else offsets[i]
            count = 1 if alone else offsets[i + 1] - first
            # With constant planes, the compiler unrolls the loops over them.
            if planes == 1:
                sum_one(&table, &rows[first], count, &out[i * dim], 1)
            elif planes == 2:
                sum_one(&table, &rows[first], count, &out[i * dim], 2)
            else:
                sum_one(&table, &rows[first], count, &out[i * dim], 4)


cdef inline void sum_one(
    const Table* table, const int32_t* rows, int64_t count, float* out, int planes
) noexcept nogil:
    cdef int64_t byte, i, at
    cdef int plane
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
                        plane, 8 // planes,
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
