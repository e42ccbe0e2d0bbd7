/* Vector primitives, written once in GCC/Clang vector extensions. The compiler's target flags
 * choose the width, and -ffp-contract=fast turns each `a * b + c` into a fused multiply-add. */
#pragma once
#include <stdint.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

#ifndef LANES
#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif
#endif

#define PRIMITIVE static inline __attribute__((always_inline))
#define EACH(index, count) _Pragma("GCC unroll 16") for (int index = 0; index < (count); index++)

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(1)));
typedef float quad __attribute__((vector_size(16), aligned(1)));
typedef int32_t iquad __attribute__((vector_size(16), aligned(1)));

PRIMITIVE vec load(const float *from) { return *(const unaligned_vec *)from; }
PRIMITIVE void store(float *to, vec value) { *(unaligned_vec *)to = value; }
PRIMITIVE vec splat(float value) { return value - (vec){0}; }

#if LANES == 4
#define LANE_NUMBERS ((ivec){0, 1, 2, 3})
#elif LANES == 8
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#endif

/* Four numbers of 32 bits, over and over. */
PRIMITIVE vec repeat_four(const void *from) {
    iquad four;
    __builtin_memcpy(&four, from, sizeof four);
#define FOUR four[0], four[1], four[2], four[3]
#if LANES == 4
    return (vec)(ivec){FOUR};
#elif LANES == 8
    return (vec)(ivec){FOUR, FOUR};
#else
    return (vec)_mm512_broadcast_i32x4((__m128i)four);
#endif
}

#ifdef __AVX512BF16__
/* A lane can hold a pair of bfloat16 numbers, each the upper half of a float. One instruction
 * multiplies both, which doubles the speed. Sums, and all that is stored, keep full precision. */
PRIMITIVE vec pair(vec first, vec second) {
    const ivec upper_halves = 4 * (LANE_NUMBERS % 4) * 0x0101 + 0x0302;
    return (vec)_mm512_mask_shuffle_epi8((__m512i)second, 0x3333333333333333, (__m512i)first, (__m512i)upper_halves);
}
PRIMITIVE vec add_pair_products(vec sum, vec a, vec b) { return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b); }
PRIMITIVE vec splat_bits(const float *from) { return _mm512_set1_ps(*from); }
#endif

PRIMITIVE float lane_sum(vec value) {
    union { vec whole; quad parts[LANES / 4]; } lanes = {value};
    quad sum = lanes.parts[0];
    EACH(part, LANES / 4 - 1) sum += lanes.parts[part + 1];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* `negative` in the lanes where `sign` has its sign bit set, and `otherwise` in the rest. */
PRIMITIVE vec by_sign(vec sign, vec negative, vec otherwise) {
    ivec mask = (ivec)sign < 0;
    return (vec)((mask & (ivec)negative) | (~mask & (ivec)otherwise));
}

PRIMITIVE vec magnitude(vec x) { return (vec)((ivec)x & INT32_MAX); }

/* exp(-x) for x >= 0, to 2e-7. It stops falling at x = 40, so that no slow subnormal arises. */
PRIMITIVE vec exp_of_minus(vec x) {
    const float rounder = 0x1.8p23f; /* Adding it leaves the nearest integer in the low bits. */
    vec power = by_sign(x - 40.0f, x, splat(40.0f)) * -1.44269504f;
    vec whole = power + rounder, f = power - (whole - rounder), ff = f * f;
    vec series = (1.00000008f + 0.693147188f * f) +
                 ff * ((0.240221075f + 0.0555035711f * f) + ff * (0.00967603192f + 0.00133908634f * f));
    return (vec)((ivec)series + ((ivec)whole << 23));
}

/* 1 / (1 + exp(-x)), to 1e-4 of its value. */
PRIMITIVE vec sigmoid(vec x) {
#ifdef __AVX512DQ__
    vec power = _mm512_min_ps(splat(58), x * -1.44269504f);
    vec f = _mm512_reduce_ps(power, _MM_FROUND_TO_NEG_INF);
    vec series = (1.00000259f + 0.693003834f * f) + f * f * ((0.241442757f + 0.0520114606f * f) + f * f * 0.0135341679f);
    return _mm512_rcp14_ps(1 + _mm512_scalef_ps(series, power));
#else
    vec odds = exp_of_minus(magnitude(x)); /* Of the less likely side, so nothing overflows. */
    return by_sign(x, odds, splat(1)) / (1 + odds);
#endif
}

/* log(1 + x) for x from 0 to 1, to 1e-6. */
PRIMITIVE vec log_of_one_plus(vec x) {
    vec xx = x * x;
    return x * ((0.999999781f - 0.499971745f * x) + xx * ((0.332719284f - 0.244747742f * x) +
                xx * ((0.176874767f - 0.106850029f * x) + xx * (0.0434938998f - 0.00837115255f * x))));
}

PRIMITIVE void prefetch_row(const float *row, int width) {
    for (int column = 0; column < width; column += 16) __builtin_prefetch(row + column, 1);
}
