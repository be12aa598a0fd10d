/* The second launch of a counted pass (sort_segments.h): a block replaces each count in the row of
 * one digit with the sum of those before it. */
#include "block.h"
#include "sort_segments.h"

GPU_KERNEL
{
    GPU_SHARED gpu_block_storage storage;

    if (GPU_FOUND() != GPU_SOME_LONG)
        return;
    const gpu_sort_options options = arguments.options.sort;
    const gpu_view counts = GPU_VIEW(GPU_STATE);
    const uint32_t size = (uint32_t)options.count_size;

    gpu_bounds sums = {0, 0};
    GPU_NO_UNROLL
    for (uint64_t first = 0; first <= options.slots; first += GPU_THREADS) {
        const uint64_t slot = first + GPU_THREAD, index = gpu_slot_index(options, GPU_BLOCK, slot);
        const gpu_sweep sweep = gpu_block_sweep_up(
            &storage, slot < options.slots ? gpu_load_bits(counts, index, size) : 0);
        sums.before = sums.after;
        sums.after += sweep.total;
        const uint64_t before = gpu_block_sweep_down(&storage, sweep, sums).before;
        if (slot <= options.slots)
            gpu_store_bits(counts, index, size, before);
        GPU_BARRIER();
    }
}
