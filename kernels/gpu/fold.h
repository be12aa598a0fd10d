/* Reduce and scan with any operator, type and map, a tile to a block and a run to a thread, in the
 * order of reduce.h and scan.h. In GPU_MODE_SEGMENTED, GPU_SPARE has a bit for each element, which
 * is set where a segment starts. */
#include "values.h"

#include "block.h"

#include "across.h"
#include "marked.h"

/* The elements of a run that start a segment, from bit 0 up. */
GPU_FUNCTION uint32_t gpu_take_heads(gpu_address marks, uint64_t first, uint64_t count)
{
#ifdef GPU_MODE_SEGMENTED
    return gpu_run_marks(marks, first, count) | (first == 0);
#else
    return first == 0;
#endif
}

GPU_KERNEL
{
    GPU_SHARED gpu_block_storage block;
    GPU_SHARED gpu_across_storage across;

    const gpu_input input = GPU_INPUT();
    const gpu_fold_options options = input.options;
    const uint32_t tile = GPU_LOOK_BACK && !options.reducing
                              ? gpu_take_tile(&across, GPU_ADDRESS(GPU_STATE))
                              : GPU_BLOCK;
    /* Only look-back needs an empty tile to stop, so OpenCL needs no GPU_LEAVE_TOGETHER. */
    if (GPU_LOOK_BACK && (uint64_t)tile * GPU_TILE >= input.count && tile > 0)
        return;
    uint64_t first = gpu_run_start(tile);
    uint32_t length = gpu_own_length(tile, input.count);

    gpu_value values[GPU_ITEMS];
    gpu_load_values(values, &input, first, length);
    const gpu_value given = gpu_given_value(&input, arguments.value);
    const uint32_t heads =
        input.raw ? 0 : gpu_take_heads(GPU_ADDRESS(GPU_SPARE), first, input.count);
#ifdef GPU_MODE_SEGMENTED
    const bool seeded = false;
    GPU_FOR_RUN (i) {
        if (heads >> i & 1 && options.seeded)
            values[i] = gpu_combine(given, values[i]);
        GPU_TAGS(values[i]) |= heads >> i & 1 ? GPU_TAG_HEAD : 0;
    }
#else
    const bool seeded = options.seeded != 0;
#endif
    const gpu_sweep sweep = gpu_block_sweep_up(&block, gpu_thread_sweep_up(values, GPU_ITEMS));

    if (options.reducing) {
        values[0] = sweep.total;
        if (!options.raw_destination && (seeded || input.count == 0))
            values[0] = gpu_combine(given, values[0]);
        first = tile;
        length = GPU_THREAD == 0;
    } else {
        const gpu_bounds ends = gpu_across(&across, GPU_ADDRESS(GPU_STATE), tile, sweep.total,
                                           seeded ? given : gpu_identity());
        const gpu_bounds thread = gpu_block_sweep_down(&block, sweep, ends);
        gpu_thread_sweep_down(values, thread);
        if (options.exclusive) {
            GPU_UNROLL
            for (uint32_t i = GPU_ITEMS - 1; i > 0; i--)
                values[i] = heads >> i & 1 ? given : values[i - 1];
            values[0] = heads & 1 ? given : thread.before;
        }
    }

    if (!options.raw_destination) {
        gpu_store_results(values, options, GPU_VIEW(GPU_DESTINATION), first, length);
        return;
    }
    GPU_FOR_RUN (i)
        if (i < length)
            ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_DESTINATION))[first + i] = values[i];
}
