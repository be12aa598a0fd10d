/* A tile of an SpMV (cuts.h). The block puts the products in its memory, with neighbouring threads
 * on neighbouring edges. A thread then reduces a piece of GPU_RADIX of them, and at last a row,
 * from a few values of each level (digits.h). GPU_ITEMS is half of GPU_RADIX. */
#include "chunks.h"
#include "cuts.h"
#include "semiring.h"

/* Edges are loaded in runs, from the start of a 32-byte sector, and so from a little before the
 * tile to a little after it. */
#define GPU_SECTOR 8
#define GPU_RUN_LENGTH (16 / GPU_DESTINATION_SIZE)
#define GPU_ROOM (2 * GPU_TILE + GPU_RUN_LENGTH)
/* One run more than the average tile needs, so that most have all their loads in flight at once. */
#define GPU_RUNS (GPU_ITEMS / GPU_RUN_LENGTH + 1)

GPU_RUN(gpu_index_run, uint32_t, GPU_RUN_LENGTH);
GPU_RUN(gpu_number_run, gpu_destination, GPU_RUN_LENGTH);

typedef struct gpu_levels {
    GPU_LOCAL gpu_value *slots;
    uint32_t lead; /* the products that come before the tile */
} gpu_levels;

/* A gap after each round of the banks keeps apart the threads that read neighbouring pieces. */
#define GPU_PADDED(index) ((index) + (index) / (128 / GPU_VALUE_SIZE))
#define GPU_LEVELS_AT(levels, index) ((levels).slots[GPU_PADDED((levels).lead + (index))])

#include "digits.h"

/* The tile's part 0 is the whole piece of its first row, or is empty. Its other parts are the rows
 * that end in it, the first of them without its whole pieces. */
typedef struct gpu_spmv_storage {
    gpu_value slots[GPU_PADDED(GPU_ROOM + GPU_ROOM / (GPU_RADIX - 1) + 2 * GPU_SECTOR)];
    uint16_t starts[GPU_TILE + 2]; /* of each part, and the end of the last */
    gpu_cut cuts[2];               /* at the tile's two ends */
} gpu_spmv_storage;

typedef struct gpu_matrix {
    gpu_spmv_options options;
    gpu_view offsets, indices, values, x;
    uint32_t row, rows, edge, edges; /* the tile's first of each, and how many */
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
            faulty |= indices.at[i] >= columns && edge + i - tile->edge < tile->edges;
    }
    return faulty;
}

/* Multiplies the block's runs from `first` on, which counts from the tile's first run. */
GPU_FUNCTION bool gpu_multiply(gpu_levels levels, const gpu_matrix *tile, uint32_t first)
{
    const gpu_spmv_options options = tile->options;
    const uint32_t origin = tile->edge - levels.lead, end = levels.lead + tile->edges;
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

/* The calling thread's row in a round of reading offsets. The rows are turned round the tile, so
 * that each warp's offsets start a sector. */
GPU_FUNCTION uint32_t gpu_own_row(const gpu_matrix *tile, uint32_t round)
{
    return (round * GPU_THREADS + GPU_THREAD - (tile->row + 1) % GPU_SECTOR) % GPU_TILE;
}

/* Where that row ends among the tile's edges; for one past its rows, where they do. */
GPU_FUNCTION uint32_t gpu_row_end(const gpu_matrix *tile, uint32_t round)
{
    const uint32_t row = gpu_own_row(tile, round);
    return row < tile->rows ? GPU_ELEMENT(uint32_t, tile->offsets, tile->row + 1 + row) - tile->edge
                            : tile->edges;
}

/* Returns whether that end lies outside the tile. */
GPU_FUNCTION bool gpu_note_end(GPU_LOCAL uint16_t *starts, const gpu_matrix *tile, uint32_t round,
                               uint32_t end)
{
    starts[gpu_own_row(tile, round) + 2] = (uint16_t)GPU_MIN(end, tile->edges);
    return end > tile->edges;
}

/* For a tile that has more rows than one round takes. */
GPU_FUNCTION bool gpu_note_later_ends(GPU_LOCAL uint16_t *starts, const gpu_matrix *tile)
{
    uint32_t ends[GPU_ITEMS];
    bool bad = false;
    GPU_UNROLL
    for (uint32_t round = 1; round < GPU_ITEMS; round++)
        ends[round] = gpu_row_end(tile, round);
    GPU_UNROLL
    for (uint32_t round = 1; round < GPU_ITEMS; round++)
        bad |= gpu_note_end(starts, tile, round, ends[round]);
    return bad;
}

/* A part that ends before it starts, which is a fault, is empty. */
GPU_FUNCTION uint32_t gpu_part_length(GPU_LOCAL const uint16_t *starts, uint32_t part)
{
    return starts[part + 1] > starts[part] ? starts[part + 1] - starts[part] : 0;
}

/* Makes the piece that holds the thread's position, if a whole one does. If not, its place still
 * gets a value, which only bad offsets can bring to be read. */
GPU_FUNCTION void gpu_make_level(gpu_levels levels, GPU_LOCAL const uint16_t *starts,
                                 const gpu_matrix *tile, uint32_t level)
{
    const uint32_t bits = GPU_RADIX_BITS * level, position = GPU_THREAD << bits;
    if (position >= tile->edges)
        return;
    uint32_t part = 0;
    GPU_NO_UNROLL
    for (uint32_t parts = tile->rows + 1; parts > 1; parts -= parts / 2)
        part += starts[part + parts / 2] <= position ? parts / 2 : 0;
    const uint32_t start = starts[part], piece = (position - start) >> bits;
    if (piece < gpu_part_length(starts, part) >> bits)
        gpu_make_piece(levels, GPU_ROOM, level, start, piece);
    else
        GPU_LEVELS_AT(levels, gpu_first_piece(level, position, GPU_ROOM)) = gpu_identity();
}

GPU_CROWDED_KERNEL(GPU_DESTINATION_SIZE == 4 ? 1024 : 768)
{
    GPU_SHARED gpu_spmv_storage storage;

    const gpu_spmv_options options = arguments.options.spmv;
    if (GPU_THREAD < 2)
        storage.cuts[GPU_THREAD] = GPU_CUT(GPU_BLOCK + GPU_THREAD);
    GPU_BARRIER();
    const gpu_cut cut = storage.cuts[0], next = storage.cuts[1];
    bool bad = cut.edge > next.edge || next.edge > options.edges ||
               next.edge - cut.edge >= 2 * GPU_TILE || next.row - cut.row > GPU_TILE;
    const gpu_matrix tile = {options,
                             GPU_VIEW(GPU_TABLE),
                             GPU_VIEW(GPU_SECOND),
                             GPU_VIEW(GPU_THIRD),
                             GPU_VIEW(GPU_SOURCE),
                             cut.row,
                             bad ? 0 : next.row - cut.row,
                             bad ? 0 : cut.edge,
                             bad ? 0 : next.edge - cut.edge};
    const gpu_levels levels = {storage.slots, tile.edge % GPU_SECTOR};

    /* The first of a thread's offsets is on its way while the products are made. */
    const uint32_t end = gpu_row_end(&tile, 0);
    bool faulty = false;
    GPU_NO_UNROLL
    for (uint32_t first = 0; first < levels.lead + tile.edges;
         first += GPU_RUNS * GPU_RUN_LENGTH * GPU_THREADS)
        faulty |= gpu_multiply(levels, &tile, first);
    if (gpu_own_row(&tile, 0) == 0) {
        storage.starts[0] = 0;
        storage.starts[1] = GPU_MIN(end, tile.edges) >= GPU_TILE ? GPU_TILE : 0;
    }
    bad |= gpu_note_end(storage.starts, &tile, 0, end);
    if (tile.rows > GPU_THREADS - GPU_SECTOR)
        bad |= gpu_note_later_ends(storage.starts, &tile);
    GPU_BARRIER();

    GPU_UNROLL
    for (uint32_t level = 1; 1u << GPU_RADIX_BITS * level <= GPU_TILE; level++) {
        gpu_make_level(levels, storage.starts, &tile, level);
        GPU_BARRIER();
    }

    /* Each warp's results start a sector too. */
    const uint32_t skew = tile.row % GPU_SECTOR;
    GPU_NO_UNROLL
    for (uint32_t row = GPU_THREAD - skew + (GPU_THREAD < skew ? GPU_THREADS : 0); row <= tile.rows;
         row += GPU_THREADS) {
        const uint32_t part = row < tile.rows ? row + 1 : 0, start = storage.starts[part];
        const uint32_t length = GPU_MIN(gpu_part_length(storage.starts, part), GPU_TILE);
        const gpu_value total = gpu_row_total(levels, GPU_ROOM, start, length, gpu_identity());
        bad |= storage.starts[part + 1] < start;
        if (part == 0)
            ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_PIECES))[GPU_BLOCK] = total;
        else if (part == 1 && cut.pieces)
            ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_RESTS))[GPU_BLOCK] = total;
        else
            gpu_store_row(options, GPU_VIEW(GPU_DESTINATION), tile.row + row, total, length == 0);
    }
    if (bad)
        GPU_ATOMIC_OR(GPU_BAD_OFFSETS_WORD, 1u);
    if (bad || faulty)
        GPU_RAISE_FAULT();
}
