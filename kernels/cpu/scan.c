/* ---- Reduce and scan ----
 *
 * A tile is swept up into levels of totals, each a vector's lanes times shorter than the last,
 * which ends in the tile's total. A scan posts that, learns its prefix from the earlier tiles'
 * totals, and sweeps down again while the tile is still in cache, so memory is read once. */
#include "kernels.h"

typedef struct gpuc__combiner {
    const gpuc__sweeps *sweeps;
    uint64_t flip, identity;
    size_t size, lanes, block; /* a block's elements */
    bool ordered;
} gpuc__combiner;

static gpuc__combiner gpuc__combiner_for(const gpuc__run *run)
{
    const gpuc_type type = run->destination->type;
    const gpuc_operator op = run->task->op;
    const size_t size = GPUC_TYPE_SIZE(type),
                 lanes = run->loops->vector_bytes >> (size == 4 ? 2 : 3);
    const bool real = GPUC_TYPE_FAMILY(type) == GPUC_FLOAT, ordered = real && op == GPUC_SUM;
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const gpuc__combiner combiner = {
        .sweeps = &run->loops->sweeps[(op == GPUC_SUM ? GPUC__ADD : GPUC__LEAST) + real][size == 8],
        .flip = (op == GPUC_MAX ? UINT64_MAX : 0) ^
                (GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED ? sign : 0),
        .identity = ordered ? sign : gpuc__empty_result(op, type),
        .size = size,
        .lanes = lanes,
        .block = lanes * lanes,
        .ordered = ordered};
    return combiner;
}

static uint64_t gpuc__combine(const gpuc__combiner *combiner, uint64_t left, uint64_t right)
{
    return combiner->sweeps->combine(left, right, combiner->flip);
}

static uint64_t gpuc__get(const char *element, size_t size)
{
    uint32_t narrow;
    uint64_t wide;
    if (size == 4)
        return memcpy(&narrow, element, 4), narrow;
    return memcpy(&wide, element, 8), wide;
}

static void gpuc__set(char *element, size_t size, uint64_t bits)
{
    if (size == 4)
        memcpy(element, &bits, 4);
    else
        memcpy(element, &bits, 8);
}

/* Level 0 is the tile's whole blocks, followed by `tail`. The others are padded to whole blocks,
 * and have room for one element before their first. */
typedef struct gpuc__levels {
    const char *input;
    char *tail, *totals[16];
    size_t blocks[16]; /* that feed each of `totals` */
    int count;
} gpuc__levels;

/* Pads `count` elements to whole blocks with the identity, and says how many blocks. */
static size_t gpuc__pad(const gpuc__run *run, const gpuc__combiner *combiner, char *elements,
                        size_t count)
{
    const size_t missing = -count & (combiner->block - 1);
    run->loops->repeat(elements + count * combiner->size, (const char *)&combiner->identity,
                       combiner->size, missing, missing, missing);
    return (count + missing) >> __builtin_ctzll(combiner->block);
}

static uint64_t gpuc__sweep_up(const gpuc__run *run, const gpuc__combiner *combiner,
                               gpuc__workspace *workspace, const char *in, size_t count,
                               gpuc__levels *levels)
{
    const size_t size = combiner->size, vector_bytes = run->loops->vector_bytes;
    const size_t rest = count & (combiner->block - 1),
                 whole = count >> __builtin_ctzll(combiner->block);
    char *totals = workspace->work + 64;
    levels->input = in;
    levels->tail = workspace->strips[1];
    levels->blocks[0] = whole;
    levels->totals[0] = totals;
    combiner->sweeps->totals(totals, in, whole, combiner->flip);
    if (rest) {
        memcpy(levels->tail, in + (count - rest) * size, rest * size);
        combiner->sweeps->totals(totals + whole * vector_bytes, levels->tail,
                                 gpuc__pad(run, combiner, levels->tail, rest), combiner->flip);
    }
    for (levels->count = 1;; levels->count++) {
        count = (count + combiner->lanes - 1) >> __builtin_ctzll(combiner->lanes);
        if (count == 1)
            return gpuc__get(totals, size);
        const size_t blocks = gpuc__pad(run, combiner, totals, count);
        char *above = totals + gpuc__round_up(blocks * combiner->block * size, 64) + 64;
        combiner->sweeps->totals(above, totals, blocks, combiner->flip);
        levels->blocks[levels->count] = blocks;
        levels->totals[levels->count] = totals = above;
    }
}

/* Turns each level of totals into prefixes, down to those of the tile's vectors. */
static void gpuc__sweep_down(const gpuc__combiner *combiner, const gpuc__levels *levels,
                             uint64_t prefix)
{
    const size_t size = combiner->size;
    char *top = levels->totals[levels->count - 1];
    gpuc__set(top, size, gpuc__combine(combiner, prefix, gpuc__get(top, size)));
    for (int level = levels->count - 1; level > 0; level--) {
        char *prefixes = levels->totals[level] - size, *below = levels->totals[level - 1];
        gpuc__set(prefixes, size, prefix);
        combiner->sweeps->scan[0](below, below, prefixes, levels->blocks[level], combiner->flip,
                                  below);
    }
    gpuc__set(levels->totals[0] - size, size, prefix);
}

/* The tiles so far, as the aligned blocks that the bits of their number stand for. */
typedef struct gpuc__tally {
    uint64_t tiles;
    int depth;
    uint64_t totals[64], prefixes[65]; /* of each block, and before it */
} gpuc__tally;

static void gpuc__tally_start(gpuc__tally *tally, uint64_t prefix)
{
    tally->tiles = 0;
    tally->depth = 0;
    tally->prefixes[0] = prefix;
}

/* Returns the prefix after the tile. */
static uint64_t gpuc__tally_add(gpuc__tally *tally, const gpuc__combiner *combiner, uint64_t total)
{
    for (uint64_t carry = tally->tiles++; carry & 1 && tally->depth; carry >>= 1)
        total = gpuc__combine(combiner, tally->totals[--tally->depth], total);
    const uint64_t after = gpuc__combine(combiner, tally->prefixes[tally->depth], total);
    tally->totals[tally->depth++] = total;
    return tally->prefixes[tally->depth] = after;
}

static uint64_t gpuc__initial(const gpuc__run *run, const gpuc__combiner *combiner)
{
    return run->task->uses & GPUC_USES_VALUE ? run->task->value[0] : combiner->identity;
}

static void gpuc__write_scan(const gpuc__run *run, const gpuc__combiner *combiner,
                             gpuc__workspace *workspace, const gpuc__levels *levels, uint64_t tile,
                             const char *ahead)
{
    const bool exclusive = run->task->uses & GPUC_USES_EXCLUSIVE;
    const size_t size = combiner->size, count = gpuc__tile_count(run, tile);
    const size_t whole = levels->blocks[0] * combiner->block;
    const int block_shift = __builtin_ctzll(combiner->block),
              lane_shift = __builtin_ctzll(combiner->lanes);
    ahead = ahead ? ahead : levels->input;
    gpuc__sink sink =
        gpuc__sink_open(run, run->destination, tile * run->tile, workspace->strips[0]);
    for (size_t at = 0, strip; at < count; at += strip) {
        const char *prefixes = levels->totals[0] - size + (at >> lane_shift) * size;
        strip = at < whole ? gpuc__min(sink.room, whole - at) : count - at;
        if (at < whole) {
            combiner->sweeps->scan[exclusive](sink.place, levels->input + at * size, prefixes,
                                              strip >> block_shift, combiner->flip,
                                              ahead + at * size);
        } else {
            combiner->sweeps->scan[exclusive](levels->tail, levels->tail, prefixes, 1,
                                              combiner->flip, levels->tail);
            memcpy(sink.place, levels->tail, strip * size);
        }
        /* The identity of a float sum is -0, but an empty one is +0. */
        if (exclusive && !tile && !at && !(run->task->uses & GPUC_USES_VALUE))
            gpuc__set(sink.place, size, run->task->value[0]);
        gpuc__sink_put(&sink, strip);
    }
    gpuc__sink_close(&sink);
}

static void gpuc__scan_tiles(gpuc__team *team, void *memory)
{
    const gpuc__run *run = (const gpuc__run *)team;
    gpuc__workspace *workspace = (gpuc__workspace *)memory;
    const gpuc__combiner combiner = gpuc__combiner_for(run);
    gpuc__levels levels;
    gpuc__tally tally;
    gpuc__tally_start(&tally, gpuc__initial(run, &combiner));
    for (uint64_t tile = gpuc__take_tile(team), next; tile < team->tiles; tile = next) {
        const size_t count = gpuc__tile_count(run, tile);
        const char *in = gpuc__fetch(run, run->source, tile * run->tile, count,
                                     run->destination->type, workspace->input);
        const uint64_t total = gpuc__sweep_up(run, &combiner, workspace, in, count, &levels);
        gpuc__post(run, tile, total);
        /* Taken early, so that it loads while this one is stored. */
        next = gpuc__take_tile(team);

        while (tally.tiles < tile)
            gpuc__tally_add(&tally, &combiner, gpuc__await_notice(run, tally.tiles));
        gpuc__sweep_down(&combiner, &levels, tally.prefixes[tally.depth]);
        /* The prefix that ends a whole tile is made of blocks larger than the tile. */
        if (count == run->tile)
            gpuc__set(levels.totals[0] + (count / combiner.lanes - 1) * combiner.size,
                      combiner.size, gpuc__tally_add(&tally, &combiner, total));
        gpuc__write_scan(run, &combiner, workspace, &levels, tile,
                         gpuc__ahead(run, run->source, next));
    }
    if (run->streaming)
        gpuc__stream_fence();
}

static void gpuc__cpu_scan(gpuc__run *run)
{
    gpuc__share_noticed_tiles(run, gpuc__scan_tiles);
}

static uint64_t gpuc__tile_total(const gpuc__run *run, const gpuc__combiner *combiner,
                                 gpuc__workspace *workspace, uint64_t first, size_t count)
{
    const bool bytes = run->source->type == GPUC_U8 && run->task->op == GPUC_SUM;
    const char *in =
        gpuc__fetch(run, run->source, first, count,
                    bytes ? (gpuc_type)GPUC_U8 : run->destination->type, workspace->input);
    if (bytes)
        return run->loops->sum_bytes(in, count);
    const size_t rest = count & (combiner->block - 1);
    if (!combiner->ordered && count > rest) {
        char *folded = workspace->strips[0];
        combiner->sweeps->fold(folded, in, count >> __builtin_ctzll(combiner->block),
                               combiner->flip);
        memcpy(folded + run->loops->vector_bytes, in + (count - rest) * combiner->size,
               rest * combiner->size);
        in = folded;
        count = combiner->lanes + rest;
    }
    gpuc__levels levels;
    return gpuc__sweep_up(run, combiner, workspace, in, count, &levels);
}

static void gpuc__reduce_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                              size_t count)
{
    const gpuc__combiner combiner = gpuc__combiner_for(run);
    gpuc__post(run, first / run->tile, gpuc__tile_total(run, &combiner, workspace, first, count));
}

/* The shortest blocks, which are the last, join first. */
static uint64_t gpuc__total_of_tiles(gpuc__run *run, const gpuc__combiner *combiner)
{
    gpuc__for_tiles(run, gpuc__reduce_tile);
    gpuc__tally tally;
    gpuc__tally_start(&tally, combiner->identity);
    while (tally.tiles < run->team.tiles)
        gpuc__tally_add(&tally, combiner, gpuc__await_notice(run, tally.tiles));
    uint64_t total = combiner->identity;
    while (tally.depth)
        total = gpuc__combine(combiner, tally.totals[--tally.depth], total);
    return total;
}

static void gpuc__cpu_reduce(gpuc__run *run)
{
    const gpuc__combiner combiner = gpuc__combiner_for(run);
    uint64_t result = gpuc__combine(&combiner, run->task->value[0], combiner.identity);
    run->streaming = false;
    if (run->count)
        result =
            gpuc__combine(&combiner, gpuc__initial(run, &combiner),
                          run->count > run->tile
                              ? gpuc__total_of_tiles(run, &combiner)
                              : gpuc__tile_total(run, &combiner, run->workspace, 0, run->count));
    gpuc__set(gpuc__element(run->destination, 0), combiner.size, result);
}

GPUC__DEFINE_KERNEL(gpuc__reduce_kernel, gpuc__cpu_reduce, gpuc__notice_bytes)
GPUC__DEFINE_KERNEL(gpuc__scan_kernel, gpuc__cpu_scan, gpuc__notice_bytes)
GPUC__DEFINE_KERNEL(gpuc__reduce_segments_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__reduce_by_key_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__scan_segments_kernel, NULL, NULL)
