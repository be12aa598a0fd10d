/* The end of a round of PageRank, a tile to a block. A change is not negative, so its bits have its
 * order, and are the gpu_values. */
#include "block.h"
#include "floats.h"

#define GPU_NUMBERS(operand) ((GPU_GLOBAL gpu_destination *)GPU_ADDRESS(operand))

GPU_KERNEL
{
    GPU_SHARED gpu_block_storage block;

    const gpu_step_options options = arguments.options.step;
    const gpu_destination damping = gpu_from_word(arguments.value[0]),
                          even = gpu_from_word(options.step);
    const gpu_destination jump = (1 - damping) + damping * GPU_NUMBERS(GPU_TABLE)[0];
    const gpu_destination least = (1 - damping) * even;
    const uint32_t vertices = (uint32_t)arguments.count, first = GPU_BLOCK * GPU_TILE + GPU_THREAD;

    gpu_destination ranks[GPU_ITEMS], before[GPU_ITEMS], divisors[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint32_t vertex = first + i * GPU_THREADS;
        const bool inside = vertex < vertices;
        const gpu_destination part =
            inside && options.has_third ? GPU_NUMBERS(GPU_THIRD)[vertex] : even;
        ranks[i] = damping * (inside ? GPU_NUMBERS(GPU_SOURCE)[vertex] : 0) + jump * part;
        before[i] = inside ? GPU_NUMBERS(GPU_DESTINATION)[vertex] : 0;
        divisors[i] = inside ? GPU_NUMBERS(GPU_SECOND)[vertex] : 0;
    }

    gpu_value most = 0;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint32_t vertex = first + i * GPU_THREADS;
        if (vertex < vertices) {
            const gpu_destination moved =
                gpu_from_word(gpu_bits_of(ranks[i] - before[i]) & ~GPU_SIGN);
            most = gpu_combine(most, gpu_f32_bits((float)(moved / GPU_MAX(ranks[i], least))));
            GPU_NUMBERS(GPU_DESTINATION)[vertex] = ranks[i];
            GPU_NUMBERS(GPU_SECOND_DESTINATION)[vertex] = ranks[i] / divisors[i];
        }
    }
    most = gpu_block_sweep_up(&block, most).total;
    if (GPU_THREAD == 0)
        GPU_ATOMIC_MAX((GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_COUNT), most);
}
