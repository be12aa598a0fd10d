/* The first launch of a one-sweep sort: reads the keys once, and counts the digits of all passes.
 */
#include "chunks.h"
#include "order.h"
#include "sort_state.h"

#define GPU_LENGTH GPU_MIN(GPU_ITEMS, GPU_PER_VECTOR(GPU_SOURCE_SIZE))
GPU_RUN(gpu_key_run, gpu_source, GPU_LENGTH);

/* Neighbouring lanes count in copies of their own, which spreads equal digits over the banks. */
#define GPU_COPIES (16 / GPU_SOURCE_SIZE)

GPU_KERNEL
{
    GPU_SHARED uint32_t counts[GPU_SOURCE_SIZE * GPU_DIGITS][GPU_COPIES];

    for (uint32_t i = GPU_THREAD; i < GPU_SOURCE_SIZE * GPU_DIGITS * GPU_COPIES; i += GPU_THREADS)
        counts[i / GPU_COPIES][i % GPU_COPIES] = 0;
    GPU_BARRIER();

    const uint64_t count = GPU_ELEMENT_COUNT();
    for (uint64_t first = (uint64_t)GPU_BLOCK * GPU_TILE; first < count;
         first += (uint64_t)GPU_BLOCKS * GPU_TILE) {
        const uint32_t length = (uint32_t)GPU_MIN(count - first, (uint64_t)GPU_TILE);
        gpu_key_run runs[GPU_ITEMS / GPU_LENGTH];
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ITEMS / GPU_LENGTH; round++)
            runs[round] = gpu_key_run_load(GPU_VIEW(GPU_SOURCE),
                                           GPU_RUN_START(first, round, GPU_LENGTH), count);
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ITEMS / GPU_LENGTH; round++) {
            gpu_image images[GPU_LENGTH];
            gpu_images_of(arguments.options.sort.order, runs[round].at, images, GPU_LENGTH);
            GPU_UNROLL
            for (uint32_t i = 0; i < GPU_LENGTH; i++) {
                if (GPU_RUN_START(i, round, GPU_LENGTH) >= length)
                    break;
                GPU_UNROLL
                for (uint32_t pass = 0; pass < GPU_SOURCE_SIZE; pass++)
                    atomicAdd(&counts[pass * GPU_DIGITS + gpu_digit(images[i], pass)]
                                     [GPU_THREAD % GPU_COPIES],
                              1);
            }
        }
    }
    GPU_BARRIER();

    gpu_sweep_state *state = (gpu_sweep_state *)GPU_ADDRESS(GPU_STATE);
    for (uint32_t i = GPU_THREAD; i < GPU_SOURCE_SIZE * GPU_DIGITS; i += GPU_THREADS) {
        uint32_t sum = 0;
        for (const uint32_t copy : counts[i])
            sum += copy;
        if (sum)
            atomicAdd((unsigned long long *)&state->counts[i / GPU_DIGITS][i % GPU_DIGITS], sum);
    }
}
