/* Small matrix products between a block of four vectors and rows that lie anywhere in memory.
 * Tables such as `dots` and `gains` hold BLOCK numbers a row, one for each member of the block. */
#pragma once
#include "simd.h"

#define BLOCK 4

/* As much of a product as the registers hold: AVX-512 has 32, the rest are given 16. */
#define TILE_ROWS (LANES == 16 ? 4 : 3)

/* Calls `tile(columns, column, ...)` across a row, on up to `most` vectors at a time. `columns` is
 * a constant in each call, so that the tile's loops unroll and its arrays stay in registers. */
#define BY_TILES(most, width, tile, ...)                                                     \
    long column = 0;                                                                         \
    for (; column + most * LANES <= width; column += most * LANES) tile(most, column, __VA_ARGS__); \
    EACH(left, most - 1) if (width - column == (left + 1) * LANES) tile(left + 1, column, __VA_ARGS__)

/* Rows that will soon be needed, from `next` up to `stop`. */
typedef struct { float **next, **stop; long width; } Wanted;

PRIMITIVE void prefetch_next(Wanted *wanted) {
    if (wanted->next < wanted->stop) prefetch_row(*wanted->next++, wanted->width);
}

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
    long column = 0;
#ifdef __AVX512BF16__
    for (; column + LANES < width; column += 2 * LANES) {
        EACH(row, count) parts[row] = pair(load(rows[row] + column), load(rows[row] + column + LANES));
        EACH(member, BLOCK) {
            vec x = pair(load(block[member] + column), load(block[member] + column + LANES));
            EACH(row, count) sums[row][member] = add_pair_products(sums[row][member], x, parts[row]);
        }
    }
#endif
    for (; column < width; column += LANES) {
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

/* Fills `takes[row][member]` for the positions `first`, `first + step` and so on. A member takes
 * those from `low` to `high` except `hole`: in full beside the hole, and `taper` less for each
 * position further from it. */
PRIMITIVE void within(int32_t first, int32_t step, long count, const int32_t *low,
                      const int32_t *high, const int32_t *hole, float taper, float *takes) {
    ivec position = first + step * (LANE_NUMBERS / BLOCK);
    ivec lows = (ivec)repeat_four(low), highs = (ivec)repeat_four(high), holes = (ivec)repeat_four(hole);
    for (long cell = 0; cell < BLOCK * count; cell += LANES, position += step * LANES / BLOCK) {
        ivec yes = (position >= lows) & (position <= highs) & (position != holes);
        vec weight = 1 + taper - taper * magnitude(__builtin_convertvector(position - holes, vec));
        store(takes + cell, (vec)(yes & (ivec)weight));
    }
}

enum { TO_BLOCK = 1, TO_ROWS = 2 };

#ifdef __AVX512BF16__
#define TILE_COLUMNS 4

/* Rewrites the eight gains of each two rows as the pairs that `mix_pair` multiplies by: two pairs
 * of members for each row, then the pair of rows for each member. */
PRIMITIVE void prepare_gains(long count, float *gains) {
    const ivec first = {0, 2, 4, 6, 0, 1, 2, 3, 8, 10, 12, 14, 8, 9, 10, 11};
    const ivec second = {1, 3, 5, 7, 4, 5, 6, 7, 9, 11, 13, 15, 12, 13, 14, 15};
    const ivec halves = (2 * first + 1) | (2 * second + 1) << 16;
    for (long cell = 0; cell < BLOCK * count; cell += LANES) {
        vec own = (vec)((ivec)load(gains + cell) & (LANE_NUMBERS < (int)(BLOCK * count - cell)));
        store(gains + cell, (vec)_mm512_permutexvar_epi16((__m512i)halves, (__m512i)own));
    }
}

PRIMITIVE void mix_pair(int ways, int columns, int count, long column, float **rows,
                        const float *gains, vec x[][BLOCK], vec steps[][BLOCK]) {
    float *at[2] = {rows[0] + column, rows[count - 1] + column};
    vec both[TILE_COLUMNS];
    if (ways & TO_BLOCK) {
        EACH(part, columns) both[part] = pair(load(at[0] + LANES * part), load(at[1] + LANES * part));
        EACH(member, BLOCK) EACH(part, columns)
            steps[part][member] = add_pair_products(steps[part][member], splat_bits(gains + BLOCK + member), both[part]);
    }
    if (ways & TO_ROWS) EACH(row, count) {
        vec early = splat_bits(gains + 2 * row), late = splat_bits(gains + 2 * row + 1);
        EACH(part, columns) {
            vec moved = add_pair_products(load(at[row] + LANES * part), early, x[part][0]);
            store(at[row] + LANES * part, add_pair_products(moved, late, x[part][2]));
        }
    }
}

PRIMITIVE void mix_each_row(int ways, int columns, long column, long count, float **rows,
                            const float *gains, vec x[][BLOCK], vec steps[][BLOCK], Wanted *wanted) {
    EACH(part, columns) EACH(half, 2) x[part][2 * half] = pair(x[part][2 * half], x[part][2 * half + 1]);
    for (; count >= 2; count -= 2, rows += 2, gains += 2 * BLOCK) {
        prefetch_next(wanted);
        mix_pair(ways, columns, 2, column, rows, gains, x, steps);
    }
    if (count) mix_pair(ways, columns, 1, column, rows, gains, x, steps);
}
#else
#define TILE_COLUMNS (LANES == 16 ? 2 : 1)

PRIMITIVE void prepare_gains(long count, float *gains) {}

PRIMITIVE void mix_each_row(int ways, int columns, long column, long count, float **rows,
                            const float *gains, vec x[][BLOCK], vec steps[][BLOCK], Wanted *wanted) {
    EACH(row, LANES / 4) prefetch_next(wanted);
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
}
#endif

PRIMITIVE void mix_tile(int columns, long column, int ways, long count, float **rows,
                        const float *gains, float **block, Wanted *wanted) {
    vec x[TILE_COLUMNS][BLOCK], steps[TILE_COLUMNS][BLOCK] = {0};
    EACH(part, columns) EACH(member, BLOCK)
        x[part][member] = load(block[member] + column + LANES * part);
    mix_each_row(ways, columns, column, count, rows, gains, x, steps, wanted);
    /* Members are loaded again, since two may be the same row. */
    if (ways & TO_BLOCK) EACH(member, BLOCK) {
        float *at = block[member] + column;
        EACH(part, columns) store(at + LANES * part, load(at + LANES * part) + steps[part][member]);
    }
}

/* TO_BLOCK: block[member] += gains[row][member] * rows[row], and TO_ROWS: the reverse.
 * This uses up `gains`. Meanwhile `wanted` rows are fetched, a few at a time so that nothing stalls. */
PRIMITIVE void mix_rows(int ways, long count, float **rows, float *gains, float **block,
                        long width, Wanted *wanted) {
    Wanted own = *wanted; /* No store can alias a copy, so it stays in registers. */
    prepare_gains(count, gains);
    BY_TILES(TILE_COLUMNS, width, mix_tile, ways, count, rows, gains, block, &own);
    wanted->next = own.next;
}

#define SUM_COLUMNS 8

PRIMITIVE void sum_tile(int columns, long column, long count, float **rows, float **factors,
                        float scale, float *sum) {
    vec sums[SUM_COLUMNS] = {0};
    for (long row = 0; row < count; row++) EACH(part, columns) {
        vec term = load(rows[row] + column + LANES * part);
        sums[part] += factors ? term * load(factors[row] + column + LANES * part) : term;
    }
    EACH(part, columns) store(sum + column + LANES * part, scale * sums[part]);
}

/* sum = scale * the sum of the rows, each times its row of `factors`, lane by lane, if given. */
PRIMITIVE void sum_rows(long count, float **rows, float **factors, float scale, float *sum, long width) {
    BY_TILES(SUM_COLUMNS, width, sum_tile, count, rows, factors, scale, sum);
}

PRIMITIVE void step_tile(int columns, long column, long count, float **rows, float **factors,
                         const float *scales, const float *step) {
    vec steps[SUM_COLUMNS];
    EACH(part, columns) steps[part] = load(step + column + LANES * part);
    for (long row = 0; row < count; row++) {
        float *at = rows[row] + column, *by = scales ? 0 : factors[row] + column;
        vec scale = splat(scales ? scales[row] : 0);
        EACH(part, columns)
            store(at + LANES * part, load(at + LANES * part) + steps[part] * (scales ? scale : load(by + LANES * part)));
    }
}

/* Each row += step times its number in `scales` or, if there are none, its row of `factors`. */
PRIMITIVE void step_rows(long count, float **rows, float **factors, const float *scales,
                         const float *step, long width) {
    BY_TILES(SUM_COLUMNS, width, step_tile, count, rows, factors, scales, step);
}
