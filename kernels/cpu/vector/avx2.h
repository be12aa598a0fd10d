/* ---- The operations of a width, in AVX2; portable.h says what each does ---- */
#pragma once

#include "common.h"
#include "positions.h"

#include <immintrin.h>

#define GPUC__V(name) gpuc__##name##_avx2
#define GPUC__TARGET GPUC__TARGET_AVX2
#define GPUC__VECTOR_BYTES 32

#include "lanes.h"

GPUC__STEP GPUC__VECTOR GPUC__V(split)(GPUC__VECTOR a, GPUC__VECTOR b, size_t unit, bool odd)
{
    const __m256i x = (__m256i)a, y = (__m256i)b;
    if (unit == 4)
        return (GPUC__VECTOR)(odd ? _mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd)
                                  : _mm256_shuffle_ps((__m256)a, (__m256)b, 0x88));
    if (unit == 8)
        return (GPUC__VECTOR)(odd ? _mm256_unpackhi_epi64(x, y) : _mm256_unpacklo_epi64(x, y));
    return (GPUC__VECTOR)(odd ? _mm256_permute2x128_si256(x, y, 0x31)
                              : _mm256_inserti128_si256(x, _mm256_castsi256_si128(y), 1));
}

GPUC__STEP GPUC__VECTOR GPUC__V(merge)(GPUC__VECTOR even, GPUC__VECTOR odd, size_t unit,
                                       bool second)
{
    const __m256i x = (__m256i)even, y = (__m256i)odd;
    if (unit == 4)
        return (GPUC__VECTOR)(second ? _mm256_unpackhi_epi32(x, y) : _mm256_unpacklo_epi32(x, y));
    return GPUC__V(split)(even, odd, unit, second);
}

GPUC__STEP GPUC__VECTOR GPUC__V(slide)(GPUC__VECTOR earlier, GPUC__VECTOR v, size_t bytes)
{
    const __m256i half = _mm256_permute2x128_si256((__m256i)earlier, (__m256i)v, 0x21);
    return (GPUC__VECTOR)(bytes == 16  ? half
                          : bytes == 8 ? _mm256_alignr_epi8((__m256i)v, half, 8)
                                       : _mm256_alignr_epi8((__m256i)v, half, 12));
}

GPUC__STEP GPUC__VECTOR GPUC__V(least)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    if (size == 4)
        return (GPUC__VECTOR)_mm256_min_epi32((__m256i)a, (__m256i)b);
    return GPUC__V(choose)(GPUC__V(below)(a, b, size), a, b);
}

GPUC__STEP uint64_t GPUC__V(unequal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    const __m256i same = (__m256i)GPUC__V(equal)(a, b, size, real);
    const int bits = size == 1 ? _mm256_movemask_epi8(same)
                     : size == 2
                         ? _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(same),
                                                             _mm256_extracti128_si256(same, 1)))
                     : size == 4 ? _mm256_movemask_ps((__m256)same)
                                 : _mm256_movemask_pd((__m256d)same);
    return (uint32_t)bits ^ UINT32_MAX >> (32 - 32 / size);
}

GPUC__STEP __m128i GPUC__V(positions)(uint64_t bits)
{
    return _mm_loadl_epi64((const __m128i *)(const void *)&gpuc__positions[bits]);
}

GPUC__STEP char *GPUC__V(pack)(char *out, GPUC__VECTOR v, uint64_t bits, size_t size)
{
    /* Four bits, each doubled: the 32-bit halves of 64-bit lanes. */
    static const uint8_t doubled[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                        0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    if (size == 2)
        return gpuc__keep_each(out, &v, bits, 2, 16);
    if (size >= 4) {
        const __m256i order =
            _mm256_cvtepu8_epi32(GPUC__V(positions)(size == 4 ? bits : doubled[bits]));
        GPUC__V(store)(out, (GPUC__VECTOR)_mm256_permutevar8x32_epi32((__m256i)v, order));
        return out + (size_t)__builtin_popcountll(bits) * size;
    }
    GPUC__UNROLLED
    for (int part = 0; part < 4; part++, bits >>= 8) {
        const __m128i eight = _mm_cvtsi64_si128(((GPUC__V(i64))v)[part]);
        _mm_storel_epi64((__m128i *)(void *)out,
                         _mm_shuffle_epi8(eight, GPUC__V(positions)(bits & 0xff)));
        out += __builtin_popcountll(bits & 0xff);
    }
    return out;
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_bytes)(GPUC__VECTOR v)
{
    return (GPUC__VECTOR)_mm256_sad_epu8((__m256i)v, _mm256_setzero_si256());
}

GPUC__STEP void GPUC__V(store_past)(char *out, GPUC__VECTOR v)
{
    _mm256_stream_si256((__m256i *)(void *)out, (__m256i)v);
}

#include "table.h"
