/* Loading the bytes of a quantised row into vector lanes. */
#pragma once
#include <string.h>

#include "simd.h"
#ifdef __AVX2__
#include <immintrin.h>
#endif

/* A byte a lane. Lanes beyond `end` are zero, so that a row's last load may overrun it. */
PRIMITIVE ivec load_bytes(const uint8_t *from, const uint8_t *end) {
    uint8_t last[LANES];
    if (__builtin_expect(end - from < LANES, 0)) {
        memset(last, 0, LANES);
        from = memcpy(last, from, end - from);
    }
    /* GCC 12 widens a generic vector of bytes one lane at a time. */
#if LANES == 16 && defined(__AVX512F__)
    return (ivec)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
#elif LANES == 8 && defined(__AVX2__)
    return (ivec)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
#else
    ivec bytes;
    EACH(lane, LANES) bytes[lane] = from[lane];
    return bytes;
#endif
}

/* The code that each byte holds in its `plane`th group of `bits`. */
PRIMITIVE vec codes_in(ivec bytes, int plane, int bits) {
    return __builtin_convertvector((bytes >> plane * bits) & ((1 << bits) - 1), vec);
}
