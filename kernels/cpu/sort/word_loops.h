/* ---- The loops of words.h, for words of GPUC__WORD_BYTES in vectors of GPUC__WORD_VECTOR ---- */
#ifdef GPUC__W

#if GPUC__WORD_BYTES == 4
#define GPUC__WORD int32_t
#define GPUC__WORD_BITS uint32_t
#define GPUC__WORD_REAL float
#define GPUC__WORD_FRACTION 23
#else
#define GPUC__WORD int64_t
#define GPUC__WORD_BITS uint64_t
#define GPUC__WORD_REAL double
#define GPUC__WORD_FRACTION 52
#endif
#define GPUC__WORD_LANES (GPUC__WORD_VECTOR / GPUC__WORD_BYTES)
#define GPUC__WORD_TOP (8 * GPUC__WORD_BYTES - 1)
#define GPUC__WORD_MAX ((GPUC__WORD)(~(GPUC__WORD_BITS)0 >> 1))
#define GPUC__WORD_STEP GPUC__WORD_TARGET GPUC__FOLDED
#define GPUC__WORD_ENTRY GPUC__WORD_TARGET static
#define GPUC__WORDS GPUC__W(words)

typedef GPUC__WORD GPUC__WORDS __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_BITS GPUC__W(bits) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_REAL GPUC__W(reals) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef int32_t GPUC__W(buckets) __attribute__((vector_size(4 * GPUC__WORD_LANES)));

GPUC__WORD_STEP GPUC__WORDS GPUC__W(load)(const char *words, size_t index)
{
    GPUC__WORDS v;
    memcpy(&v, words + index * GPUC__WORD_BYTES, sizeof v);
    return v;
}

GPUC__WORD_STEP void GPUC__W(store)(char *words, size_t index, GPUC__WORDS v)
{
    memcpy(words + index * GPUC__WORD_BYTES, &v, sizeof v);
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat)(int64_t word)
{
    const GPUC__WORDS zero = {0};
    return zero + (GPUC__WORD)word;
}

/* The top of 64 bits, in every lane. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat_top)(uint64_t bits)
{
    return GPUC__W(splat)((int64_t)(bits >> (63 - GPUC__WORD_TOP)));
}

/* Negates the lanes in which `mask` is all ones. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(negate)(GPUC__WORDS v, GPUC__WORDS mask)
{
    return (GPUC__WORDS)((GPUC__W(bits))(v ^ mask) - (GPUC__W(bits))mask);
}

GPUC__WORD_STEP bool GPUC__W(any)(GPUC__WORDS mask)
{
#if GPUC__WORD_VECTOR == 32
    return _mm256_movemask_epi8((__m256i)mask);
#elif defined(__aarch64__)
    return vmaxvq_u32((uint32x4_t)mask);
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return halves[0] | halves[1];
#endif
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(extreme)(GPUC__WORDS a, GPUC__WORDS b, bool greater)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(greater ? _mm256_max_epi32((__m256i)a, (__m256i)b)
                                 : _mm256_min_epi32((__m256i)a, (__m256i)b));
#elif defined(__aarch64__) && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(greater ? vmaxq_s32((int32x4_t)a, (int32x4_t)b)
                                 : vminq_s32((int32x4_t)a, (int32x4_t)b));
#else
    return (greater ? b : a) ^ ((a ^ b) & (a > b));
#endif
}

/* Interleaves the low, or the high, halves of each 16 bytes. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(zip)(GPUC__WORDS a, GPUC__WORDS b, bool high)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi32((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi32((__m256i)a, (__m256i)b));
#elif GPUC__WORD_VECTOR == 32
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi64((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
#elif GPUC__WORD_BYTES == 4
    const GPUC__WORDS lower = {a[0], b[0], a[1], b[1]}, upper = {a[2], b[2], a[3], b[3]};
    return high ? upper : lower;
#else
    const GPUC__WORDS lower = {a[0], b[0]}, upper = {a[1], b[1]};
    return high ? upper : lower;
#endif
}

/* Takes 16 bytes from a window, and if there is room, as many from the one a square later. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(load_pieces)(const char *words, const uint16_t *window)
{
#if GPUC__WORD_VECTOR == 32
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    return (GPUC__WORDS)_mm256_loadu2_m128i(
        (const __m128i *)(const void *)(in + window[16 / GPUC__WORD_BYTES]),
        (const __m128i *)(const void *)(in + window[0]));
#else
    return GPUC__W(load)(words, window[0]);
#endif
}

GPUC__WORD_STEP void GPUC__W(store_piece)(char *out, GPUC__WORDS v, bool second)
{
#if GPUC__WORD_VECTOR == 32
    _mm_storeu_si128((__m128i *)(void *)out, second ? _mm256_extracti128_si256((__m256i)v, 1)
                                                    : _mm256_castsi256_si128((__m256i)v));
#else
    (void)second;
    GPUC__W(store)(out, 0, v);
#endif
}

/* Transposes the squares, 16 bytes wide, of two or four rows. */
GPUC__WORD_STEP void GPUC__W(transpose)(GPUC__WORDS *rows)
{
#if GPUC__WORD_BYTES == 4
    const GPUC__WORDS a = GPUC__W(zip)(rows[0], rows[2], false),
                      b = GPUC__W(zip)(rows[1], rows[3], false),
                      c = GPUC__W(zip)(rows[0], rows[2], true),
                      d = GPUC__W(zip)(rows[1], rows[3], true);
    rows[2] = GPUC__W(zip)(c, d, false);
    rows[3] = GPUC__W(zip)(c, d, true);
#else
    const GPUC__WORDS a = rows[0], b = rows[1];
#endif
    rows[0] = GPUC__W(zip)(a, b, false);
    rows[1] = GPUC__W(zip)(a, b, true);
}

/* On x86-64 the portable loops serve only old processors, and do not earn their compile time. */
#if GPUC__WORD_VECTOR == 16 && defined(__x86_64__)
#define GPUC__WORD_UNROLLED
#else
#define GPUC__WORD_UNROLLED GPUC__NETWORK_UNROLLED
#endif

GPUC__WORD_ENTRY void GPUC__W(sort_windows)(char *out, const char *in, uint16_t *windows,
                                            size_t count)
{
    enum { SQUARE = 16 / GPUC__WORD_BYTES };
    typedef uint16_t places __attribute__((vector_size(2 * GPUC__WORD_LANES)));
    for (size_t lane = 1; lane < GPUC__WORD_LANES; lane++)
        windows[count + lane] = windows[count];
    for (const uint16_t *window = windows; window < windows + count; window += GPUC__WORD_LANES) {
        GPUC__WORDS rows[GPUC__WINDOW];
        places starts, ends;
        memcpy(&starts, window, sizeof starts);
        memcpy(&ends, window + 1, sizeof ends);
        const GPUC__WORDS lengths = __builtin_convertvector(ends - starts, GPUC__WORDS);
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++) {
            rows[row] = GPUC__W(load_pieces)(in + row / SQUARE * 16, window + row % SQUARE);
            if (row % SQUARE == SQUARE - 1)
                GPUC__W(transpose)(rows + row - (SQUARE - 1));
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++)
            rows[row] = ((rows[row] ^ GPUC__WORD_MAX) & (lengths > row)) ^ GPUC__WORD_MAX;
        GPUC__WORD_UNROLLED
        for (size_t i = 0; i < sizeof gpuc__network; i++) {
            const GPUC__WORDS a = rows[gpuc__network[i] / 16], b = rows[gpuc__network[i] % 16];
            rows[gpuc__network[i] / 16] = GPUC__W(extreme)(a, b, false);
            rows[gpuc__network[i] % 16] = GPUC__W(extreme)(a, b, true);
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row += SQUARE)
            GPUC__W(transpose)(rows + row);
        /* In order, so that each window covers the padding of the one before. */
        GPUC__WORD_UNROLLED
        for (int lane = 0; lane < GPUC__WORD_LANES; lane++) {
            char *place = out + (size_t)window[lane] * GPUC__WORD_BYTES;
            GPUC__WORD_UNROLLED
            for (int piece = 0; piece < GPUC__WINDOW / SQUARE; piece++) {
                const GPUC__WORDS v = rows[piece * SQUARE + lane % SQUARE];
                GPUC__W(store_piece)(place + 16 * piece, v, lane >= SQUARE);
            }
        }
    }
}

/* The bucket on a logarithmic scale, which is the top of the distance as a float. No step here
 * rounds, so every thread agrees whatever its modes. */
GPUC__WORD_STEP GPUC__W(bits) GPUC__W(logarithm)(GPUC__W(bits) distance, int kept)
{
    enum { FRACTION = GPUC__WORD_FRACTION, EXPONENT = GPUC__WORD_TOP - FRACTION };
    const GPUC__WORD bias = (1 << (EXPONENT - 1)) - 1;
    const GPUC__WORDS unit = GPUC__W(splat)((int64_t)(bias + FRACTION) << FRACTION);
    const GPUC__WORDS whole = (GPUC__WORDS)distance,
                      fits = (GPUC__WORDS)(distance >> (int)FRACTION) == 0;
    const GPUC__WORDS cut = (whole & fits) | ((GPUC__WORDS)(distance >> (EXPONENT + 1)) & ~fits);
    const GPUC__W(bits) real = (GPUC__W(bits))((GPUC__W(reals))(cut | unit) - (GPUC__W(reals))unit);
    const GPUC__WORDS scaled = (GPUC__WORDS)(real >> (FRACTION - kept)) -
                               ((bias + kept - 1) << kept) + (~fits & ((EXPONENT + 1) << kept));
    const GPUC__WORDS small = cut < GPUC__W(splat)(1 << kept);
    return (GPUC__W(bits))((whole & small) | (scaled & ~small));
}

/* Lowers the exponent by `shift`, and cuts towards 0. */
GPUC__WORD_STEP GPUC__W(buckets) GPUC__W(truncate)(GPUC__WORDS rank, int shift)
{
    const GPUC__WORDS lowered = (GPUC__WORDS)((GPUC__W(bits))GPUC__W(negate)(rank, rank < 0) -
                                              ((GPUC__WORD_BITS)shift << GPUC__WORD_FRACTION));
    const GPUC__WORDS real = (lowered & (lowered > 0)) | (rank & ~GPUC__WORD_MAX);
    return __builtin_convertvector((GPUC__W(reals))real, GPUC__W(buckets));
}

GPUC__WORD_STEP GPUC__W(buckets) GPUC__W(narrow)(GPUC__W(bits) v)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 8 /* gcc would take one lane at a time */
    return (GPUC__W(buckets))_mm256_castsi256_si128(
        _mm256_permutevar8x32_epi32((__m256i)v, _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6)));
#else
    return __builtin_convertvector(v, GPUC__W(buckets));
#endif
}

GPUC__WORD_STEP void GPUC__W(classify_by)(uint32_t *buckets, const char *words, size_t count,
                                          uint64_t flip, gpuc__scale scale, gpuc__scale_kind kind)
{
    const GPUC__WORDS lowest = GPUC__W(splat)(scale.bounds.lowest),
                      highest = GPUC__W(splat)(scale.bounds.highest);
    for (size_t at = 0; at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at) ^ GPUC__W(splat_top)(flip);
        const GPUC__WORDS clamped =
            GPUC__W(extreme)(GPUC__W(extreme)(rank, lowest, true), highest, false);
        const GPUC__W(bits) distance = (GPUC__W(bits))clamped - (GPUC__W(bits))lowest;
        GPUC__W(buckets) bucket;
        if (kind == GPUC__BY_VALUE)
            bucket = GPUC__W(truncate)(clamped, scale.shift) - (int32_t)scale.origin;
        else
            bucket =
                GPUC__W(narrow)(kind == GPUC__LINEAR ? distance >> scale.shift
                                                     : GPUC__W(logarithm)(distance, scale.shift));
        memcpy(buckets + at, &bucket, sizeof bucket);
    }
}

GPUC__WORD_ENTRY __attribute__((noinline)) void GPUC__W(classify)(uint32_t *buckets,
                                                                  const char *words, size_t count,
                                                                  uint64_t flip,
                                                                  const gpuc__scale *scale)
{
    if (scale->kind == GPUC__LINEAR)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LINEAR);
    else if (scale->kind == GPUC__LOGARITHMIC)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LOGARITHMIC);
    else
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__BY_VALUE);
}

GPUC__WORD_ENTRY size_t GPUC__W(deal)(gpuc__desk *desk, const char *words, size_t count,
                                      const gpuc__scale *scale)
{
    enum { STRIP = 1 << 10 };
    const GPUC__WORD_BITS *in = (const GPUC__WORD_BITS *)(const void *)words;
    const GPUC__WORD_BITS lowest = (GPUC__WORD_BITS)scale->bounds.lowest;
    const size_t buckets = scale->buckets, classified = scale->kind == GPUC__LINEAR ? 0 : count;
    const int shift = scale->shift;
    GPUC__WORD_BITS *out = (GPUC__WORD_BITS *)(void *)desk->spare;
    uint16_t *counts = desk->counts, *windows = desk->windows;
    uint32_t strip[STRIP];
    memset(counts, 0, buckets * sizeof *counts);
    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        for (size_t i = 0; i < length; i++)
            counts[strip[i]]++;
    }
    GPUC__UNROLLED_BY(4)
    for (size_t i = classified; i < count; i++)
        counts[(in[i] - lowest) >> shift]++;

    size_t last = 1, total = 0, limit = GPUC__WINDOW;
    windows[0] = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = total;
        total += counts[bucket];
        counts[bucket] = windows[last] = (uint16_t)start;
        last += total > limit;
        limit = gpuc__pick(total > limit, start + GPUC__WINDOW, limit);
    }
    windows[last] = (uint16_t)total;

    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        if (count > STRIP)
            GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        /* In one loop, counts that repeat would wait to learn where the last word went. */
        for (size_t i = 0; i < length; i++)
            strip[i] = counts[strip[i]]++;
        for (size_t i = 0; i < length; i++)
            out[strip[i]] = in[at + i];
    }
    GPUC__UNROLLED_BY(4)
    for (size_t i = classified; i < count; i++) {
        const GPUC__WORD_BITS word = in[i];
        out[counts[(word - lowest) >> shift]++] = word;
    }
    return last;
}

GPUC__WORD_ENTRY bool GPUC__W(rank)(char *ranks, const char *keys, size_t count,
                                    gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip),
                      infinity = GPUC__W(splat_top)(ranking.infinity);
    const size_t whole = count / GPUC__WORD_LANES * GPUC__WORD_LANES;
    GPUC__WORDS lost = {0};
    size_t at = 0;
    for (; !ranking.infinity && at < whole; at += GPUC__WORD_LANES)
        GPUC__W(store)(ranks, at, GPUC__W(load)(keys, at) ^ flip);
    for (; at < count; at += GPUC__WORD_LANES) {
        GPUC__WORDS key = {0};
        if (at < whole) {
            key = GPUC__W(load)(keys, at);
        } else {
            GPUC__WORD rest[GPUC__WORD_LANES] = {0};
            memcpy(rest, keys + at * GPUC__WORD_BYTES, (count - at) * GPUC__WORD_BYTES);
            memcpy(&key, rest, sizeof key);
        }
        GPUC__WORDS rank = key ^ flip;
        if (ranking.infinity) {
            const GPUC__WORDS magnitude = key & GPUC__WORD_MAX, nan = magnitude > infinity;
            rank = (GPUC__W(negate)(magnitude, rank < 0) & ~nan) | (nan & GPUC__WORD_MAX);
            lost |= nan | (key == ~GPUC__WORD_MAX);
        }
        GPUC__W(store)(ranks, at, rank);
    }
    return !GPUC__W(any)(lost);
}

GPUC__WORD_ENTRY void GPUC__W(unrank)(char *words, size_t count, gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip);
    for (size_t at = 0; !ranking.infinity && at < count; at += GPUC__WORD_LANES)
        GPUC__W(store)(words, at, GPUC__W(load)(words, at) ^ flip);
    for (size_t at = 0; ranking.infinity && at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at);
        const GPUC__WORDS sign = (rank ^ flip) & ~GPUC__WORD_MAX & (rank != 0);
        GPUC__W(store)(words, at, GPUC__W(negate)(rank, rank < 0) | sign);
    }
}

GPUC__WORD_ENTRY bool GPUC__W(ascend)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    size_t at = 0;
    for (; at + GPUC__WORD_LANES < count; at += GPUC__WORD_LANES)
        if (GPUC__W(any)(GPUC__W(load)(words, at) > GPUC__W(load)(words, at + 1)))
            return false;
    for (; at + 1 < count; at++)
        if (in[at] > in[at + 1])
            return false;
    return true;
}

GPUC__WORD_ENTRY gpuc__bounds GPUC__W(bounds)(const char *words, size_t count, uint64_t flip)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    const GPUC__WORDS inverted = GPUC__W(splat_top)(flip);
    GPUC__WORDS lowest = inverted ^ in[0], highest = lowest;
    size_t at = 0;
    for (; at + 4 * GPUC__WORD_LANES <= count; at += 4 * GPUC__WORD_LANES) {
        const GPUC__WORDS a = GPUC__W(load)(words, at) ^ inverted,
                          b = GPUC__W(load)(words, at + GPUC__WORD_LANES) ^ inverted,
                          c = GPUC__W(load)(words, at + 2 * GPUC__WORD_LANES) ^ inverted,
                          d = GPUC__W(load)(words, at + 3 * GPUC__WORD_LANES) ^ inverted;
        lowest = GPUC__W(extreme)(
            lowest,
            GPUC__W(extreme)(GPUC__W(extreme)(a, b, false), GPUC__W(extreme)(c, d, false), false),
            false);
        highest = GPUC__W(extreme)(
            highest,
            GPUC__W(extreme)(GPUC__W(extreme)(a, b, true), GPUC__W(extreme)(c, d, true), true),
            true);
    }
    gpuc__bounds bounds = {lowest[0], highest[0]};
    for (int lane = 1; lane < GPUC__WORD_LANES; lane++)
        bounds = gpuc__cover(bounds, lowest[lane], highest[lane]);
    for (; at < count; at++)
        bounds = gpuc__cover(bounds, in[at] ^ inverted[0], in[at] ^ inverted[0]);
    return bounds;
}

GPUC__WORD_ENTRY bool GPUC__W(count_few)(uint32_t *counts, const char *words, size_t count,
                                         const int64_t *few, size_t few_count)
{
    size_t found = 0;
    if (count % GPUC__WORD_LANES)
        return false;
    for (size_t first = 0; first < few_count; first += GPUC__COUNTED_TOGETHER) {
        GPUC__WORDS sums[GPUC__COUNTED_TOGETHER] = {{0}};
        GPUC__UNROLLED_BY(2)
        for (size_t at = 0; at < count; at += GPUC__WORD_LANES) {
            GPUC__UNROLLED
            for (size_t i = 0; i < GPUC__COUNTED_TOGETHER; i++)
                sums[i] -= GPUC__W(load)(words, at) == (GPUC__WORD)few[first + i];
        }
        GPUC__WORD lanes[GPUC__COUNTED_TOGETHER][GPUC__WORD_LANES];
        memcpy(lanes, sums, sizeof lanes);
        for (size_t i = 0; i < GPUC__COUNTED_TOGETHER && first + i < few_count; i++) {
            GPUC__WORD sum = 0;
            for (int lane = 0; lane < GPUC__WORD_LANES; lane++)
                sum += lanes[i][lane];
            found += counts[first + i] = (uint32_t)sum;
        }
    }
    return found == count;
}

/* Gives result `done`, and returns how many words the first sequence has then given. */
GPUC__WORD_STEP size_t GPUC__W(merge_step)(char *out, const GPUC__WORD *in, size_t second,
                                           size_t taken, size_t done, bool placing)
{
    const size_t other = second + done - taken;
    const GPUC__WORD a = in[taken], b = in[other];
    if (placing)
        ((uint64_t *)(void *)out)[done] = gpuc__pick(a <= b, taken, other);
    else
        ((GPUC__WORD *)(void *)out)[done] = a < b ? a : b;
    return taken + (a <= b);
}

#if GPUC__WORD_VECTOR == 32
/* Orders the lanes that are `bytes` apart. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(exchange)(GPUC__WORDS v, int bytes)
{
    const __m256i x = (__m256i)v;
    const GPUC__WORDS others = (GPUC__WORDS)(bytes == 16  ? _mm256_permute2x128_si256(x, x, 1)
                                             : bytes == 8 ? _mm256_shuffle_epi32(x, 0x4e)
                                                          : _mm256_shuffle_epi32(x, 0xb1));
    const __m256i low = (__m256i)GPUC__W(extreme)(v, others, false),
                  high = (__m256i)GPUC__W(extreme)(v, others, true);
    return (GPUC__WORDS)(bytes == 16  ? _mm256_blend_epi32(low, high, 0xf0)
                         : bytes == 8 ? _mm256_blend_epi32(low, high, 0xcc)
                                      : _mm256_blend_epi32(low, high, 0xaa));
}

/* The same for a vector of results. Where one sequence's next words face the other's backwards, the
 * lesser of each pair are the results, in an order that rises and then falls. */
GPUC__WORD_STEP size_t GPUC__W(merge_vector)(char *out, const char *words, size_t second,
                                             size_t taken, size_t done)
{
    const GPUC__WORDS a = GPUC__W(load)(words, taken);
    const __m256i forwards = (__m256i)GPUC__W(load)(words, second + done - taken);
    const __m256i swapped = _mm256_permute2x128_si256(forwards, forwards, 1);
    const GPUC__WORDS b =
        (GPUC__WORDS)(GPUC__WORD_BYTES == 4 ? _mm256_shuffle_epi32(swapped, 0x1b)
                                            : _mm256_shuffle_epi32(swapped, 0x4e));
    GPUC__WORDS v = GPUC__W(extreme)(a, b, false);
    GPUC__UNROLLED
    for (int bytes = 16; bytes >= GPUC__WORD_BYTES; bytes /= 2)
        v = GPUC__W(exchange)(v, bytes);
    GPUC__W(store)(out, done, v);
    const unsigned later = (unsigned)_mm256_movemask_epi8((__m256i)(a > b));
    return taken + GPUC__WORD_LANES - (size_t)__builtin_popcount(later) / GPUC__WORD_BYTES;
}
#endif

/* Each step waits for the last one's comparison, so four stretches are merged at once. */
GPUC__WORD_ENTRY void GPUC__W(merge)(char *out, const char *words, size_t second, size_t count,
                                     bool placing)
{
    enum { CHAINS = 4 };
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    const size_t steps = count / CHAINS & -(size_t)GPUC__WORD_LANES,
                 firsts = second - GPUC__MERGE_GAP;
    size_t taken[CHAINS]; /* from the first sequence */
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const size_t done = chain * steps;
        size_t low = done - gpuc__min(done, count - firsts), high = gpuc__min(done, firsts);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            const bool later = in[second + done - middle - 1] < in[middle];
            low = gpuc__pick(later, low, middle + 1);
            high = gpuc__pick(later, middle, high);
        }
        taken[chain] = low;
    }
    size_t a = taken[0], b = taken[1], c = taken[2], d = taken[3];
    size_t step = 0;
#if GPUC__WORD_VECTOR == 32
    for (; !placing && step < steps; step += GPUC__WORD_LANES) {
        a = GPUC__W(merge_vector)(out, words, second, a, step);
        b = GPUC__W(merge_vector)(out, words, second, b, step + steps);
        c = GPUC__W(merge_vector)(out, words, second, c, step + 2 * steps);
        d = GPUC__W(merge_vector)(out, words, second, d, step + 3 * steps);
    }
#endif
    for (; step < steps; step++) {
        a = GPUC__W(merge_step)(out, in, second, a, step, placing);
        b = GPUC__W(merge_step)(out, in, second, b, step + steps, placing);
        c = GPUC__W(merge_step)(out, in, second, c, step + 2 * steps, placing);
        d = GPUC__W(merge_step)(out, in, second, d, step + 3 * steps, placing);
    }
    for (size_t done = CHAINS * steps; done < count; done++)
        d = GPUC__W(merge_step)(out, in, second, d, done, placing);
}

#undef GPUC__W
#undef GPUC__WORD
#undef GPUC__WORDS
#undef GPUC__WORD_BITS
#undef GPUC__WORD_BYTES
#undef GPUC__WORD_ENTRY
#undef GPUC__WORD_FRACTION
#undef GPUC__WORD_LANES
#undef GPUC__WORD_MAX
#undef GPUC__WORD_REAL
#undef GPUC__WORD_STEP
#undef GPUC__WORD_TOP
#undef GPUC__WORD_UNROLLED

#endif
