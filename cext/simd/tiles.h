/* Small matrix products between a block of four vectors and rows that lie anywhere in memory.
 * Tables such as `dots` and `gains` hold BLOCK numbers a row, one for each member of the block. */
#pragma once
#include "simd.h"

#define BLOCK 4

/* As much of a product as the registers hold: AVX-512 has 32, the rest are given 16. */
#define TILE_ROWS (LANES == 16 ? 4 : 3)
#define TILE_COLUMNS (LANES == 16 ? 2 : 1)

/* Keeps a value in a register; the compiler would rather load it again for each use. */
#ifdef __x86_64__
#define HOLD(value) __asm__("" : "+v"(value))
#else
#define HOLD(value)
#endif

#define PAIRS_AT(at, odd) at + odd, at + 2 + odd, at + LANES + odd, at + LANES + 2 + odd
#if LANES == 4
#define PAIRS(odd) PAIRS_AT(0, odd)
#elif LANES == 8
#define PAIRS(odd) PAIRS_AT(0, odd), PAIRS_AT(4, odd)
#else
#define PAIRS(odd) PAIRS_AT(0, odd), PAIRS_AT(4, odd), PAIRS_AT(8, odd), PAIRS_AT(12, odd)
#endif
#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

/* Sums of neighbouring lanes: in each group of four lanes, two from a and then two from b. */
PRIMITIVE vec add_pairs(vec a, vec b) { return SHUFFLE(a, b, PAIRS(0)) + SHUFFLE(a, b, PAIRS(1)); }

/* Each group of four lanes holds a part of the sum of each of four vectors. */
PRIMITIVE vec interleave_sums(const vec *four) {
    return add_pairs(add_pairs(four[0], four[1]), add_pairs(four[2], four[3]));
}

PRIMITIVE void store_four_sums(float *to, const vec *four) {
    union { vec whole; quad parts[LANES / 4]; } sums = {interleave_sums(four)};
    EACH(part, LANES / 4 - 1) sums.parts[0] += sums.parts[part + 1];
    *(quad *)to = sums.parts[0];
}

#if LANES == 16
#define GROUP(at) 4 * (at), 4 * (at) + 1, 4 * (at) + 2, 4 * (at) + 3
#define GROUPS(odd) GROUP(odd), GROUP(2 + odd), GROUP(4 + odd), GROUP(6 + odd)
/* As add_pairs, with groups of four lanes in place of lanes. */
PRIMITIVE vec add_groups(vec a, vec b) { return SHUFFLE(a, b, GROUPS(0)) + SHUFFLE(a, b, GROUPS(1)); }
#endif

PRIMITIVE void dot_tile(int count, float **rows, float **block, long width, float *dots) {
    vec sums[TILE_ROWS][BLOCK] = {0}, parts[TILE_ROWS];
    for (long column = 0; column < width; column += LANES) {
        EACH(row, count) parts[row] = load(rows[row] + column);
        EACH(member, BLOCK) {
            vec x = load(block[member] + column);
            HOLD(x);
            EACH(row, count) sums[row][member] += x * parts[row];
        }
    }
#if LANES == 16
    EACH(row, TILE_ROWS) parts[row] = interleave_sums(sums[row]);
    store(dots, add_groups(add_groups(parts[0], parts[1]), add_groups(parts[2], parts[3])));
#else
    EACH(row, count) store_four_sums(dots + BLOCK * row, sums[row]);
#endif
}

/* dots[row][member] = rows[row] . block[member]. Zeros may follow, up to a whole vector. */
PRIMITIVE void dot_rows(long count, float **rows, float **block, long width, float *dots) {
    for (; count >= TILE_ROWS; count -= TILE_ROWS, rows += TILE_ROWS, dots += BLOCK * TILE_ROWS)
        dot_tile(TILE_ROWS, rows, block, width, dots);
    EACH(left, TILE_ROWS - 1) if (count == left + 1) dot_tile(left + 1, rows, block, width, dots);
}

/* For each member, 1 if `position` is from `low` to `high` and is not `hole`, or else 0. */
PRIMITIVE void within(int32_t position, const int32_t *low, const int32_t *high,
                      const int32_t *hole, float *answers) {
    iquad yes = (position >= *(iquad *)low) & (position <= *(iquad *)high) & (position != *(iquad *)hole);
    *(quad *)answers = (quad)(yes & (iquad)(quad){1, 1, 1, 1});
}

enum { TO_BLOCK = 1, TO_ROWS = 2 };

PRIMITIVE void mix_tile(int ways, int columns, long column, long count, float **rows,
                        const float *gains, float **block) {
    vec x[TILE_COLUMNS][BLOCK], steps[TILE_COLUMNS][BLOCK] = {0};
    EACH(part, columns) EACH(member, BLOCK)
        x[part][member] = load(block[member] + column + LANES * part);
    for (long row = 0; row < count; row++) {
        float *at = rows[row] + column;
        vec old[TILE_COLUMNS], moved[TILE_COLUMNS];
        EACH(part, columns) {
            old[part] = load(at + LANES * part);
            HOLD(old[part]);
            moved[part] = old[part];
        }
        EACH(member, BLOCK) EACH(part, columns) {
            vec gain = splat(gains[BLOCK * row + member]);
            steps[part][member] += gain * old[part];
            moved[part] += gain * x[part][member];
        }
        if (ways & TO_ROWS) EACH(part, columns) store(at + LANES * part, moved[part]);
    }
    /* Members are loaded again, since two may be the same row. */
    if (ways & TO_BLOCK) EACH(part, columns) EACH(member, BLOCK) {
        float *at = block[member] + column + LANES * part;
        store(at, load(at) + steps[part][member]);
    }
}

/* TO_BLOCK: block[member] += gains[row][member] * rows[row], and TO_ROWS: the reverse.
 * Meanwhile the `wanted` rows of `soon` are fetched, a little at a time so that nothing stalls. */
PRIMITIVE void mix_rows(int ways, long count, float **rows, const float *gains, float **block,
                        long width, long wanted, float **soon) {
    for (long column = 0; column < width; column += LANES * TILE_COLUMNS) {
        int whole = column + LANES * TILE_COLUMNS <= width;
        if (column % 16 == 0)
            for (long row = 0; row < wanted; row++)
                EACH(part, TILE_COLUMNS) if (whole || !part) prefetch_row(soon[row] + column + 16 * part, 1);
        if (whole) mix_tile(ways, TILE_COLUMNS, column, count, rows, gains, block);
        else mix_tile(ways, 1, column, count, rows, gains, block);
    }
}
