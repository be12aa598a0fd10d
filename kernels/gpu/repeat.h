/* A sequence from a table, of elements of any size. */
#include "runs.h"
#include "steps.h"

GPU_KERNEL
{
    gpu_sequence_options options = arguments.options.sequence;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), table = GPU_VIEW(GPU_TABLE);
    const uint32_t size = (uint32_t)options.size;
    const uint32_t word = gpu_word_of((uint64_t)destination.start | (uint64_t)table.start, size);
    const uint64_t count = GPU_ELEMENT_COUNT(), values = GPU_TABLE_COUNT();
    options.period = GPU_MIN(options.period, values);
    if (values == 0) {
        if (count > 0 && GPU_BLOCK == 0 && GPU_THREAD == 0)
            GPU_RAISE_FAULT();
        return;
    }

    if (word < size) {
        const uint32_t words = size / word;
        GPU_NO_UNROLL
        GPU_FOR_GRID (i, count * words) {
            const gpu_view from = gpu_words_of(table, gpu_steps_at(options, i / words).k, size);
            gpu_store_bits(gpu_words_of(destination, i / words, size), i % words, word,
                           gpu_load_bits(from, i % words, word));
        }
        return;
    }
    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, count);
    gpu_steps steps = gpu_steps_at(options, first);
    uint64_t bits[GPU_ITEMS];
    GPU_FOR_RUN (i) {
        bits[i] = i < length ? gpu_load_bits(table, steps.k, size) : 0;
        gpu_step(options, &steps);
    }
    gpu_store_run(bits, destination, size, 8, first, length);
}
