/* Segmented reduce, in the three launches of cuts.h. They are one kernel, since a compiler may have
 * to build it for each operator and map. In GPU_MODE_RUNS it is a reduce by key (run_cuts.h). */
#include "offsets.h"
#include "values.h"

#define GPU_RUN_LENGTH GPU_ITEMS
#include "hubs.h"
#include "parts.h"

#ifdef GPU_MODE_RUNS
#include "run_cuts.h"
#endif

typedef struct gpu_segments_storage {
    gpu_parts_storage parts;
#ifdef GPU_MODE_RUNS
    gpu_block_storage block;
#endif
} gpu_segments_storage;

#define GPU_PAIR (2 * GPU_ITEMS)

/* Values are loaded from a multiple of this, where a run of any type is aligned. */
#define GPU_LEAD GPU_MIN(GPU_PAIR, 2 * GPU_SECTOR)

#if !GPU_TAGGED && !GPU_KEYED && !defined GPU_MAP
#define GPU_CHUNK_LENGTH GPU_PER_VECTOR(GPU_VALUE_SIZE)

GPU_CHUNK(gpu_value_chunk, gpu_value, GPU_CHUNK_LENGTH);

/* Where a source's elements are values as they stand, this does what gpu_load_tile does, with a
 * fifth of the instructions and all of a usual tile in flight at once. Returns whether it has. */
GPU_FUNCTION bool gpu_copy_tile(gpu_levels levels, const gpu_input *input, uint64_t origin,
                                uint32_t end)
{
    enum { step = GPU_THREADS * GPU_CHUNK_LENGTH, rounds = GPU_TILE / step + 1 };
    if (GPU_SIZE_OF((uint32_t)input->options.source_type) != GPU_VALUE_SIZE ||
        !GPU_CHUNKED(gpu_value_chunk, input->source) ||
        origin + end + GPU_CHUNK_LENGTH > input->count)
        return false;
    GPU_GLOBAL const gpu_value *source = (GPU_GLOBAL gpu_value *)input->source.start + origin;
    GPU_NO_UNROLL
    for (uint32_t first = GPU_THREAD * GPU_CHUNK_LENGTH; first < end; first += rounds * step) {
        gpu_value_chunk chunks[rounds];
        GPU_UNROLL
        for (uint32_t round = 0; round < rounds; round++)
            if (first + round * step < end)
                chunks[round] =
                    *(GPU_GLOBAL const gpu_value_chunk *)(source + first + round * step);
        GPU_UNROLL
        for (uint32_t round = 0; round < rounds; round++) {
            if (first + round * step >= end)
                break;
            GPU_UNROLL
            for (uint32_t i = 0; i < GPU_CHUNK_LENGTH; i++)
                (levels.slots + GPU_PADDED(first))[GPU_PADDED(round * step) + i] =
                    chunks[round].at[i];
        }
    }
    return true;
}
#else
#define gpu_copy_tile(levels, input, origin, end) false
#endif

/* Loads the runs that hold `end` values from `origin` on. */
GPU_FUNCTION void gpu_load_tile(gpu_levels levels, const gpu_input *input, uint64_t origin,
                                uint32_t end)
{
    const uint32_t last_pair = (end - 1) / GPU_PAIR * GPU_PAIR;
    const bool whole = origin + last_pair + GPU_PAIR <= input->count;
    GPU_NO_UNROLL
    for (uint32_t first = GPU_THREAD / 32 * 32 * GPU_ITEMS; first < end; first += GPU_TILE) {
        /* A warp loads together. Lanes past the end repeat the last pair, in the same sectors. */
        const uint32_t place = first + GPU_THREAD % 32 * GPU_ITEMS;
        const uint64_t run = origin + GPU_MIN(place, last_pair + GPU_THREAD % 2 * GPU_ITEMS);
        gpu_value values[GPU_ITEMS];
        gpu_load_values(values, input, run, whole ? GPU_WHOLE : gpu_run_length(run, input->count));
        if (place < end)
            GPU_FOR_RUN (i)
                (levels.slots + GPU_PADDED(place))[i] = values[i];
    }
}

/* Where results go. */
typedef struct gpu_output {
    gpu_view results;
    GPU_GLOBAL gpu_value *pieces, *rests;
    gpu_value given;
} gpu_output;

GPU_FUNCTION void gpu_store_segment(const gpu_output *output, gpu_fold_options options,
                                    uint64_t segment, gpu_value total, bool empty)
{
    if (options.seeded || empty)
        total = gpu_combine(output->given, total);
    gpu_value results[GPU_ITEMS];
    GPU_FOR_RUN (i)
        results[i] = total;
    gpu_store_results(results, options, output->results, segment, 1);
}

/* Returns whether the tile has bad offsets. */
GPU_FUNCTION bool gpu_reduce_tile(GPU_LOCAL gpu_segments_storage *shared, const gpu_output *output,
                                  const gpu_input *input, gpu_view offsets, uint64_t offset_count,
                                  gpu_address marks)
{
    GPU_LOCAL gpu_parts_storage *storage = &shared->parts;
    const bool is_long = storage->ends.cuts[0].pieces != 0;
    gpu_parts tile = gpu_parts_of(storage, offsets, (uint32_t)input->options.offset_type,
                                  offset_count, input->count);
    if (GPU_LOOK_BACK && tile.rows + tile.edges == 0)
        return tile.bad;
    const gpu_levels levels =
        gpu_block_levels(storage->slots, tile.edges ? (uint32_t)tile.edge % GPU_LEAD : 0);

    /* What tells of the rows' ends is on its way while the values are loaded. */
#ifdef GPU_MODE_RUNS
    const uint32_t own = gpu_own_marks(marks, input->count, &tile);
#else
    const gpu_vector own = gpu_fetch_ends(&tile);
#endif
    if (!gpu_copy_tile(levels, input, tile.edge - levels.lead, levels.lead + tile.edges))
        gpu_load_tile(levels, input, tile.edge - levels.lead, levels.lead + tile.edges);
#ifdef GPU_MODE_RUNS
    gpu_note_marks(storage->starts, &shared->block, &tile, own);
#else
    gpu_note_ends(storage->starts, &tile, own);
#endif
    gpu_make_levels(storage, levels, &tile);

    gpu_leave_piece(output->pieces, levels, storage->starts);
    GPU_FOR_OWN_ROWS (row, tile) {
        const gpu_value total = gpu_part_total(levels, storage->starts, &tile, row + 1);
        if (row == 0 && is_long)
            output->rests[GPU_BLOCK] = total;
        else
            gpu_store_segment(output, input->options, tile.row + row, total,
                              !gpu_part_length(storage->starts, row + 1));
    }
    return tile.bad;
}

GPU_KERNEL
{
    GPU_SHARED gpu_segments_storage storage;
    GPU_SHARED gpu_hubs hubs;

    gpu_input input = GPU_INPUT();
    input.raw = false; /* as it is anyway; this tells the compiler */
    const gpu_fold_options options = input.options;
    const gpu_output output = {GPU_VIEW(GPU_DESTINATION), GPU_TOTALS(GPU_PIECES),
                               GPU_TOTALS(GPU_RESTS), gpu_given_value(&input, arguments.value)};
    const uint32_t tiles = (uint32_t)options.tiles;

    if (options.phase == GPU_SEGMENTS_CUT && GPU_OWN_TILE <= tiles) {
#ifdef GPU_MODE_RUNS
        const gpu_marked marked =
            gpu_make_marked(GPU_ADDRESS(GPU_MARK_BITS), GPU_ADDRESS(GPU_MARK_ENDS),
                            (uint32_t)options.mark_tile_bits, input.count);
        const gpu_cut cut = gpu_find_run_cut(&marked, GPU_OWN_TILE);
        if (GPU_OWN_TILE == tiles)
            *(GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_RUN_COUNT) = cut.row;
#else
        const uint64_t offsets = GPU_TABLE_COUNT();
        gpu_cut cut = {0, 0, 0, 0};
        if (offsets)
            cut = gpu_find_cut(GPU_VIEW(GPU_TABLE), (uint32_t)options.offset_type, offsets - 1,
                               GPU_OWN_TILE, gpu_popcount(GPU_TILE - 1), GPU_OWN_TILE == tiles);
#endif
        if (GPU_OWN_TILE == 0)
            *GPU_BAD_OFFSETS_WORD = 0;
        GPU_CUT(GPU_OWN_TILE) = cut;
    }

    /* PoCL miscompiles barriers in a branch, so OpenCL passes those of both phases, one of them
     * with nothing to do. */
    const bool reducing = options.phase == GPU_SEGMENTS_TILE;
    if (reducing || !GPU_LOOK_BACK) {
        gpu_share_cuts(&storage.parts, &GPU_CUT(GPU_BLOCK), reducing);
        if (gpu_reduce_tile(&storage, &output, &input, GPU_VIEW(GPU_TABLE), arguments.table_count,
                            GPU_ADDRESS(GPU_MARK_BITS))) {
            GPU_ATOMIC_OR(GPU_BAD_OFFSETS_WORD, 1u);
            GPU_RAISE_FAULT();
        }
    }
    const uint32_t joined = options.phase == GPU_SEGMENTS_JOIN ? tiles : 0;
    if (joined || !GPU_LOOK_BACK) {
        const gpu_levels levels = gpu_device_levels(output.pieces);
        gpu_cut cut = {0, 0, 0, 0};
        if (GPU_OWN_TILE < joined && !*GPU_BAD_OFFSETS_WORD)
            cut = GPU_CUT(GPU_OWN_TILE);
        gpu_make_hub_levels(&hubs, levels, joined, cut);
        if (cut.tiles)
            gpu_store_segment(&output, options, cut.row,
                              gpu_long_total(levels, output.rests, joined, cut), false);
    }
}
