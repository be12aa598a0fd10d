/* ---- The operations of a width, in AVX-512; portable.h says what each does ---- */
#pragma once

#include "common.h"

#include <immintrin.h>

#define GPUC__V(name) gpuc__##name##_avx512
#define GPUC__TARGET GPUC__TARGET_AVX512
#define GPUC__VECTOR_BYTES 64

#include "lanes.h"

GPUC__STEP GPUC__VECTOR GPUC__V(split)(GPUC__VECTOR a, GPUC__VECTOR b, size_t unit, bool odd)
{
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (unit == 4)
        return (GPUC__VECTOR)(odd ? _mm512_shuffle_ps((__m512)a, (__m512)b, 0xdd)
                                  : _mm512_shuffle_ps((__m512)a, (__m512)b, 0x88));
    if (unit == 8)
        return (GPUC__VECTOR)(odd ? _mm512_unpackhi_epi64(x, y) : _mm512_unpacklo_epi64(x, y));
    return (GPUC__VECTOR)(odd ? _mm512_shuffle_i32x4(x, y, 0xdd)
                              : _mm512_shuffle_i32x4(x, y, 0x88));
}

GPUC__STEP GPUC__VECTOR GPUC__V(merge)(GPUC__VECTOR even, GPUC__VECTOR odd, size_t unit,
                                       bool second)
{
    const __m512i x = (__m512i)even, y = (__m512i)odd;
    if (unit == 4)
        return (GPUC__VECTOR)(second ? _mm512_unpackhi_epi32(x, y) : _mm512_unpacklo_epi32(x, y));
    if (unit == 8)
        return GPUC__V(split)(even, odd, unit, second);
    const GPUC__V(u64) first = {0, 1, 8, 9, 2, 3, 10, 11};
    return (GPUC__VECTOR)_mm512_permutex2var_epi64(x, (__m512i)(second ? first + 4 : first), y);
}

#define GPUC__FOUR_FROM(n) n, n + 1, n + 2, n + 3
#define GPUC__SIXTEEN_FROM(n) \
    GPUC__FOUR_FROM(n), GPUC__FOUR_FROM(n + 4), GPUC__FOUR_FROM(n + 8), GPUC__FOUR_FROM(n + 12)

GPUC__STEP GPUC__VECTOR GPUC__V(slide)(GPUC__VECTOR earlier, GPUC__VECTOR v, size_t bytes)
{
    return bytes == 4    ? GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(15))
           : bytes == 8  ? GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(14))
           : bytes == 16 ? GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(12))
                         : GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(8));
}

GPUC__STEP GPUC__VECTOR GPUC__V(least)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return (GPUC__VECTOR)(size == 4 ? _mm512_min_epi32((__m512i)a, (__m512i)b)
                                    : _mm512_min_epi64((__m512i)a, (__m512i)b));
}

GPUC__STEP uint64_t GPUC__V(unequal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (real)
        return size == 4 ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_NEQ_UQ)
                         : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_NEQ_UQ);
    return size == 1   ? _mm512_cmpneq_epi8_mask(x, y)
           : size == 2 ? _mm512_cmpneq_epi16_mask(x, y)
           : size == 4 ? _mm512_cmpneq_epi32_mask(x, y)
                       : _mm512_cmpneq_epi64_mask(x, y);
}

/* Compresses in a register and stores it whole: some processors take a hundred cycles to compress
 * into memory. Merging into the source spares them a false dependency too. */
GPUC__STEP char *GPUC__V(pack)(char *out, GPUC__VECTOR v, uint64_t bits, size_t size)
{
    const __m512i x = (__m512i)v;
    if (size == 2)
        return gpuc__keep_each(out, &v, bits, 2, 32);
    if (size >= 4) {
        GPUC__V(store)
        (out, (GPUC__VECTOR)(size == 4 ? _mm512_mask_compress_epi32(x, (__mmask16)bits, x)
                                       : _mm512_mask_compress_epi64(x, (__mmask8)bits, x)));
        return out + (size_t)__builtin_popcountll(bits) * size;
    }
    GPUC__UNROLLED
    for (size_t part = 0; part < 4; part++, bits >>= 16) {
        __m128i bytes;
        memcpy(&bytes, (const char *)&v + 16 * part, 16);
        const __m512i wide = _mm512_cvtepu8_epi32(bytes);
        bytes = _mm512_cvtepi32_epi8(_mm512_mask_compress_epi32(wide, (__mmask16)bits, wide));
        memcpy(out, &bytes, 16);
        out += __builtin_popcountll(bits & 0xffff);
    }
    return out;
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_bytes)(GPUC__VECTOR v)
{
    return (GPUC__VECTOR)_mm512_sad_epu8((__m512i)v, _mm512_setzero_si512());
}

GPUC__STEP void GPUC__V(store_past)(char *out, GPUC__VECTOR v)
{
    _mm512_stream_si512((__m512i *)(void *)out, (__m512i)v);
}

#include "table.h"
