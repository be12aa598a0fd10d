/* ---- The loops of words.h that only AVX-512 has, or has in a form of its own ---- */
#pragma once

#ifdef __x86_64__
#include "network.h"
#include "words.h"

#include <immintrin.h>

#define GPUC__WIDE_STEP GPUC__TARGET_AVX512 GPUC__FOLDED

typedef int32_t gpuc__lane_places __attribute__((vector_size(64)));

static const __mmask16 gpuc__first_lanes[17] = {0x0,   0x1,    0x3,    0x7,    0xf,   0x1f,
                                                0x3f,  0x7f,   0xff,   0x1ff,  0x3ff, 0x7ff,
                                                0xfff, 0x1fff, 0x3fff, 0x7fff, 0xffff};

/* ---- Parting */

GPUC__WIDE_STEP void gpuc__mark_above(uint64_t *bits, const char *words, size_t count, __m512i flip,
                                      __m512i pivot, size_t size)
{
    for (char *out = (char *)bits, *end = out + gpuc__divide_up(count, 64) * 8; out < end;
         out += 8, words += 64 * size) {
        GPUC__UNROLLED
        for (size_t i = 0; i < size; i++) {
            const __m512i v = _mm512_loadu_si512(words + 64 * i) ^ flip;
            const __mmask16 above =
                size == 4 ? _mm512_cmpgt_epi32_mask(v, pivot) : _mm512_cmpgt_epi64_mask(v, pivot);
            memcpy(out + i * 8 / size, &above, 8 / size);
        }
    }
}

GPUC__TARGET_AVX512 static void gpuc__mark_short_avx512(uint64_t *bits, const char *words,
                                                        size_t count, uint64_t flip, int64_t pivot)
{
    gpuc__mark_above(bits, words, count, _mm512_set1_epi32((int32_t)(flip >> 32)),
                     _mm512_set1_epi32((int32_t)pivot), 4);
}

GPUC__TARGET_AVX512 static void gpuc__mark_long_avx512(uint64_t *bits, const char *words,
                                                       size_t count, uint64_t flip, int64_t pivot)
{
    gpuc__mark_above(bits, words, count, _mm512_set1_epi64((int64_t)flip), _mm512_set1_epi64(pivot),
                     8);
}

GPUC__TARGET_AVX512 static size_t gpuc__part_avx512(int32_t *out, const int32_t *in, size_t count,
                                                    int32_t pivot, int32_t flip)
{
    enum { GROUP = 7 };
    const __m512i limit = _mm512_set1_epi32(pivot), inverted = _mm512_set1_epi32(flip);
    const __m512i backwards =
        _mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    int32_t *high = out + count;
    size_t left = count; /* also the gap between the parts, where stores may overshoot */
    for (; left >= 16 * (GROUP + 1); in += 16 * GROUP, left -= 16 * GROUP) {
        __m512i loaded[GROUP]; /* before the stores, which they would wait for */
        GPUC__UNROLLED
        for (size_t i = 0; i < GROUP; i++)
            loaded[i] = _mm512_loadu_si512(in + 16 * i);
        GPUC__UNROLLED
        for (size_t i = 0; i < GROUP; i++) {
            const __m512i v = loaded[i];
            const __mmask16 above = _mm512_cmpgt_epi32_mask(v ^ inverted, limit);
            _mm512_storeu_si512(high - left + 16 * i,
                                _mm512_mask_compress_epi32(v, (__mmask16)~above, v));
            _mm512_storeu_si512(high - 16, _mm512_permutexvar_epi32(
                                               backwards, _mm512_mask_compress_epi32(v, above, v)));
            high -= __builtin_popcountll(above);
        }
    }
    /* The rest is spread over vectors, so that nothing branches on its length. */
    __m512i loaded[GROUP + 1];
    __mmask16 present[GROUP + 1];
    GPUC__UNROLLED
    for (size_t i = 0; i <= GROUP; i++) {
        const size_t length = (left + i) / (GROUP + 1);
        present[i] = gpuc__first_lanes[length];
        loaded[i] = _mm512_mask_loadu_epi32(limit, present[i], in);
        in += length;
    }
    int32_t *low = high - left;
    GPUC__UNROLLED
    for (size_t i = 0; i <= GROUP; i++) {
        const __m512i v = loaded[i];
        const __mmask16 above = _mm512_mask_cmpgt_epi32_mask(present[i], v ^ inverted, limit);
        const size_t later = (size_t)__builtin_popcountll(above);
        _mm512_mask_storeu_epi32(low, present[i],
                                 _mm512_mask_compress_epi32(v, (__mmask16)~above, v));
        low += (left + i) / (GROUP + 1) - later;
        high -= later;
        _mm512_mask_storeu_epi32(high, gpuc__first_lanes[later],
                                 _mm512_mask_compress_epi32(v, above, v));
    }
    return (size_t)(high - out);
}

/* ---- Searching. The table is cut into 32 blocks, whose last words two registers hold. A vector of
 * queries finds its blocks among those, and then each query meets all of its block at once. */

GPUC__TARGET_AVX512 static void gpuc__search_avx512(uint64_t *places, const int32_t *queries,
                                                    size_t count, int32_t *table, size_t length,
                                                    bool ties)
{
    const size_t block = 32 * gpuc__divide_up(length, 32 * 32);
    int32_t lasts[32], blocks[16], bounds[16];
    for (size_t i = length; i < gpuc__round_up(length, block) + block && i < 32 * block; i += 16)
        _mm512_storeu_si512(table + i, _mm512_set1_epi32(INT32_MAX));
    for (size_t i = 0; i < 32; i++)
        lasts[i] = (i + 1) * block <= length ? table[(i + 1) * block - 1] : INT32_MAX;
    const __m512i first = _mm512_loadu_si512(lasts), second = _mm512_loadu_si512(lasts + 16);
    for (size_t at = 0; at < count; at += 16) {
        const __m512i bound =
            _mm512_add_epi32(_mm512_loadu_si512(queries + at), _mm512_set1_epi32(ties));
        __m512i found = _mm512_setzero_si512();
        GPUC__UNROLLED
        for (int half = 16; half; half /= 2) {
            const __m512i probe =
                _mm512_permutex2var_epi32(first, found | _mm512_set1_epi32(half - 1), second);
            found = _mm512_mask_or_epi32(found, _mm512_cmpgt_epi32_mask(bound, probe), found,
                                         _mm512_set1_epi32(half));
        }
        _mm512_storeu_si512(blocks, _mm512_mullo_epi32(found, _mm512_set1_epi32((int)block)));
        _mm512_storeu_si512(bounds, bound);
        GPUC__UNROLLED_BY(4)
        for (size_t i = 0; i < 16; i++) {
            const __m512i one = _mm512_set1_epi32(bounds[i]);
            const int32_t *words = table + blocks[i];
            size_t place = (size_t)blocks[i], left = block;
            do {
                place += (size_t)__builtin_popcountll(
                    _mm512_kunpackw(_mm512_cmpgt_epi32_mask(one, _mm512_loadu_si512(words)),
                                    _mm512_cmpgt_epi32_mask(one, _mm512_loadu_si512(words + 16))));
                words += 32;
            } while (left -= 32);
            places[at + i] = place;
        }
    }
    for (size_t i = 0; ties && i < count; i++) /* its bound has wrapped round */
        places[i] = queries[i] == INT32_MAX ? length : places[i];
}

/* ---- Sorting in registers. Each lane of 16 rows is sorted, and then the lanes are merged
 * bitonically, so that a word's place is 16 times its lane plus its row. */

GPUC__WIDE_STEP void gpuc__order_rows(__m512i *rows, size_t low, size_t high, size_t size)
{
    const __m512i a = rows[low], b = rows[high];
    rows[low] = size == 4 ? _mm512_min_epi32(a, b) : _mm512_min_epi64(a, b);
    rows[high] = size == 4 ? _mm512_max_epi32(a, b) : _mm512_max_epi64(a, b);
}

GPUC__WIDE_STEP void gpuc__sort_lanes(__m512i *rows, size_t size)
{
    GPUC__NETWORK_UNROLLED
    for (size_t i = 0; i < sizeof gpuc__network; i++)
        gpuc__order_rows(rows, gpuc__network[i] / 16, gpuc__network[i] % 16, size);
}

/* Each row of the first eight and its mirror image have 32 words between them. The first gets those
 * at the places `first`, and the second those whose places differ in the bits `apart`. */
GPUC__WIDE_STEP void gpuc__mix_rows(__m512i *rows, gpuc__lane_places first, int apart, bool order)
{
    GPUC__UNROLLED
    for (size_t row = 0; row < 8; row++) {
        const __m512i a = rows[row], b = rows[15 - row];
        rows[row] = _mm512_permutex2var_epi32(a, (__m512i)first, b);
        rows[15 - row] = _mm512_permutex2var_epi32(b, (__m512i)(first ^ apart ^ 16), a);
        if (order)
            gpuc__order_rows(rows, row, 15 - row, 4);
    }
}

/* Exchanges a bit of each place with the one that tells the two rows apart. Words are compared
 * between rows, so each bit of the lanes takes that role in turn. */
GPUC__WIDE_STEP gpuc__lane_places gpuc__trade_bit(gpuc__lane_places places, int bit)
{
    const gpuc__lane_places differ = (places >> __builtin_ctz((unsigned)bit) ^ places >> 4) & 1;
    return places ^ (-differ & (bit | 16));
}

/* Merges neighbouring runs of `half` lanes. */
GPUC__WIDE_STEP void gpuc__merge_lanes(__m512i *rows, int half)
{
    const gpuc__lane_places places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    gpuc__mix_rows(rows, gpuc__trade_bit(places, half), 16 | (2 * half - 1), true);
    GPUC__UNROLLED
    for (int shift = __builtin_ctz((unsigned)half); shift > 0; shift--) {
        const int bit = 1 << (shift - 1);
        gpuc__mix_rows(rows, gpuc__trade_bit(gpuc__trade_bit(places, bit), 2 * bit), bit, true);
    }
    gpuc__mix_rows(rows, gpuc__trade_bit(places, 1), 1, false);
    GPUC__NETWORK_UNROLLED
    for (size_t i = 0; i < 32; i++) {
        const size_t gap = 8U >> i / 8, row = i % 8 + (i % 8 & -gap);
        gpuc__order_rows(rows, row, row + gap, 4);
    }
}

/* Transposes each square of the 16 rows: one of short words, or two of long ones. */
GPUC__WIDE_STEP void gpuc__transpose_rows(__m512i *rows, size_t size)
{
    GPUC__UNROLLED
    for (size_t round = size / 8; round < 4; round++) {
        const size_t gap = round < 2 ? 2U >> round : (4U << round) / size;
        GPUC__UNROLLED
        for (size_t i = 0; i < 8; i++) {
            const size_t row = i + (i & -gap);
            const __m512i a = rows[row], b = rows[row + gap];
            rows[row] = round >= 2  ? _mm512_shuffle_i32x4(a, b, 0x88)
                        : size == 4 ? _mm512_unpacklo_epi32(a, b)
                                    : _mm512_unpacklo_epi64(a, b);
            rows[row + gap] = round >= 2  ? _mm512_shuffle_i32x4(a, b, 0xdd)
                              : size == 4 ? _mm512_unpackhi_epi32(a, b)
                                          : _mm512_unpackhi_epi64(a, b);
        }
    }
}

GPUC__TARGET_AVX512 static void gpuc__sort_few_avx512(int32_t *out, const int32_t *in, size_t count,
                                                      int32_t flip)
{
    const __m512i inverted = _mm512_set1_epi32(flip);
    __m512i rows[16];
    GPUC__UNROLLED
    for (size_t row = 0; row < 16; row++) {
        const size_t length = (count + row) / 16;
        rows[row] = _mm512_mask_loadu_epi32(_mm512_set1_epi32(INT32_MAX ^ flip),
                                            gpuc__first_lanes[length], in) ^
                    inverted;
        in += length;
    }
    gpuc__sort_lanes(rows, 4);
    gpuc__merge_lanes(rows, 1);
    gpuc__merge_lanes(rows, 2);
    if (count > 64)
        gpuc__merge_lanes(rows, 4);
    if (count > 128)
        gpuc__merge_lanes(rows, 8);
    gpuc__transpose_rows(rows, 4);
    GPUC__UNROLLED
    for (size_t row = 0; row < 16; row++) {
        const size_t length = gpuc__min(count, 16);
        _mm512_mask_storeu_epi32(out, gpuc__first_lanes[length], rows[row] ^ inverted);
        out += length;
        count -= length;
    }
}

GPUC__TARGET_AVX512 static void gpuc__sort_windows_long_avx512(char *out, const char *in,
                                                               uint16_t *windows, size_t count)
{
    for (size_t lane = 1; lane < 8; lane++)
        windows[count + lane] = windows[count];
    for (const uint16_t *window = windows; window < windows + count; window += 8) {
        __m512i rows[GPUC__WINDOW];
        GPUC__UNROLLED
        for (size_t row = 0; row < GPUC__WINDOW; row++) {
            const size_t start = window[row % 8],
                         length = gpuc__min(window[row % 8 + 1] - start, GPUC__WINDOW);
            rows[row] = _mm512_mask_loadu_epi64(_mm512_set1_epi64(INT64_MAX),
                                                (__mmask8)(gpuc__first_lanes[length] >> (row & 8)),
                                                in + 8 * (start + (row & 8)));
        }
        gpuc__transpose_rows(rows, 8);
        gpuc__sort_lanes(rows, 8);
        gpuc__transpose_rows(rows, 8);
        /* In order, so that each window covers the padding of the one before. */
        GPUC__UNROLLED
        for (size_t i = 0; i < GPUC__WINDOW; i++)
            _mm512_storeu_si512(out + 8 * (window[i / 2] + i % 2 * 8), rows[i / 2 + i % 2 * 8]);
    }
}
#endif
