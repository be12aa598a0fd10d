/* Reduce: each block combines an aligned run of tiles into one element of the destination. Since
 * tiles and runs are powers of two, pairwise sums of them are the pairwise sum of the whole. */
#include "widen.h"

#include "block.h"

#define GPU_SOURCE_CHUNK GPU_PER_VECTOR(GPU_SOURCE_SIZE)
#define GPU_ROUNDS (GPU_ITEMS / GPU_SOURCE_CHUNK)

GPU_CHUNK(gpu_source_chunk, gpu_source, GPU_SOURCE_CHUNK);

/* Where order matters, the chunks' totals wait in block memory for their neighbours. A batch of
 * tiles fills as much of it as one tile would, and is then settled at once. */
#define GPU_BATCH GPU_PER_VECTOR(GPU_VALUE_SIZE)
GPU_CHUNK(gpu_totals, gpu_value, GPU_BATCH);

typedef struct gpu_reduce_storage {
    gpu_totals vectors[GPU_ORDERED ? GPU_VECTOR_SLOT(GPU_ROUNDS * GPU_THREADS) : 1];
    gpu_value runs[GPU_ORDERED ? 32 : 1]; /* 2^k batches' total, which waits for the next 2^k */
} gpu_reduce_storage;

GPU_FUNCTION gpu_value gpu_reduce_chunk(gpu_source_chunk chunk)
{
#if defined GPU_OP_SUM && GPU_SOURCE_SIZE == 1
    int32_t sum = 0; /* cannot overflow, and is half the work of 64 bits */
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_SOURCE_CHUNK; i++)
        sum += chunk.at[i];
    return (gpu_value)sum;
#else
    gpu_value values[GPU_SOURCE_CHUNK];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_SOURCE_CHUNK; i++)
        values[i] = (gpu_value)chunk.at[i];
    return gpu_thread_sweep_up(values, GPU_SOURCE_CHUNK);
#endif
}

/* `round` counts from the start of the batch. With no order, the chunk joins the thread's total. */
GPU_FUNCTION void gpu_deposit(GPU_LOCAL gpu_reduce_storage *storage, gpu_value *total,
                              uint32_t round, gpu_value chunk)
{
    if (GPU_ORDERED)
        (storage->vectors + GPU_VECTOR_SLOT(GPU_THREAD / GPU_BATCH) +
         round * GPU_VECTOR_SLOT(GPU_THREADS / GPU_BATCH))
            ->at[GPU_THREAD % GPU_BATCH] = chunk;
    else
        *total = gpu_combine(*total, chunk);
}

/* For `tiles` whole tiles of a view that can be read in chunks. */
GPU_FUNCTION void gpu_deposit_chunks(GPU_LOCAL gpu_reduce_storage *storage, gpu_value *total,
                                     gpu_view source, uint64_t first, uint32_t tiles)
{
    GPU_GLOBAL const gpu_source_chunk *own =
        &GPU_CHUNK_AT(gpu_source_chunk, gpu_source, source, first) + GPU_THREAD;
    GPU_NO_UNROLL
    for (uint32_t tile = 0; tile < tiles; tile++, own += GPU_ROUNDS * GPU_THREADS) {
        gpu_source_chunk loaded[GPU_ROUNDS];
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ROUNDS; round++)
            loaded[round] = own[round * GPU_THREADS];
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ROUNDS; round++)
            gpu_deposit(storage, total, tile * GPU_ROUNDS + round, gpu_reduce_chunk(loaded[round]));
    }
}

/* For any other tiles. */
GPU_FUNCTION void gpu_deposit_elements(GPU_LOCAL gpu_reduce_storage *storage, gpu_value *total,
                                       gpu_view source, uint32_t type, uint64_t first,
                                       uint64_t count, uint32_t tiles)
{
    GPU_NO_UNROLL
    for (uint32_t round = 0; round < tiles * GPU_ROUNDS; round++) {
        /* With the clamp, a compiler cannot keep an address for each value from round to round. */
        const uint64_t start =
            GPU_MIN(first + ((uint64_t)round * GPU_THREADS + GPU_THREAD) * GPU_SOURCE_CHUNK, count);
        const uint32_t length = (uint32_t)GPU_MIN(count - start, (uint64_t)GPU_SOURCE_CHUNK);
        gpu_value values[GPU_SOURCE_CHUNK];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_SOURCE_CHUNK; i++)
            values[i] = i < length ? gpu_load_value(source, start + i, type) : gpu_identity();
        gpu_deposit(storage, total, round, gpu_thread_sweep_up(values, GPU_SOURCE_CHUNK));
    }
}

#if GPU_ORDERED
/* Combines the deposits of the run's batch number `batch`, which has `tiles`, and then, like a
 * carry in counting, every aligned block of batches that this one completes. */
GPU_FUNCTION void gpu_settle(GPU_LOCAL gpu_reduce_storage *storage,
                             GPU_LOCAL gpu_block_storage *block, uint32_t batch, uint32_t tiles)
{
    gpu_value total = gpu_identity();
    GPU_BARRIER();
    if (GPU_THREAD < tiles * (GPU_THREADS / GPU_BATCH)) {
        gpu_value values[GPU_ROUNDS];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ROUNDS; i++) {
            gpu_totals vector =
                (storage->vectors + GPU_VECTOR_SLOT(GPU_THREAD * GPU_ROUNDS))[GPU_VECTOR_SLOT(i)];
            values[i] = gpu_thread_sweep_up(vector.at, GPU_BATCH);
        }
        total = gpu_thread_sweep_up(values, GPU_ROUNDS);
    }
    total = gpu_block_sweep_up(block, total).total;
    if (GPU_THREAD == 0) {
        uint32_t level = 0;
        GPU_NO_UNROLL
        for (; batch >> level & 1; level++)
            total = gpu_combine(storage->runs[level], total);
        storage->runs[level] = total;
    }
}
#endif

GPU_KERNEL
{
    GPU_SHARED gpu_reduce_storage storage;
    GPU_SHARED gpu_block_storage block;

    const gpu_combine_options options = arguments.options.combine;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint64_t first = GPU_BLOCK * options.run * GPU_TILE;
    if (first >= count && GPU_BLOCK > 0)
        return;
    const gpu_view source = GPU_VIEW(GPU_SOURCE);
    const uint32_t type = (uint32_t)options.source_type;
    const uint64_t length = GPU_MIN(options.run * GPU_TILE, count - first);
    const uint32_t tiles = (uint32_t)((length + GPU_TILE - 1) / GPU_TILE);
    const bool dense =
        GPU_SIZE_OF(type) == GPU_SOURCE_SIZE && GPU_CHUNKED(gpu_source_chunk, source);
    const uint32_t chunked = dense ? (uint32_t)(length / GPU_TILE) : 0;

    gpu_value total = gpu_identity();
    uint32_t batches = 0;
#if GPU_ORDERED
    /* Two loops, since one would hold the registers of both. */
    uint32_t done = 0, step = GPU_MIN(tiles, GPU_BATCH);
    GPU_NO_UNROLL
    for (; step && done + step <= chunked; done += step, step = GPU_MIN(tiles - done, GPU_BATCH)) {
        gpu_deposit_chunks(&storage, &total, source, first + (uint64_t)done * GPU_TILE, step);
        gpu_settle(&storage, &block, batches++, step);
    }
    GPU_NO_UNROLL
    for (; step; done += step, step = GPU_MIN(tiles - done, GPU_BATCH)) {
        gpu_deposit_elements(&storage, &total, source, type, first + (uint64_t)done * GPU_TILE,
                             count, step);
        gpu_settle(&storage, &block, batches++, step);
    }
#else
    gpu_deposit_chunks(&storage, &total, source, first, chunked);
    gpu_deposit_elements(&storage, &total, source, type, first + (uint64_t)chunked * GPU_TILE,
                         count, tiles - chunked);
    total = gpu_block_sweep_up(&block, total).total;
#endif
    if (GPU_THREAD == 0) {
        GPU_NO_UNROLL
        for (uint32_t level = 0; batches >> level; level++)
            if (batches >> level & 1)
                total = gpu_combine(storage.runs[level], total);
        if (options.seeded || count == 0)
            total = gpu_combine(gpu_unpack_value(arguments.value), total);
        GPU_ELEMENT(gpu_value, GPU_VIEW(GPU_DESTINATION), GPU_BLOCK) = gpu_canonical(total);
    }
}
