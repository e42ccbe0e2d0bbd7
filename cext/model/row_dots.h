/* Dot products and squared lengths of LANES consecutive rows of a matrix, in one reading. */
#pragma once
#include "simd.h"

#define PREFETCH_FLOATS 2048

#define EVERY_OTHER_4(first) first, first + 2, first + 4, first + 6
#define EVERY_OTHER_8(first) EVERY_OTHER_4(first), EVERY_OTHER_4(first + 8)
#define EVERY_OTHER_16(first) EVERY_OTHER_8(first), EVERY_OTHER_8(first + 16)
#define EVERY_OTHER_OF(lanes, first) EVERY_OTHER_##lanes(first)
#define EVERY_OTHER(lanes, first) EVERY_OTHER_OF(lanes, first)
#ifdef __clang__
#define ALTERNATE(a, b, first) __builtin_shufflevector(a, b, EVERY_OTHER(LANES, first))
#else
#define ALTERNATE(a, b, first) __builtin_shuffle(a, b, (ivec){EVERY_OTHER(LANES, first)})
#endif

/* Adds neighbouring lanes until `count` vectors are one, whose parts keep their order. */
PRIMITIVE vec fold_lanes(vec *sums, int count) {
    EACH(level, 4) EACH(i, count >> (level + 1))
        sums[i] = ALTERNATE(sums[2 * i], sums[2 * i + 1], 0) + ALTERNATE(sums[2 * i], sums[2 * i + 1], 1);
    return sums[0];
}

/* Writes LANES dot products with `vector`, and as many squared lengths; a NULL target is skipped.
 * Past `count` rows, the last is repeated. Rows lie `stride` floats apart and have LANES or more. */
PRIMITIVE void wide_row_dots(const float *rows, long stride, long count, long dim,
                             const float *vector, float *dots, float *squares) {
    /* The last load overlaps the one before it, so its repeated lanes are masked. */
    static const int32_t masks[32] = {[16 ... 31] = -1};
    const ivec fresh = (ivec)load((const float *)masks + 16 - LANES + dim % LANES);
    vec dot_parts[LANES / 4], square_parts[LANES / 4];
    for (int group = 0; group < LANES / 4; group++) {
        const float *row[4], *ahead = rows + 4 * group * stride + PREFETCH_FLOATS;
        vec dot[4] = {0}, square[4] = {0};
        EACH(i, 4) {
            row[i] = rows + (4 * group + i < count ? 4 * group + i : count - 1) * stride;
            vec x = (vec)((ivec)load(row[i] + dim - LANES) & fresh);
            if (dots) dot[i] = x * load(vector + dim - LANES);
            if (squares) square[i] = x * x;
        }
        for (long column = 0; column + LANES <= dim; column += LANES) EACH(i, 4) {
            vec x = load(row[i] + column);
            if (dots) dot[i] += x * load(vector + column);
            if (squares) square[i] += x * x;
            if (squares && i * LANES % 16 == 0) __builtin_prefetch(ahead + 4 * column + i * LANES);
        }
        dot_parts[group] = fold_lanes(dot, 4);
        square_parts[group] = fold_lanes(square, 4);
    }
    if (dots) store(dots, fold_lanes(dot_parts, LANES / 4));
    if (squares) store(squares, fold_lanes(square_parts, LANES / 4));
}

/* As wide_row_dots, for rows of any length. */
PRIMITIVE void row_dots(const float *rows, long stride, long count, long dim, const float *vector,
                        float *dots, float *squares) {
    if (dim >= LANES) return wide_row_dots(rows, stride, count, dim, vector, dots, squares);
    for (long i = 0; i < LANES; i++) {
        const float *row = rows + (i < count ? i : count - 1) * stride;
        float dot = 0, square = 0;
        for (long column = 0; column < dim; column++) {
            if (dots) dot += row[column] * vector[column];
            square += row[column] * row[column];
        }
        if (dots) dots[i] = dot;
        if (squares) squares[i] = square;
    }
}

PRIMITIVE int any_above(const vec *values, int count, float bound) {
    ivec above = {0};
    for (int i = 0; i < count; i++) above |= values[i] > splat(bound);
    uint64_t words[LANES / 2], any = 0;
    __builtin_memcpy(words, &above, sizeof above);
    for (int i = 0; i < LANES / 2; i++) any |= words[i];
    return any != 0;
}
