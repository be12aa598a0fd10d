/* A tile of an SpMV (cuts.h, parts.h). Its values are products, which the block makes with
 * neighbouring threads on neighbouring edges. */
#include "chunks.h"
#include "semiring.h"

#define GPU_RUN_LENGTH (16 / GPU_DESTINATION_SIZE)
#include "parts.h"

/* One run more than the average tile needs, so that most have all their loads in flight at once. */
#define GPU_RUNS (GPU_ITEMS / GPU_RUN_LENGTH + 1)

GPU_RUN(gpu_index_run, uint32_t, GPU_RUN_LENGTH);
GPU_RUN(gpu_number_run, gpu_destination, GPU_RUN_LENGTH);

typedef struct gpu_matrix {
    gpu_spmv_options options;
    gpu_view indices, values, x;
    gpu_parts parts;
} gpu_matrix;

/* Gathers a run's factors, and returns whether the tile has an index that is out of range. */
GPU_FUNCTION bool gpu_gather_run(gpu_number_run *x, const gpu_matrix *tile, gpu_index_run indices,
                                 uint32_t edge)
{
    const uint32_t columns = (uint32_t)tile->options.columns;
    bool suspect = false, faulty = false;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++) {
        suspect |= indices.at[i] >= columns;
        x->at[i] =
            indices.at[i] < columns ? GPU_ELEMENT(gpu_destination, tile->x, indices.at[i]) : 0;
    }
    if (suspect) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++)
            faulty |= indices.at[i] >= columns && edge + i - tile->parts.edge < tile->parts.edges;
    }
    return faulty;
}

/* Multiplies the block's runs from `first` on, which counts from the tile's first run. */
GPU_FUNCTION bool gpu_multiply(gpu_levels levels, const gpu_matrix *tile, uint32_t first)
{
    const gpu_spmv_options options = tile->options;
    const uint32_t origin = tile->parts.edge - levels.lead, end = levels.lead + tile->parts.edges;
    gpu_index_run indices[GPU_RUNS];
    gpu_number_run values[GPU_RUNS], x[GPU_RUNS];
    bool faulty = false;
    GPU_UNROLL
    for (uint32_t run = 0; run < GPU_RUNS; run++) {
        const uint32_t place = GPU_RUN_START(first, run, GPU_RUN_LENGTH);
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++)
            values[run].at[i] = 1;
        if (place < end)
            indices[run] = gpu_index_run_load(tile->indices, origin + place, options.edges);
        if (place < end && options.has_values)
            values[run] = gpu_number_run_load(tile->values, origin + place, options.edges);
    }
    GPU_UNROLL
    for (uint32_t run = 0; run < GPU_RUNS; run++) {
        const uint32_t place = GPU_RUN_START(first, run, GPU_RUN_LENGTH);
        if (place < end)
            faulty |= gpu_gather_run(&x[run], tile, indices[run], origin + place);
    }
    GPU_UNROLL
    for (uint32_t run = 0; run < GPU_RUNS; run++) {
        const uint32_t place = GPU_RUN_START(first, run, GPU_RUN_LENGTH);
        if (place < end) {
            GPU_UNROLL
            for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++)
                (levels.slots + GPU_PADDED(place))[i] =
                    gpu_times(options, values[run].at[i], x[run].at[i]);
        }
    }
    return faulty;
}

GPU_CROWDED_KERNEL(GPU_DESTINATION_SIZE == 4 ? 1024 : 768)
{
    GPU_SHARED gpu_parts_storage storage;

    const gpu_spmv_options options = arguments.options.spmv;
    gpu_share_cuts(&storage, &GPU_CUT(GPU_BLOCK), true);
    const bool is_long = storage.ends.cuts[0].pieces != 0;
    gpu_parts tile = gpu_parts_of(&storage, GPU_VIEW(GPU_TABLE), 0, options.edges);
    const gpu_matrix matrix = {options, GPU_VIEW(GPU_SECOND), GPU_VIEW(GPU_THIRD),
                               GPU_VIEW(GPU_SOURCE), tile};
    const gpu_levels levels = gpu_block_levels(storage.slots, tile.edge % GPU_SECTOR);

    const gpu_vector ends = gpu_fetch_ends(&tile);
    bool faulty = false;
    GPU_NO_UNROLL
    for (uint32_t first = 0; first < levels.lead + tile.edges;
         first += GPU_RUNS * GPU_RUN_LENGTH * GPU_THREADS)
        faulty |= gpu_multiply(levels, &matrix, first);
    gpu_note_ends(storage.starts, &tile, ends);
    gpu_make_levels(levels, storage.starts, &tile);

    GPU_FOR_OWN_ROWS (row, tile) {
        const uint32_t part = row < tile.rows ? row + 1 : 0;
        const gpu_value total = gpu_part_total(levels, storage.starts, &tile, part);
        if (part == 0)
            GPU_TOTALS(GPU_PIECES)[GPU_BLOCK] = total;
        else if (part == 1 && is_long)
            GPU_TOTALS(GPU_RESTS)[GPU_BLOCK] = total;
        else
            gpu_store_row(options, GPU_VIEW(GPU_DESTINATION), tile.row + row, total,
                          !gpu_part_length(storage.starts, part));
    }
    if (tile.bad)
        GPU_ATOMIC_OR(GPU_BAD_OFFSETS_WORD, 1u);
    if (tile.bad || faulty)
        GPU_RAISE_FAULT();
}
