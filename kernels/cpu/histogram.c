/* ---- Histogram ----
 *
 * A strip of numbers becomes a strip of their bins, in which those that fall in none have the bin
 * after the last. Each thread counts these in a tally of its own, and the tallies are added up. */
#include "kernels.h"
#include "lanewise.h"
#include "search.h"
#include "vector/common.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

__extension__ typedef unsigned __int128 gpuc__u128;

/* From the distance above the lower end, which is `span` for what is outside. */
GPUC__INLINE uint32_t gpuc__scaled_bin(uint32_t distance, uint32_t factor, uint64_t shift)
{
    return (uint32_t)((uint64_t)distance * factor >> shift);
}

/* `whole` and `fraction` are bins / span, cut to 64 binary places: a guess is right or 1 low. */
GPUC__INLINE uint64_t gpuc__exact_bin(uint64_t distance, uint64_t span, uint64_t bins,
                                      uint64_t whole, uint64_t fraction)
{
    const uint64_t inside = distance < span ? distance : span;
    const uint64_t guess = inside * whole + (uint64_t)((gpuc__u128)inside * fraction >> 64);
    return guess + ((gpuc__u128)(guess + 1) * span <= (gpuc__u128)inside * bins);
}

/* The product may round up to the count of bins, and so to 2^31, which no int32_t holds. */
GPUC__INLINE uint32_t gpuc__bin_of_f32(float value, float lower, float upper, uint32_t bins,
                                       float scale)
{
    const float scaled = (value - lower) * scale;
    const bool fits = (scaled >= 0) & (scaled < 2147483648.0F);
    const int32_t whole = (int32_t)(fits ? scaled : 0), last = (int32_t)(bins - 1);
    const int32_t bin = (fits & (whole < last)) ? whole : last;
    return ((value >= lower) & (value < upper)) ? (uint32_t)bin : bins;
}

/* A double holds every bin, so all is chosen before the lanes narrow. */
GPUC__INLINE uint32_t gpuc__bin_of_f64(double value, double lower, double upper, uint32_t bins,
                                       double scale)
{
    const double scaled = (value - lower) * scale, last = (int32_t)(bins - 1);
    const double inside = scaled < last ? scaled : last;
    const uint32_t bin = (uint32_t)(int32_t)(((value >= lower) & (value < upper)) ? inside : -1);
    return bin < bins ? bin : bins;
}

// clang-format off
GPUC__LANEWISE(gpuc__short_bins_of_32, uint32_t, uint32_t, (a - p < q ? a - p : q) * r >> (uint32_t)s);
GPUC__LANEWISE(gpuc__short_bins_of_64, uint32_t, uint64_t, (uint32_t)(a - p < q ? a - p : q) * r >> (uint32_t)s);
GPUC__LANEWISE(gpuc__bins_of_32, uint32_t, uint32_t, gpuc__scaled_bin(a - p < q ? a - p : q, r, s));
GPUC__LANEWISE(gpuc__bins_of_64, uint32_t, uint64_t, (a - p < q ? a - p : q) * r >> s);
GPUC__SCALARWISE(gpuc__exact_bins, uint32_t, uint64_t, gpuc__exact_bin(a - p, q, r, s, t));
GPUC__LANEWISE(gpuc__bins_of_f32, uint32_t, float, gpuc__bin_of_f32(a, p, q, r, gpuc__f32_from_bits((uint32_t)s)));
GPUC__LANEWISE(gpuc__bins_of_f64, uint32_t, double, gpuc__bin_of_f64(a, p, q, r, gpuc__f64_from_bits(s)));
// clang-format on

enum {
    GPUC__BIN_STRIP = GPUC__SEARCH_BATCH,
    /* While they fit the first-level cache, a tally has this many counts for each bin, used in
     * turn, so that one count does not wait for the last when few bins are hit. */
    GPUC__TALLY_WAYS = 8,
    GPUC__FEW_BINS = 1024,
    GPUC__FLOAT_BLOCK = 128,
    GPUC__RECENT_BINS = 4096
};

typedef struct gpuc__histogram {
    gpuc__formula formula; /* with no loop for edges */
    gpuc_type type;        /* that the loop takes */
    uint64_t bins, first;  /* `first` is where the source's present part starts */
    size_t ways, tally_bytes;
    bool direct;       /* gpuc__count_directly may be tried */
    uint32_t *tallies; /* how many are in use */
} gpuc__histogram;

/* The factor that, with this shift, gives every distance up to `span` its exact bin, or else 0. One
 * does when its excess over bins / span cannot add up to 1 / span. */
static uint64_t gpuc__exact_factor(uint64_t span, uint64_t bins, int shift)
{
    const uint64_t scaled = bins << shift, factor = (scaled - 1) / span + 1;
    return (factor * span - scaled) * span >> shift ? 0 : factor;
}

/* Looks for a factor of 32 bits. First it tries one whose products have 32 bits too, since vectors
 * multiply those three times as fast. */
static bool gpuc__find_factor(uint64_t span, uint64_t bins, uint64_t *factor, int *shift)
{
    if (span > UINT32_MAX)
        return false;
    *shift = __builtin_clzll(bins) - 32;
    *factor = gpuc__exact_factor(span, bins, *shift);
    if (*factor && *factor * span <= UINT32_MAX)
        return true;
    *shift = 31 + __builtin_clzll(bins) - __builtin_clzll(span);
    *factor = gpuc__exact_factor(span, bins, *shift);
    return *factor && *factor <= UINT32_MAX;
}

static void gpuc__choose_binning(const gpuc_task *task, gpuc__histogram *job)
{
    const gpuc_type type = gpuc__computed_as(task->operands[GPUC_SOURCE].type);
    const uint64_t lower = task->value[0], span = task->value[1], bins = job->bins;
    uint64_t factor;
    int shift;
    gpuc__formula formula = {NULL, {lower, span, bins, task->step, 0}};
    if (gpuc__is_float(type)) {
        formula.lanewise = type == GPUC_F32 ? &gpuc__bins_of_f32 : &gpuc__bins_of_f64;
    } else if (gpuc__find_factor(span, bins, &factor, &shift)) {
        const uint64_t above_least = lower + (type == GPUC_I32 ? UINT64_C(1) << 31 : 0);
        const bool narrow =
            GPUC_TYPE_SIZE(type) == 4 && gpuc__extent(above_least, 1, span - 1) <= UINT32_MAX;
        if (factor * span <= UINT32_MAX)
            formula.lanewise = narrow ? &gpuc__short_bins_of_32 : &gpuc__short_bins_of_64;
        else
            formula.lanewise = narrow ? &gpuc__bins_of_32 : &gpuc__bins_of_64;
        job->direct =
            job->ways == 1 && GPUC_TYPE_SIZE(type) == 8 && task->operands[GPUC_SOURCE].stride == 1;
        formula.constants[2] = factor;
        formula.constants[3] = (uint64_t)shift;
    } else {
        formula.lanewise = &gpuc__exact_bins;
        formula.constants[3] = bins / span;
        formula.constants[4] = (uint64_t)(((gpuc__u128)(bins % span) << 64) / span);
    }
    job->type = (gpuc_type)formula.lanewise->in_size << 8 | GPUC_TYPE_FAMILY(type);
    job->formula = formula;
}

/* The bins of up to GPUC__BIN_STRIP elements. */
static const uint32_t *gpuc__find_bins(const gpuc__run *run, gpuc__workspace *workspace,
                                       uint64_t first, size_t count)
{
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    uint32_t *bins = (uint32_t *)(void *)workspace->strips[0];
    first += job->first;
    if (job->formula.lanewise) {
        const char *in =
            gpuc__fetch(run, run->source, first, count, job->type, workspace->strips[1]);
        gpuc__apply(run, &job->formula, (char *)bins, in, in, count);
        return bins;
    }
    uint64_t *places = (uint64_t *)(void *)workspace->strips[1];
    gpuc__search_table(run, places, first, count, true);
    for (size_t i = 0; i < count; i++)
        bins[i] = (uint32_t)gpuc__min(places[i] - 1, job->bins);
    return bins;
}

/* Meanwhile it prefetches as many elements, `step` bytes apart, from `ahead`. */
GPUC__FOLDED void gpuc__count_bins(uint32_t *tally, size_t ways, const uint32_t *bins, size_t count,
                                   const char *ahead, size_t step)
{
    size_t i = 0;
    for (; i + GPUC__TALLY_WAYS <= count; i += GPUC__TALLY_WAYS) {
        __builtin_prefetch(gpuc__bytes_on(ahead, i * step));
        size_t loaded[GPUC__TALLY_WAYS]; /* before the stores, which they would wait for */
        GPUC__UNROLLED
        for (size_t way = 0; way < GPUC__TALLY_WAYS; way++)
            loaded[way] = bins[i + way];
        GPUC__UNROLLED
        for (size_t way = 0; way < GPUC__TALLY_WAYS; way++)
            (tally + way % ways)[loaded[way] * ways]++;
    }
    for (; i < count; i++)
        tally[bins[i] * ways]++;
}

/* Where counts miss the first-level cache, finding the bins of 64-bit integers fits in the wait. It
 * declines a strip whose ends share a bin, since all of it may. */
static bool gpuc__count_directly(const gpuc__histogram *job, uint32_t *tally, const uint64_t *in,
                                 size_t count)
{
    const uint64_t *constants = job->formula.constants;
    const uint64_t lower = constants[0], span = constants[1], factor = constants[2],
                   shift = constants[3];
    if (count % 8 || (in[0] - lower) * factor >> shift == (in[count - 1] - lower) * factor >> shift)
        return false;
    for (const uint64_t *end = in + count; in < end; in += 8) {
        __builtin_prefetch(gpuc__bytes_on((const char *)in, GPUC__READ_AHEAD / 2));
        GPUC__UNROLLED
        for (size_t i = 0; i < 8; i++)
            tally[gpuc__min(in[i] - lower, span) * factor >> shift]++;
    }
    return true;
}

#ifdef __x86_64__
/* Of a vector of floats, in the low lanes. A conversion that overflows gives 2^31, and so the last.
 */
GPUC__TARGET_AVX512 GPUC__FOLDED __m512i gpuc__bins_avx512(const gpuc__formula *formula,
                                                           const char *in, size_t size)
{
    const uint64_t *constants = formula->constants;
    __mmask16 inside;
    __m512i whole;
    if (size == 4) {
        const __m512 v = _mm512_loadu_ps(in), lower = (__m512)_mm512_set1_epi32((int)constants[0]);
        inside = _mm512_cmp_ps_mask(v, lower, _CMP_GE_OQ) &
                 _mm512_cmp_ps_mask(v, (__m512)_mm512_set1_epi32((int)constants[1]), _CMP_LT_OQ);
        whole = _mm512_cvttps_epi32((v - lower) * gpuc__f32_from_bits((uint32_t)constants[3]));
    } else {
        const __m512d v = _mm512_loadu_pd(in),
                      lower = _mm512_set1_pd(gpuc__f64_from_bits(constants[0]));
        inside =
            _mm512_cmp_pd_mask(v, lower, _CMP_GE_OQ) &
            _mm512_cmp_pd_mask(v, _mm512_set1_pd(gpuc__f64_from_bits(constants[1])), _CMP_LT_OQ);
        whole = _mm512_castsi256_si512(
            _mm512_cvttpd_epi32((v - lower) * gpuc__f64_from_bits(constants[3])));
    }
    return _mm512_mask_min_epu32(_mm512_set1_epi32((int)constants[2]), inside, whole,
                                 _mm512_set1_epi32((int)(constants[2] - 1)));
}

/* Finds the counts of a block of floats while it raises those of the block before. */
GPUC__TARGET_AVX512 GPUC__FOLDED void gpuc__count_sized_floats(gpuc__histogram job, uint32_t *tally,
                                                               const char *in, size_t size,
                                                               size_t count)
{
    typedef uint32_t lanes __attribute__((vector_size(64)));
    const lanes ways =
        (lanes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} & (uint32_t)(job.ways - 1);
    const int shift = __builtin_ctzll(job.ways);
    uint32_t places[GPUC__FLOAT_BLOCK] = {0};
    for (size_t at = 0; at < count; at += 64 / size, in += 64) {
        uint32_t *held = places + at % GPUC__FLOAT_BLOCK;
        if (at >= GPUC__FLOAT_BLOCK)
            gpuc__count_bins(tally, 1, held, 64 / size, gpuc__bytes_on(in, GPUC__READ_AHEAD), 0);
        const lanes found = (lanes)gpuc__bins_avx512(&job.formula, in, size) << shift | ways;
        memcpy(held, &found, 256 / size);
    }
    for (size_t i = 0; i < GPUC__FLOAT_BLOCK; i++)
        tally[places[i]]++;
}

GPUC__TARGET_AVX512 static void gpuc__count_floats(const gpuc__histogram *job, uint32_t *tally,
                                                   const char *in, size_t count)
{
    if (job->type == GPUC_F32)
        gpuc__count_sized_floats(*job, tally, in, 4, count);
    else
        gpuc__count_sized_floats(*job, tally, in, 8, count);
}
#endif

static void gpuc__tally_strip(const gpuc__run *run, gpuc__workspace *workspace, uint32_t *tally,
                              uint64_t first, size_t count)
{
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    const size_t step = gpuc__byte_step(run->source);
    const void *in = gpuc__element(run->source, job->first + first);
    if (job->direct && gpuc__count_directly(job, tally, (const uint64_t *)in, count))
        return;
    const uint32_t *bins = gpuc__find_bins(run, workspace, first, count);
    const char *ahead = gpuc__bytes_on((const char *)in, 2 * count * step);
    if (bins[0] == bins[count - 1] && !memcmp(bins, bins + 1, (count - 1) * sizeof *bins))
        tally[bins[0] * job->ways] += (uint32_t)count;
    else if (job->ways == 1)
        gpuc__count_bins(tally, 1, bins, count, ahead, step);
    else
        gpuc__count_bins(tally, GPUC__TALLY_WAYS, bins, count, ahead, step);
}

static void gpuc__tally_tile(const gpuc__run *run, gpuc__workspace *workspace, uint32_t *tally,
                             uint64_t first, size_t count)
{
    size_t at = 0;
#ifdef __x86_64__
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    if (run->cpu->width == GPUC_AVX512 && gpuc__is_float(job->type) && count >= GPUC__FLOAT_BLOCK) {
        at = count - count % GPUC__FLOAT_BLOCK;
        gpuc__count_floats(
            job, tally,
            gpuc__fetch(run, run->source, job->first + first, at, job->type, workspace->input), at);
    }
#endif
    for (; at < count; at += GPUC__BIN_STRIP)
        gpuc__tally_strip(run, workspace, tally, first + at,
                          gpuc__min(GPUC__BIN_STRIP, count - at));
}

static void gpuc__tally_tiles(gpuc__team *team, void *workspace)
{
    const gpuc__run *run = (const gpuc__run *)team;
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    char *tally = NULL;
    for (gpuc__turn turn = {0, 0, 0}; gpuc__next_tile(team, &turn);) {
        if (!tally) {
            tally = (char *)run->scratch +
                    __atomic_fetch_add(job->tallies, 1, __ATOMIC_RELAXED) * job->tally_bytes;
            memset(tally, 0, job->tally_bytes);
        }
        gpuc__tally_tile(run, (gpuc__workspace *)workspace, (uint32_t *)(void *)tally,
                         turn.tile * run->tile, gpuc__tile_count(run, turn.tile));
    }
}

/* With no tallies in use, this clears the bins. */
static void gpuc__generate_totals(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                  uint64_t first, size_t count)
{
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    const size_t ways = job->ways;
    uint64_t *totals = (uint64_t *)(void *)out;
    (void)workspace;
    if (job->first)
        gpuc__convert(run, out, GPUC_U64, gpuc__element(run->destination, first),
                      gpuc__byte_step(run->destination), run->destination->type, count, false);
    else
        memset(out, 0, count * sizeof *totals);
    for (size_t way = 0; way < *job->tallies * ways; way++) {
        const char *tally = (const char *)run->scratch + way / ways * job->tally_bytes;
        const uint32_t *counts = (const uint32_t *)(const void *)tally + first * ways + way % ways;
        for (size_t i = 0; i < count; i++)
            totals[i] += counts[i * ways];
    }
}

static void gpuc__add_to_bin(const gpuc__run *run, uint64_t bin, uint32_t count)
{
    if (!count || bin == run->destination->count)
        return;
    void *total = gpuc__element(run->destination, bin);
    if (GPUC_TYPE_SIZE(run->destination->type) == 4)
        __atomic_fetch_add((uint32_t *)total, count, __ATOMIC_RELAXED);
    else
        __atomic_fetch_add((uint64_t *)total, count, __ATOMIC_RELAXED);
}

/* For bins too many to tally: adds to them atomically. A bin's count is held back until another bin
 * needs its place, so threads do not fight over those that are often hit. */
static void gpuc__count_shared_tile(const gpuc__run *run, gpuc__workspace *workspace,
                                    uint64_t first, size_t count)
{
    typedef struct {
        uint32_t bin, count;
    } gpuc__held_count;
    gpuc__held_count *recent = (gpuc__held_count *)(void *)workspace->work;
    const char *totals = gpuc__element(run->destination, 0);
    size_t places = GPUC__RECENT_BINS;
    while (places > count)
        places /= 2;
    memset(recent, 0, places * sizeof *recent);
    for (size_t at = 0; at < count; at += GPUC__BIN_STRIP) {
        const size_t strip = gpuc__min(GPUC__BIN_STRIP, count - at);
        const uint32_t *bins = gpuc__find_bins(run, workspace, first + at, strip);
        for (size_t i = 0; i < strip; i++) {
            gpuc__held_count *held = &recent[bins[i] * 0x9e3779b9 >> 16 & (places - 1)];
            if (held->bin != bins[i]) {
                __builtin_prefetch(
                    gpuc__bytes_on(totals, bins[i] * gpuc__byte_step(run->destination)), 1);
                gpuc__add_to_bin(run, held->bin, held->count);
                held->bin = bins[i];
                held->count = 0;
            }
            held->count++;
        }
    }
    for (size_t i = 0; i < places; i++)
        gpuc__add_to_bin(run, recent[i].bin, recent[i].count);
}

/* Sizes the tallies, and says how many there may be: none if they would outweigh the source, or
 * take over 1 GiB. */
static uint64_t gpuc__plan_tallies(const gpuc__cpu *cpu, const gpuc_task *task,
                                   gpuc__histogram *job)
{
    const uint64_t tiles = gpuc__divide_up(task->count, GPUC__TILE_BYTES / gpuc__widest(task));
    const uint64_t threads = gpuc__min(cpu->pool.size + 1, tiles);
    job->bins = task->operands[GPUC_DESTINATION].count;
    job->ways = job->bins <= GPUC__FEW_BINS && task->count >= 64 * job->bins ? GPUC__TALLY_WAYS : 1;
    job->tally_bytes = gpuc__round_up((job->bins + 1) * job->ways * sizeof(uint32_t), 128);
    return threads * job->bins / 4 <= task->count && threads * job->tally_bytes <= 1 << 30 ? threads
                                                                                           : 0;
}

static uint64_t gpuc__histogram_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    gpuc__histogram job;
    const uint64_t tallies = gpuc__plan_tallies(cpu, task, &job);
    return tallies * job.tally_bytes;
}

static void gpuc__total_tallies(const gpuc__run *run, uint64_t bins, uint32_t tallies)
{
    gpuc__run totalling = *run;
    totalling.count = bins;
    totalling.tile = tallies > 8 ? GPUC__BIN_STRIP : 32 * GPUC__BIN_STRIP;
    totalling.streaming = false;
    gpuc__generate_all(&totalling, GPUC_U64, GPUC__BIN_STRIP, gpuc__generate_totals);
}

/* The source is taken in parts that cannot overflow a tally. */
static void gpuc__cpu_histogram(gpuc__run *run)
{
    const uint64_t count = run->count;
    uint32_t tallies = 0;
    gpuc__histogram job = {.tallies = &tallies};
    const bool tallied = gpuc__plan_tallies(run->cpu, run->task, &job);
    if (!(run->task->uses & GPUC_USES_TABLE))
        gpuc__choose_binning(run->task, &job);
    run->job = &job;
    if (!tallied || !count) {
        gpuc__total_tallies(run, job.bins, 0);
        gpuc__for_tiles(run, gpuc__count_shared_tile);
    }
    for (; tallied && job.first < count; job.first += run->count, tallies = 0) {
        run->count = gpuc__min(count - job.first, UINT64_C(1) << 31);
        gpuc__share_lanes(run, gpuc__tiles_in(run), gpuc__tally_tiles);
        gpuc__total_tallies(run, job.bins, tallies);
    }
    run->job = NULL;
}

GPUC__DEFINE_KERNEL(gpuc__histogram_kernel, gpuc__cpu_histogram, gpuc__histogram_scratch)
