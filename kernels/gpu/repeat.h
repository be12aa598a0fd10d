/* A sequence from a table, of elements of any size. A block copies the window of the table that its
 * tile shows to its own memory, and there counts in 32 bits. */
#include "runs.h"
#include "steps.h"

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
        bits[i] = shown[GPU_RUN_SLOT(k)];
        GPU_NEXT_STEP(window, k, repeats);
    }
}

/* Structs that are not one word. */
typedef struct gpu_structs {
    gpu_view table;
    uint32_t size, word, words;
} gpu_structs;

GPU_FUNCTION uint64_t gpu_word_of_table(gpu_structs of, uint64_t k, uint32_t word)
{
    return gpu_load_bits(gpu_words_of(of.table, k, of.size), word, of.word);
}

/* The block's tile is so many tiles of words, in which a thread has a run. `shown` may have the
 * whole table. */
GPU_FUNCTION void gpu_repeat_structs(GPU_LOCAL const uint64_t *shown, bool is_shown, gpu_structs of,
                                     gpu_sequence_options options, gpu_view destination,
                                     uint64_t count)
{
    const uint64_t start = (uint64_t)GPU_BLOCK * GPU_TILE;
    const uint32_t end = (uint32_t)GPU_MIN(count - start, (uint64_t)GPU_TILE) * of.words;
    destination = gpu_view_from(destination, start, of.size);
    GPU_NO_UNROLL
    for (uint32_t tile = 0; tile * GPU_TILE < end; tile++) {
        const uint32_t first = (uint32_t)gpu_run_start(tile), length = gpu_own_length(tile, end);
        uint32_t element = first / of.words, word = first % of.words;
        gpu_steps steps = gpu_steps_at(options, start + element);
        uint64_t bits[GPU_ITEMS];
        GPU_FOR_RUN (i) {
            bits[i] = is_shown ? shown[(uint32_t)steps.k * of.words + word]
                               : gpu_word_of_table(of, steps.k, word);
            if (destination.stride != 1 && i < length)
                gpu_store_bits(gpu_words_of(destination, element, of.size), word, of.word, bits[i]);
            if (++word == of.words) {
                word = 0;
                element++;
                GPU_NEXT_STEP(options, steps.k, steps.repeats);
            }
        }
        if (destination.stride == 1)
            gpu_store_run(bits, destination, of.word, 8, first, length);
    }
}

GPU_KERNEL
{
    GPU_SHARED uint64_t shown[GPU_RUN_SLOT(GPU_TILE)];

    gpu_sequence_options options = arguments.options.sequence;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), table = GPU_VIEW(GPU_TABLE);
    const uint32_t size = (uint32_t)options.size;
    const uint32_t word = gpu_word_of((uint64_t)destination.start | (uint64_t)table.start, size);
    const gpu_structs structs = {table, size, word, size >> gpu_popcount(word - 1)};
    const uint64_t count = GPU_ELEMENT_COUNT(), values = GPU_TABLE_COUNT();
    options.period = GPU_MIN(options.period, values);
    if (values == 0 && count > 0 && GPU_BLOCK == 0 && GPU_THREAD == 0)
        GPU_RAISE_FAULT();
    const bool works = values > 0 && (uint64_t)GPU_BLOCK * GPU_TILE < count;

    gpu_window window = {0, 0, 0, 0};
    if (works && word == size)
        window = gpu_window_of(options);
    /* A tile that is a copy of its window takes that straight from the table, if it is aligned. */
    const gpu_view copied = gpu_view_from(table, window.start, size);
    const bool copies = window.period == GPU_TILE && window.start + GPU_TILE <= options.period &&
                        GPU_CHUNKED(gpu_vector, copied);
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < window.period && !copies; i += GPU_THREADS) {
        const uint64_t k = window.start + i;
        shown[GPU_RUN_SLOT(i)] =
            gpu_load_bits(table, k < options.period ? k : k - options.period, size);
    }
    const bool shows_structs = works && word < size && options.period * structs.words <= GPU_TILE;
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; shows_structs && i < options.period * structs.words;
         i += GPU_THREADS)
        shown[i] = gpu_word_of_table(structs, i / structs.words, i % structs.words);
    GPU_BARRIER();

    if (works && word < size)
        gpu_repeat_structs(shown, shows_structs, structs, options, destination, count);
    if (window.period) {
        const uint32_t length = gpu_own_length(GPU_BLOCK, count);
        uint64_t bits[GPU_ITEMS];
        if (copies)
            gpu_load_run(bits, copied, size, 8, gpu_run_start(0), length);
        else
            gpu_take_run(bits, shown, window);
        gpu_store_run(bits, destination, size, 8, gpu_run_start(GPU_BLOCK), length);
    }
}
