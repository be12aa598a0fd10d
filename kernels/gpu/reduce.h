/* Reduce: each block combines an aligned run of tiles into one element of the destination. Since
 * tiles and runs are powers of two, pairwise sums of them are the pairwise sum of the whole. */
#include "widen.h"

#include "block.h"

#define GPU_SOURCE_CHUNK GPU_PER_VECTOR(GPU_SOURCE_SIZE)
#define GPU_ROUNDS (GPU_ITEMS / GPU_SOURCE_CHUNK)

GPU_CHUNK(gpu_source_chunk, gpu_source, GPU_SOURCE_CHUNK);

typedef struct gpu_reduce_storage {
    gpu_value chunks[GPU_ORDERED ? GPU_ROUNDS * GPU_THREADS : 1]; /* the total of each */
    gpu_value runs[GPU_ORDERED ? 48 : 1]; /* 2^k tiles' total, which waits for the next 2^k */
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

/* Where order matters, a chunk's total waits for its neighbours. Else it joins the thread's. */
GPU_FUNCTION void gpu_deposit(GPU_LOCAL gpu_reduce_storage *storage, gpu_value *total,
                              uint32_t round, gpu_value chunk)
{
    if (GPU_ORDERED)
        storage->chunks[round * GPU_THREADS + GPU_THREAD] = chunk;
    else
        *total = gpu_combine(*total, chunk);
}

GPU_FUNCTION void gpu_deposit_tile(GPU_LOCAL gpu_reduce_storage *storage, gpu_value *total,
                                   gpu_view source, uint32_t type, uint64_t first, uint64_t count)
{
    if (count - first >= GPU_TILE && GPU_SIZE_OF(type) == GPU_SOURCE_SIZE &&
        GPU_CHUNKED(gpu_source_chunk, source)) {
        gpu_source_chunk loaded[GPU_ROUNDS];
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ROUNDS; round++)
            loaded[round] = (&GPU_CHUNK_AT(gpu_source_chunk, gpu_source, source, first) +
                             GPU_THREAD)[round * GPU_THREADS];
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ROUNDS; round++)
            gpu_deposit(storage, total, round, gpu_reduce_chunk(loaded[round]));
        return;
    }
    GPU_NO_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++) {
        const uint64_t start = first + (round * GPU_THREADS + GPU_THREAD) * GPU_SOURCE_CHUNK;
        gpu_value values[GPU_SOURCE_CHUNK];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_SOURCE_CHUNK; i++)
            values[i] =
                start + i < count ? gpu_load_value(source, start + i, type) : gpu_identity();
        gpu_deposit(storage, total, round, gpu_thread_sweep_up(values, GPU_SOURCE_CHUNK));
    }
}

#if GPU_ORDERED
/* Combines the deposits of the run's tile number `tile`, and then, like a carry in counting, every
 * aligned block of tiles that this one completes. */
GPU_FUNCTION void gpu_settle_tile(GPU_LOCAL gpu_reduce_storage *storage,
                                  GPU_LOCAL gpu_block_storage *block, uint64_t tile)
{
    gpu_value values[GPU_ROUNDS];
    GPU_BARRIER();
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ROUNDS; i++)
        values[i] = storage->chunks[GPU_THREAD * GPU_ROUNDS + i];
    gpu_value total = gpu_block_sweep_up(block, gpu_thread_sweep_up(values, GPU_ROUNDS)).total;
    if (GPU_THREAD == 0) {
        uint32_t level = 0;
        for (; tile >> level & 1; level++)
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
    const uint64_t tiles = GPU_MIN(options.run, (count - first + GPU_TILE - 1) / GPU_TILE);

    gpu_value total = gpu_identity();
    GPU_NO_UNROLL
    for (uint64_t tile = 0; tile < tiles; tile++) {
        gpu_deposit_tile(&storage, &total, GPU_VIEW(GPU_SOURCE), (uint32_t)options.source_type,
                         first + tile * GPU_TILE, count);
#if GPU_ORDERED
        gpu_settle_tile(&storage, &block, tile);
#endif
    }
#if !GPU_ORDERED
    total = gpu_block_sweep_up(&block, total).total;
#endif
    if (GPU_THREAD == 0) {
        for (uint32_t level = 0; GPU_ORDERED && tiles >> level; level++)
            if (tiles >> level & 1)
                total = gpu_combine(storage.runs[level], total);
        if (options.seeded || count == 0)
            total = gpu_combine(gpu_unpack_value(arguments.value), total);
        GPU_ELEMENT(gpu_value, GPU_VIEW(GPU_DESTINATION), GPU_BLOCK) = gpu_canonical(total);
    }
}
