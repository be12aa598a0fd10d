/* Stands in for <immintrin.h>, so that the AVX-512 loops run on any x86-64 processor. SIMDe
 * supplies the intrinsics that it has. */
#pragma once

#include <immintrin.h>
#include <simde/x86/avx512.h>
#include <stdlib.h>
#include <string.h>

#define __m512 simde__m512
#define __m512d simde__m512d
#define __m512i simde__m512i

typedef union emulated_lanes {
    simde__m512i vector;
    __m128i quarter;
    uint8_t bytes[64];
    uint32_t words[16];
    float floats[16];
    double doubles[8];
    simde__m256i half;
    simde__m512 float_vector;
    simde__m512d double_vector;
} emulated_lanes;

static inline uint64_t emulated_unequal(simde__m512i a, simde__m512i b, size_t size)
{
    const emulated_lanes x = {a}, y = {b};
    uint64_t bits = 0;
    for (size_t lane = 0; lane < 64 / size; lane++)
        bits |= (uint64_t)(memcmp(x.bytes + lane * size, y.bytes + lane * size, size) != 0) << lane;
    return bits;
}

#define emulated_cmpneq_epi8_mask(a, b) emulated_unequal(a, b, 1)
#define emulated_cmpneq_epi16_mask(a, b) emulated_unequal(a, b, 2)
#define emulated_cmpneq_epi32_mask(a, b) emulated_unequal(a, b, 4)
#define emulated_cmpneq_epi64_mask(a, b) emulated_unequal(a, b, 8)

static inline simde__m512i emulated_cvtepu8_epi32(__m128i bytes)
{
    emulated_lanes in = {.quarter = bytes}, out;
    for (int lane = 0; lane < 16; lane++)
        out.words[lane] = in.bytes[lane];
    return out.vector;
}

static inline __m128i emulated_cvtepi32_epi8(simde__m512i words)
{
    emulated_lanes in = {words}, out;
    for (int lane = 0; lane < 16; lane++)
        out.bytes[lane] = (uint8_t)in.words[lane];
    return out.quarter;
}

/* The lanes that are left out are not touched. */
static inline void emulated_copy_lanes(void *out, const void *in, unsigned lanes, size_t size)
{
    for (size_t lane = 0; lane < 64 / size; lane++)
        if (lanes >> lane & 1)
            memcpy((char *)out + lane * size, (const char *)in + lane * size, size);
}

static inline simde__m512i emulated_load(simde__m512i others, unsigned lanes, const void *in,
                                         size_t size)
{
    emulated_copy_lanes(&others, in, lanes, size);
    return others;
}

#define emulated_mask_loadu_epi32(others, lanes, in) emulated_load(others, lanes, in, 4)
#define emulated_mask_loadu_epi64(others, lanes, in) emulated_load(others, lanes, in, 8)
#define emulated_kunpackw(high, low) ((uint32_t)(high) << 16 | (low))

static inline void emulated_mask_storeu_epi32(void *out, unsigned lanes, simde__m512i vector)
{
    emulated_copy_lanes(out, &vector, lanes, 4);
}

/* The scalar instruction overflows in the same way. */
static inline uint32_t emulated_truncate(double real)
{
    return (uint32_t)_mm_cvttsd_si32(_mm_set_sd(real));
}

static inline simde__m512i emulated_cvttps_epi32(simde__m512 reals)
{
    emulated_lanes in = {.float_vector = reals}, out;
    for (int lane = 0; lane < 16; lane++)
        out.words[lane] = emulated_truncate(in.floats[lane]);
    return out.vector;
}

static inline simde__m256i emulated_cvttpd_epi32(simde__m512d reals)
{
    emulated_lanes in = {.double_vector = reals}, out;
    for (int lane = 0; lane < 8; lane++)
        out.words[lane] = emulated_truncate(in.doubles[lane]);
    return out.half;
}

/* The instruction faults on an address that is not aligned. */
static inline void emulated_stream_si512(void *out, simde__m512i vector)
{
    if ((uintptr_t)out % 64)
        abort();
    memcpy(out, &vector, sizeof vector);
}
