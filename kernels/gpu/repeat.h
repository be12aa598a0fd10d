/* A sequence from a table, of elements of any size. A block copies the window of the table that its
 * tile shows to its own memory, and there counts in 32 bits. */
#include "runs.h"
#include "steps.h"

/* A gap after each run puts neighbouring threads on different banks. */
#define GPU_PLACE(index) ((index) + (index) / GPU_ITEMS)

/* The sequence as a tile sees it: k counts from the window's start. */
typedef struct gpu_window {
    uint64_t start;
    uint32_t batch, period, repeats;
} gpu_window;

GPU_FUNCTION gpu_window gpu_window_of(gpu_sequence_options options)
{
    const gpu_steps steps = gpu_steps_at(options, (uint64_t)GPU_BLOCK * GPU_TILE);
    const uint32_t batch = (uint32_t)GPU_MIN(options.batch, (uint64_t)GPU_TILE);
    const uint32_t repeats =
        batch - (uint32_t)GPU_MIN(options.batch - steps.repeats, (uint64_t)batch);
    const uint32_t shown = (repeats + GPU_TILE - 1) / batch + 1;
    const gpu_window window = {steps.k, batch, (uint32_t)GPU_MIN(options.period, (uint64_t)shown),
                               repeats};
    return window;
}

GPU_FUNCTION void gpu_take_run(uint64_t *bits, GPU_LOCAL const uint64_t *shown, gpu_window window)
{
    const uint32_t index = window.repeats + GPU_THREAD * GPU_ITEMS;
    uint32_t k = index / window.batch % window.period, repeats = index % window.batch;
    GPU_FOR_RUN (i) {
        bits[i] = shown[GPU_PLACE(k)];
        GPU_NEXT_STEP(window, k, repeats);
    }
}

/* For structs that are not one word. */
GPU_FUNCTION void gpu_repeat_words(gpu_sequence_options options, gpu_view destination,
                                   gpu_view table, uint32_t word, uint64_t count)
{
    const uint32_t size = (uint32_t)options.size, words = size / word;
    GPU_NO_UNROLL
    GPU_FOR_GRID (i, count * words) {
        const gpu_view from = gpu_words_of(table, gpu_steps_at(options, i / words).k, size);
        gpu_store_bits(gpu_words_of(destination, i / words, size), i % words, word,
                       gpu_load_bits(from, i % words, word));
    }
}

GPU_KERNEL
{
    GPU_SHARED uint64_t shown[GPU_PLACE(GPU_TILE)];

    gpu_sequence_options options = arguments.options.sequence;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), table = GPU_VIEW(GPU_TABLE);
    const uint32_t size = (uint32_t)options.size;
    const uint32_t word = gpu_word_of((uint64_t)destination.start | (uint64_t)table.start, size);
    const uint64_t count = GPU_ELEMENT_COUNT(), values = GPU_TABLE_COUNT();
    options.period = GPU_MIN(options.period, values);
    if (values == 0 && count > 0 && GPU_BLOCK == 0 && GPU_THREAD == 0)
        GPU_RAISE_FAULT();
    if (values > 0 && word < size)
        gpu_repeat_words(options, destination, table, word, count);

    gpu_window window = {0, 0, 0, 0};
    if (values > 0 && word == size && (uint64_t)GPU_BLOCK * GPU_TILE < count)
        window = gpu_window_of(options);
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < window.period; i += GPU_THREADS) {
        const uint64_t k = window.start + i;
        shown[GPU_PLACE(i)] =
            gpu_load_bits(table, k < options.period ? k : k - options.period, size);
    }
    GPU_BARRIER();
    if (window.period) {
        uint64_t bits[GPU_ITEMS];
        gpu_take_run(bits, shown, window);
        gpu_store_run(bits, destination, size, 8, gpu_run_start(GPU_BLOCK),
                      gpu_own_length(GPU_BLOCK, count));
    }
}
