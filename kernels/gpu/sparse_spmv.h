/* A tile of an SpMV (cuts.h). The block puts the products in its memory, with neighbouring threads
 * on neighbouring edges. A thread then reduces a piece of GPU_RADIX of them, and at last a row,
 * from a few values of each level (digits.h). GPU_ITEMS is half of GPU_RADIX. */
#include "chunks.h"
#include "cuts.h"
#include "semiring.h"

#define GPU_ROOM (2 * GPU_TILE)

/* A gap after each round of the banks keeps apart the threads that read neighbouring pieces. */
#define GPU_LEVEL_SLOT(index) ((index) + (index) / (128 / GPU_VALUE_SIZE))
typedef GPU_LOCAL gpu_value *gpu_levels;

#include "digits.h"

#define GPU_RUN_LENGTH (16 / GPU_DESTINATION_SIZE)
/* One run more than the average tile needs, so that most have all their loads in flight at once. */
#define GPU_RUNS (GPU_ITEMS / GPU_RUN_LENGTH + 1)

GPU_RUN(gpu_index_run, uint32_t, GPU_RUN_LENGTH);
GPU_RUN(gpu_number_run, gpu_destination, GPU_RUN_LENGTH);

/* The tile's part 0 is the whole piece of its first row, or is empty. Its other parts are the rows
 * that end in it, the first of them without its whole pieces. */
typedef struct gpu_spmv_storage {
    gpu_value levels[GPU_LEVEL_SLOT(GPU_ROOM + GPU_ROOM / (GPU_RADIX - 1) + 4) + 1];
    uint16_t starts[GPU_TILE + 2]; /* of each part, and the end of the last */
} gpu_spmv_storage;

typedef struct gpu_matrix {
    gpu_spmv_options options;
    gpu_view indices, values, x;
} gpu_matrix;

/* Multiplies the runs from the edge `from` on, of the tile that has `length` edges from `first`.
 * Returns whether an index is out of range. */
GPU_FUNCTION bool gpu_multiply(gpu_levels products, const gpu_matrix *matrix, uint32_t from,
                               uint32_t first, uint32_t length)
{
    const gpu_spmv_options options = matrix->options;
    gpu_index_run indices[GPU_RUNS];
    gpu_number_run values[GPU_RUNS], x[GPU_RUNS];
    GPU_UNROLL
    for (uint32_t run = 0; run < GPU_RUNS; run++) {
        const uint32_t edge = GPU_RUN_START(from, run, GPU_RUN_LENGTH);
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_RUN_LENGTH; i++) {
            indices[run].at[i] = 0;
            values[run].at[i] = 1;
        }
        if (edge < first + length)
            indices[run] = gpu_index_run_load(matrix->indices, edge, options.edges);
        if (edge < first + length && options.has_values)
            values[run] = gpu_number_run_load(matrix->values, edge, options.edges);
    }

    bool faulty = false;
    GPU_UNROLL
    for (uint32_t item = 0; item < GPU_RUNS * GPU_RUN_LENGTH; item++) {
        const uint32_t run = item / GPU_RUN_LENGTH, i = item % GPU_RUN_LENGTH;
        const uint32_t place = GPU_RUN_START(from, run, GPU_RUN_LENGTH) + i - first;
        const uint32_t index = indices[run].at[i];
        const bool inside = index < (uint32_t)options.columns;
        faulty |= place < length && !inside;
        x[run].at[i] =
            place < length && inside ? GPU_ELEMENT(gpu_destination, matrix->x, index) : 0;
    }
    GPU_UNROLL
    for (uint32_t item = 0; item < GPU_RUNS * GPU_RUN_LENGTH; item++) {
        const uint32_t run = item / GPU_RUN_LENGTH, i = item % GPU_RUN_LENGTH;
        const uint32_t place = GPU_RUN_START(from, run, GPU_RUN_LENGTH) + i - first;
        if (place < length)
            products[GPU_LEVEL_SLOT(place)] = gpu_times(options, values[run].at[i], x[run].at[i]);
    }
    return faulty;
}

/* A part that ends before it starts, which is a fault, is empty. */
GPU_FUNCTION uint32_t gpu_part_length(GPU_LOCAL const uint16_t *starts, uint32_t part)
{
    return starts[part + 1] > starts[part] ? starts[part + 1] - starts[part] : 0;
}

/* Makes the piece that holds the thread's position, if a whole one does. If not, its place still
 * gets a value, which only bad offsets can bring to be read. */
GPU_FUNCTION void gpu_make_level(GPU_LOCAL gpu_spmv_storage *storage, uint32_t level,
                                 uint32_t parts)
{
    const uint32_t bits = GPU_RADIX_BITS * level, position = GPU_THREAD << bits;
    if (position >= GPU_ROOM)
        return;
    uint32_t part = 0;
    GPU_NO_UNROLL
    for (; parts > 1; parts -= parts / 2)
        part += storage->starts[part + parts / 2] <= position ? parts / 2 : 0;
    const uint32_t start = storage->starts[part], piece = (position - start) >> bits;
    if (piece < gpu_part_length(storage->starts, part) >> bits)
        gpu_make_piece(storage->levels, GPU_ROOM, level, start, piece);
    else
        storage->levels[GPU_LEVEL_SLOT(gpu_first_piece(level, position, GPU_ROOM))] =
            gpu_identity();
}

GPU_KERNEL
{
    GPU_SHARED gpu_spmv_storage storage;

    const gpu_matrix matrix = {arguments.options.spmv, GPU_VIEW(GPU_SECOND), GPU_VIEW(GPU_THIRD),
                               GPU_VIEW(GPU_SOURCE)};
    const gpu_cut cut = GPU_CUT(GPU_BLOCK), next = GPU_CUT(GPU_BLOCK + 1);
    bool bad = cut.edge > next.edge || next.edge > matrix.options.edges ||
               next.edge - cut.edge >= GPU_ROOM || next.row - cut.row > GPU_TILE;
    const uint32_t first = bad ? 0 : cut.edge, length = bad ? 0 : next.edge - cut.edge;
    const uint32_t rows = bad ? 0 : next.row - cut.row;

    /* The first of a thread's offsets is on its way while the products are made. */
    const uint32_t end = GPU_THREAD < rows ? GPU_OFFSET(cut.row + 1 + GPU_THREAD) - first : length;
    bool faulty = false;
    GPU_NO_UNROLL
    for (uint32_t from = first - first % GPU_RUN_LENGTH; from < first + length;
         from += GPU_RUNS * GPU_RUN_LENGTH * GPU_THREADS)
        faulty |= gpu_multiply(storage.levels, &matrix, from, first, length);
    if (GPU_THREAD == 0) {
        storage.starts[0] = 0;
        storage.starts[1] = GPU_MIN(end, length) >= GPU_TILE ? GPU_TILE : 0;
    }
    uint32_t ends[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint32_t row = i * GPU_THREADS + GPU_THREAD;
        ends[i] = i > 0 && row < rows ? GPU_OFFSET(cut.row + 1 + row) - first : end;
    }
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint32_t row = i * GPU_THREADS + GPU_THREAD;
        bad |= ends[i] > length;
        if (row < rows)
            storage.starts[row + 2] = (uint16_t)GPU_MIN(ends[i], length);
    }
    GPU_BARRIER();

    GPU_UNROLL
    for (uint32_t level = 1; 1u << GPU_RADIX_BITS * level <= GPU_TILE; level++) {
        gpu_make_level(&storage, level, rows + 1);
        GPU_BARRIER();
    }

    /* Part 0 goes last, which leaves the rows of a warp aligned with the tile's first. */
    GPU_NO_UNROLL
    for (uint32_t row = GPU_THREAD; row <= rows; row += GPU_THREADS) {
        const uint32_t part = row < rows ? row + 1 : 0, start = storage.starts[part];
        const uint32_t count = GPU_MIN(gpu_part_length(storage.starts, part), GPU_TILE);
        bad |= storage.starts[part + 1] < start;
        const gpu_value total =
            gpu_row_total(storage.levels, GPU_ROOM, start, count, gpu_identity());
        if (part == 0)
            ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_PIECES))[GPU_BLOCK] = total;
        else if (part == 1 && cut.pieces)
            ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_RESTS))[GPU_BLOCK] = total;
        else
            gpu_store_row(matrix.options, GPU_VIEW(GPU_DESTINATION), cut.row + row, total,
                          count == 0);
    }
    if (bad)
        GPU_ATOMIC_OR(GPU_BAD_OFFSETS_WORD, 1u);
    if (bad || faulty)
        GPU_RAISE_FAULT();
}
