/* A tile of an SpMV (cuts.h, parts.h). Its values are products, which the block makes with
 * neighbouring threads on neighbouring edges. */
#include "semiring.h"

#define GPU_RUN_LENGTH (16 / GPU_DESTINATION_SIZE)
#include "parts.h"

/* One run more than the average tile needs, so that most have all their loads in flight at once. */
#define GPU_RUNS (GPU_ITEMS / GPU_RUN_LENGTH + 1)

GPU_CHUNK(gpu_index_run, uint32_t, GPU_RUN_LENGTH);
GPU_CHUNK(gpu_number_run, gpu_destination, GPU_RUN_LENGTH);

/* The edges that the block loads, which start a sector. The tile's own are from `lead` to `end`. */
typedef struct gpu_matrix {
    gpu_spmv_options options;
    gpu_view indices, values, x;
    uint32_t lead, end;
} gpu_matrix;

GPU_FUNCTION bool gpu_is_fault(const gpu_matrix *tile, uint32_t place, uint32_t index)
{
    return index >= (uint32_t)tile->options.columns && place >= tile->lead && place < tile->end;
}

#define GPU_STEP (GPU_THREADS * GPU_RUN_LENGTH)

#define GPU_FOR_EDGES(run, i)                     \
    GPU_UNROLL                                    \
    for (uint32_t run = 0; run < GPU_RUNS; run++) \
        GPU_UNROLL                                \
    for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++)

/* Those that the tile has, from the place `first` on. */
#define GPU_FOR_RUNS(run, first, tile)            \
    GPU_UNROLL                                    \
    for (uint32_t run = 0; run < GPU_RUNS; run++) \
        if ((first) + run * GPU_STEP < (tile)->end)

/* Multiplies the thread's runs from the place `first` on. The views are dense and aligned. Returns
 * whether the tile has an index that is out of range. */
GPU_FUNCTION bool gpu_multiply_runs(GPU_LOCAL gpu_value *slots, const gpu_matrix *tile,
                                    uint32_t first)
{
    GPU_GLOBAL const gpu_index_run *own_indices =
        &GPU_CHUNK_AT(gpu_index_run, uint32_t, tile->indices, first);
    GPU_GLOBAL const gpu_number_run *own_values =
        &GPU_CHUNK_AT(gpu_number_run, gpu_destination, tile->values, first);
    gpu_index_run indices[GPU_RUNS];
    gpu_number_run values[GPU_RUNS], x[GPU_RUNS];
    uint32_t highest = 0;
    GPU_FOR_EDGES (run, i) {
        indices[run].at[i] = 0;
        values[run].at[i] = 1;
    }
    GPU_FOR_RUNS (run, first, tile) {
        indices[run] = own_indices[run * GPU_THREADS];
        if (tile->options.has_values)
            values[run] = own_values[run * GPU_THREADS];
    }
    GPU_FOR_EDGES (run, i)
        highest = GPU_MAX(highest, indices[run].at[i]);
    bool faulty = false;
    if (highest >= (uint32_t)tile->options.columns) {
        GPU_FOR_EDGES (run, i) {
            const uint32_t index = indices[run].at[i];
            faulty |= gpu_is_fault(tile, first + run * GPU_STEP + i, index);
            indices[run].at[i] = index < (uint32_t)tile->options.columns ? index : 0;
        }
    }
    GPU_FOR_RUNS (run, first, tile) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++)
            x[run].at[i] = ((GPU_GLOBAL const gpu_destination *)tile->x.start)[indices[run].at[i]];
    }
    GPU_LOCAL gpu_value *own_slots = slots + GPU_PADDED(first);
    GPU_FOR_RUNS (run, first, tile) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++)
            own_slots[GPU_PADDED(run * GPU_STEP) + i] =
                gpu_times(tile->options, values[run].at[i], x[run].at[i]);
    }
    return faulty;
}

/* The same for any views, with an edge in the place of each run. */
GPU_FUNCTION bool gpu_multiply_edges(GPU_LOCAL gpu_value *slots, const gpu_matrix *tile,
                                     uint32_t first)
{
    uint32_t indices[GPU_RUNS];
    gpu_destination values[GPU_RUNS];
    bool faulty = false;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_RUNS; i++) {
        const uint32_t place = first + i * GPU_THREADS;
        indices[i] = place < tile->end ? GPU_ELEMENT(uint32_t, tile->indices, place) : ~0u;
        values[i] = place < tile->end && tile->options.has_values
                        ? GPU_ELEMENT(gpu_destination, tile->values, place)
                        : 1;
    }
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_RUNS; i++) {
        const uint32_t place = first + i * GPU_THREADS;
        const gpu_destination x = indices[i] < (uint32_t)tile->options.columns
                                      ? GPU_ELEMENT(gpu_destination, tile->x, indices[i])
                                      : 0;
        faulty |= gpu_is_fault(tile, place, indices[i]);
        if (place < tile->end)
            slots[GPU_PADDED(place)] = gpu_times(tile->options, values[i], x);
    }
    return faulty;
}

/* `left` edges lie from the tile's first place on. */
GPU_FUNCTION bool gpu_multiply(GPU_LOCAL gpu_value *slots, const gpu_matrix *tile, uint32_t left)
{
    bool faulty = false;
    if (tile->options.columns && tile->x.stride == 1 && GPU_CHUNKED(gpu_index_run, tile->indices) &&
        (!tile->options.has_values || GPU_CHUNKED(gpu_number_run, tile->values)) &&
        left - tile->end >= GPU_RUN_LENGTH) {
        GPU_NO_UNROLL
        for (uint32_t first = GPU_THREAD * GPU_RUN_LENGTH; first < tile->end;
             first += GPU_RUNS * GPU_STEP)
            faulty |= gpu_multiply_runs(slots, tile, first);
    } else {
        GPU_NO_UNROLL
        for (uint32_t first = GPU_THREAD; first < tile->end; first += GPU_RUNS * GPU_THREADS)
            faulty |= gpu_multiply_edges(slots, tile, first);
    }
    return faulty;
}

#ifdef GPU_OP_SUM
#define GPU_CROWD 768
#else
#define GPU_CROWD 640
#endif

GPU_CROWDED_KERNEL(GPU_CROWD)
{
    GPU_SHARED gpu_parts_storage storage;

    const gpu_spmv_options options = arguments.options.spmv;
    gpu_share_cuts(&storage, &GPU_CUT(GPU_BLOCK), true);
    const bool is_long = storage.ends.cuts[0].pieces != 0;
    gpu_parts tile = gpu_parts_of(&storage, GPU_VIEW(GPU_TABLE), 0, (uint32_t)arguments.count + 1,
                                  options.edges);
    const gpu_levels levels = gpu_block_levels(storage.slots, tile.edge % GPU_SECTOR);
    const uint32_t origin = tile.edge - levels.lead;
    const gpu_matrix matrix = {options,
                               gpu_view_from(GPU_VIEW(GPU_SECOND), origin, 4),
                               gpu_view_from(GPU_VIEW(GPU_THIRD), origin, GPU_DESTINATION_SIZE),
                               GPU_VIEW(GPU_SOURCE),
                               levels.lead,
                               levels.lead + tile.edges};

    const gpu_vector ends = gpu_fetch_ends(&tile);
    const bool faulty = gpu_multiply(storage.slots, &matrix, (uint32_t)options.edges - origin);
    gpu_note_ends(storage.starts, &tile, ends);
    gpu_make_levels(&storage, levels, &tile);

    gpu_leave_piece(GPU_TOTALS(GPU_PIECES), levels, storage.starts);
    GPU_FOR_OWN_ROWS (row, tile) {
        const gpu_value total = gpu_part_total(levels, storage.starts, &tile, row + 1);
        if (row == 0 && is_long)
            GPU_TOTALS(GPU_RESTS)[GPU_BLOCK] = total;
        else
            gpu_store_row(options, GPU_VIEW(GPU_DESTINATION), tile.row + row, total,
                          !gpu_part_length(storage.starts, row + 1));
    }
    if (tile.bad)
        GPU_ATOMIC_OR(GPU_BAD_OFFSETS_WORD, 1u);
    if (tile.bad || faulty)
        GPU_RAISE_FAULT();
}
