/* ---- Lines of two short ids, which is what the largest files are made of ----
 *
 * One look at 64 bytes finds the ends of three lines, so that no line waits for the one before, and
 * both ids are converted in one vector. Every x86-64 has SSE2; other processors leave these lines
 * to the general loop. */
#include "syntax.h"

#ifdef __x86_64__
#include <emmintrin.h>

/* A bit for each of 16 bytes that is a digit. */
static inline uint64_t gpuc__digit_bits(const char *text)
{
    const __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)text);
    const __m128i lowest = _mm_add_epi8(bytes, _mm_set1_epi8(0x80 - '0'));
    return (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(_mm_set1_epi8(-0x80 + 10), lowest));
}

/* From 1 to 8 digits, with zeros before them. */
static inline long long gpuc__padded_digits(const char *text, unsigned length)
{
    uint64_t word;
    memcpy(&word, text, 8);
    word <<= 64 - 8 * length;
    return (long long)word;
}

/* gpuc__eight_digits on both halves, which gives the two lowest lanes of 32 bits. */
static inline __m128i gpuc__two_numbers(__m128i digits)
{
    digits = _mm_and_si128(digits, _mm_set1_epi8(0x0f));
    digits = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    digits = _mm_madd_epi16(digits, _mm_set1_epi32(1 << 16 | 100));
    return _mm_madd_epi16(_mm_packs_epi32(digits, digits), _mm_set1_epi32(1 << 16 | 10000));
}

/* Takes the line at `*start` in the window, whose remaining non-digits are `*stops`. */
static inline bool gpuc__take_pair(const char *window, unsigned *start, uint64_t *stops,
                                   char separator, __m128i *ids)
{
    const unsigned gap = (unsigned)__builtin_ctzll(*stops), first = gap - *start;
    *stops &= *stops - 1;
    const unsigned end = (unsigned)__builtin_ctzll(*stops), second = end - gap - 1;
    *stops &= *stops - 1;
    if (!GPUC__LIKELY(((first - 1) | (second - 1)) < 8 && window[gap] == separator))
        return false;
    *ids = gpuc__two_numbers(_mm_set_epi64x(gpuc__padded_digits(window + gap + 1, second),
                                            gpuc__padded_digits(window + *start, first)));
    *start = end + 1;
    if (GPUC__LIKELY(window[end] == '\n'))
        return true;
    *stops &= *stops - 1;
    ++*start;
    return (window[end] == '\r' || window[end] == ' ') && window[end + 1] == '\n';
}

GPUC__SHARED const char *gpuc__quick_pairs(const gpuc__syntax *syntax, gpuc__piece *piece,
                                           const char *line, uint64_t most)
{
    const char separator = syntax->separator;
    const __m128i first = _mm_set1_epi32(syntax->format != GPUC_EDGE_LIST);
    const uint64_t rows = gpuc__min(syntax->sizes[0], INT32_MAX);
    const uint64_t columns = gpuc__min(syntax->sizes[1], INT32_MAX);
    uint64_t count = piece->count;
    for (bool taken = true; taken && most >= 3; most -= 3) {
        /* Three lines have up to 57 bytes, and the last two bits end a search that goes further. */
        uint64_t stops = ~(gpuc__digit_bits(line) | gpuc__digit_bits(line + 16) << 16 |
                           gpuc__digit_bits(line + 32) << 32 | gpuc__digit_bits(line + 48) << 48) |
                         UINT64_C(3) << 62;
        unsigned start = 0;
#pragma GCC unroll 3
        for (uint64_t i = 0; i < 3; i++) {
            __m128i ids = first;
            taken = gpuc__take_pair(line, &start, &stops, separator, &ids);
            const uint64_t both = (uint64_t)_mm_cvtsi128_si64(_mm_sub_epi32(ids, first));
            piece->ends[0][count + i] = (uint32_t)both;
            piece->ends[1][count + i] = both >> 32;
            if (!GPUC__LIKELY(taken = taken && (uint32_t)both < rows && both >> 32 < columns))
                break;
        }
        if (GPUC__LIKELY(taken))
            line += start, count += 3;
    }
    piece->lines += count - piece->count;
    piece->seen = piece->count = count;
    return line;
}
#else
GPUC__SHARED const char *gpuc__quick_pairs(const gpuc__syntax *syntax, gpuc__piece *piece,
                                           const char *line, uint64_t most)
{
    (void)syntax, (void)piece, (void)most;
    return line;
}
#endif
