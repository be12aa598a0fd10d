/* The end of a round of PageRank, a tile to a block. A change is not negative, so its bits have its
 * order, and are the gpu_values. */
#include "block.h"
#include "floats.h"
#include "runs.h"

GPU_RUN_OF(gpu_number_run, gpu_destination, gpu_destination)

#define GPU_NUMBERS(operand) gpu_make_view(GPU_ADDRESS(operand), 1)

GPU_KERNEL
{
    GPU_SHARED gpu_block_storage block;

    const gpu_step_options options = arguments.options.step;
    const gpu_destination damping = gpu_from_word(arguments.value[0]),
                          even = gpu_from_word(options.step);
    const gpu_destination jump =
        (1 - damping) + damping * *(GPU_GLOBAL gpu_destination *)GPU_ADDRESS(GPU_TABLE);
    const gpu_destination least = (1 - damping) * even;
    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, arguments.count);

    gpu_destination ranks[GPU_ITEMS] = {0}, before[GPU_ITEMS] = {0}, shares[GPU_ITEMS] = {0};
    gpu_destination parts[GPU_ITEMS];
    GPU_FOR_RUN (i)
        parts[i] = even;
    if (options.has_third)
        gpu_number_run_load(parts, GPU_NUMBERS(GPU_THIRD), first, length);
    gpu_number_run_load(ranks, GPU_NUMBERS(GPU_SOURCE), first, length);
    gpu_number_run_load(before, GPU_NUMBERS(GPU_DESTINATION), first, length);
    gpu_number_run_load(shares, GPU_NUMBERS(GPU_SECOND), first, length); /* their divisors */

    gpu_value most = 0;
    GPU_FOR_RUN (i) {
        ranks[i] = damping * ranks[i] + jump * parts[i];
        shares[i] = ranks[i] / shares[i];
        const gpu_destination moved = gpu_from_word(gpu_bits_of(ranks[i] - before[i]) & ~GPU_SIGN);
        if (i < length)
            most = gpu_combine(most, gpu_f32_bits((float)(moved / GPU_MAX(ranks[i], least))));
    }
    gpu_number_run_store(ranks, GPU_NUMBERS(GPU_DESTINATION), first, length);
    gpu_number_run_store(shares, GPU_NUMBERS(GPU_SECOND_DESTINATION), first, length);
    most = gpu_block_sweep_up(&block, most).total;
    if (GPU_THREAD == 0)
        GPU_ATOMIC_MAX((GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_COUNT), most);
}
