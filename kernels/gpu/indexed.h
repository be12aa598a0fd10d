/* What gather and scatter share. Indices are gpu_seconds, and elements are words of gpu_source.
 *
 * Neighbouring threads take neighbouring indices, so that indices which lie close together share
 * their accesses to the table. For elements of several words the indices are put in block memory,
 * and neighbouring threads move neighbouring words. */
#pragma once

#include "chunks.h"

/* A block's tile. Items past the count, and those with a faulty index, are not `live`. */
typedef struct gpu_indexed {
    uint64_t first;
    gpu_second indices[GPU_ITEMS];
    bool live[GPU_ITEMS];
} gpu_indexed;

/* The place in the tile of the calling thread's item. */
#define GPU_PLACE(item) ((item)*GPU_THREADS + GPU_THREAD)

/* That item of a view that is walked. */
#define GPU_WALKED(type, view, tile, item) \
    (&GPU_ELEMENT(type, view, (tile)->first + GPU_THREAD))[(item)*GPU_THREADS * (view).stride]

/* No index is this: one that could be is never below a table's count. */
#define GPU_NO_INDEX (~(uint64_t)0)

/* Returns whether the calling thread has a faulty index. */
GPU_FUNCTION bool gpu_load_indices(gpu_indexed *tile, gpu_lookup_options options, gpu_view indices,
                                   uint64_t count, uint64_t table_count)
{
    tile->first = options.first + (uint64_t)GPU_BLOCK * GPU_TILE;
    const uint32_t length =
        tile->first < count ? (uint32_t)GPU_MIN(count - tile->first, (uint64_t)GPU_TILE) : 0;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        tile->indices[i] = GPU_PLACE(i) < length ? GPU_WALKED(gpu_second, indices, tile, i) : 0;
    const uint64_t end = GPU_MIN(table_count, options.index_end);
    bool faulty = false;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const bool present = GPU_PLACE(i) < length;
        tile->live[i] = present && tile->indices[i] < end;
        faulty |= present && !tile->live[i];
    }
    return faulty;
}

#ifdef GPU_MODE_WORDS

/* Moves the live elements between their places in `walked` and their indices in `table`. The whole
 * block calls it. `walked` may be the indices. */
GPU_FUNCTION void gpu_move_elements(GPU_LOCAL uint64_t *shared, const gpu_indexed *tile,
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

/* At a kernel's top level. */
#define GPU_MOVE_ELEMENTS(tile, walked, table, gathering)                                    \
    GPU_SHARED uint64_t shared[GPU_TILE];                                                    \
    gpu_move_elements(shared, tile, walked, table, (uint32_t)arguments.options.lookup.words, \
                      gathering)

#else

/* The same for elements of one word, all of which are loaded before the first is stored. */
GPU_FUNCTION void gpu_move_elements(const gpu_indexed *tile, gpu_view walked, gpu_view table,
                                    bool gathering)
{
#define GPU_END(near, i)                                \
    *((near) ? &GPU_WALKED(gpu_source, walked, tile, i) \
             : &GPU_ELEMENT(gpu_source, table, tile->indices[i]))
    gpu_source elements[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        elements[i] = tile->live[i] ? GPU_END(!gathering, i) : 0;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        if (tile->live[i])
            GPU_END(gathering, i) = elements[i];
}

#define GPU_MOVE_ELEMENTS gpu_move_elements

#endif
