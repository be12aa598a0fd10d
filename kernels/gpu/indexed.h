/* What gather and scatter share. Indices are gpu_seconds, and elements are words of gpu_source.
 *
 * Elements of one word are walked in runs. Those of several have their indices put in block memory,
 * so that neighbouring threads can move neighbouring words. */
#pragma once

#include "chunks.h"

#define GPU_LENGTH GPU_MIN(GPU_ITEMS, GPU_PER_VECTOR(GPU_MAX(GPU_SOURCE_SIZE, GPU_SECOND_SIZE)))
#define GPU_ROUNDS (GPU_ITEMS / GPU_LENGTH)

GPU_RUN(gpu_index_run, gpu_second, GPU_LENGTH);
GPU_RUN(gpu_word_run, gpu_source, GPU_LENGTH);

/* A block's tile. Its items from `count` on, and those with a faulty index, are not `live`. */
typedef struct gpu_indexed {
    uint64_t first, count;
    gpu_second indices[GPU_ITEMS];
    bool live[GPU_ITEMS];
} gpu_indexed;

/* The place in the tile of the calling thread's item. */
#define GPU_PLACE(item) GPU_RUN_START((item) % GPU_LENGTH, (item) / GPU_LENGTH, GPU_LENGTH)

/* No index is this: one that could be is never below a table's count. */
#define GPU_NO_INDEX (~(uint64_t)0)

/* Returns whether the calling thread has a faulty index. */
GPU_FUNCTION bool gpu_load_indices(gpu_indexed *tile, gpu_lookup_options options, gpu_view indices,
                                   uint64_t count, uint64_t table_count)
{
    tile->first = options.first + (uint64_t)GPU_BLOCK * GPU_TILE;
    tile->count = count;
    GPU_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++) {
        const gpu_index_run run =
            gpu_index_run_load(indices, GPU_RUN_START(tile->first, round, GPU_LENGTH), count);
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_LENGTH; i++)
            tile->indices[round * GPU_LENGTH + i] = run.at[i];
    }
    const uint64_t end = GPU_MIN(table_count, options.index_end);
    bool faulty = false;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const bool present = tile->first + GPU_PLACE(i) < count;
        tile->live[i] = present && tile->indices[i] < end;
        faulty |= present && !tile->live[i];
    }
    return faulty;
}

/* Moves the live elements between their places in `walked` and their indices in `table`. The whole
 * block calls it. All indices have been read before anything is written. */
GPU_FUNCTION void gpu_move_words(GPU_LOCAL uint64_t *shared, const gpu_indexed *tile,
                                 gpu_view walked, gpu_view table, uint32_t words, bool gathering)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        shared[GPU_PLACE(i)] = tile->live[i] ? tile->indices[i] : GPU_NO_INDEX;
    GPU_BARRIER();
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < GPU_TILE * words; i += GPU_THREADS) {
        const uint32_t place = i / words, word = i % words;
        if (shared[place] == GPU_NO_INDEX)
            continue;
        GPU_GLOBAL gpu_source *near = &GPU_ELEMENT(
            gpu_source, gpu_word_view(walked, word, words, GPU_SOURCE_SIZE), tile->first + place);
        GPU_GLOBAL gpu_source *far = &GPU_ELEMENT(
            gpu_source, gpu_word_view(table, word, words, GPU_SOURCE_SIZE), shared[place]);
        *(gathering ? near : far) = *(gathering ? far : near);
    }
}
