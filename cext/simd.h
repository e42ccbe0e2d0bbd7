/* Vector primitives, written once in GCC/Clang vector extensions. The compiler's target flags
 * choose the width, and -ffp-contract=fast turns each `a * b + c` into a fused multiply-add. */
#pragma once
#include <stdint.h>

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

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(1)));

PRIMITIVE vec load(const float *from) { return *(const unaligned_vec *)from; }
PRIMITIVE void store(float *to, vec value) { *(unaligned_vec *)to = value; }
PRIMITIVE vec splat(float value) { return value - (vec){0}; }

PRIMITIVE float lane_sum(vec value) {
    for (int half = LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++) value[lane] += value[lane + half];
    return value[0];
}

PRIMITIVE void prefetch_row(const float *row, int width) {
    for (int column = 0; column < width; column += 16) __builtin_prefetch(row + column, 1);
}
