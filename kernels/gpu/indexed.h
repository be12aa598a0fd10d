/* What gather and scatter share. Indices are gpu_seconds, and elements are words of gpu_source.
 *
 * Neighbouring threads take neighbouring indices, so that indices which lie close together share
 * their accesses to the table. For elements of several words the indices are put in block memory,
 * and neighbouring threads move neighbouring words. */
#pragma once

#include "chunks.h"
#include "placed.h"

GPU_PLACED_OF(gpu_indices, gpu_second)

/* A block's tile. */
typedef struct gpu_indexed {
    uint64_t first;
    gpu_second indices[GPU_ITEMS];
    uint32_t present, live; /* a bit for each item within the count, and for those to be moved */
} gpu_indexed;

/* Items with a faulty index are not live. */
GPU_FUNCTION void gpu_load_indices(gpu_indexed *tile, GPU_LOCAL gpu_exchange *exchange,
                                   gpu_lookup_options options, gpu_view indices, uint64_t count,
                                   uint64_t table_count)
{
    tile->first = options.first + (uint64_t)GPU_BLOCK * GPU_TILE;
    tile->live = tile->present = gpu_present_items(
        tile->first < count ? (uint32_t)GPU_MIN(count - tile->first, (uint64_t)GPU_TILE) : 0);
    gpu_indices_load(tile->indices, exchange, gpu_view_from(indices, tile->first, GPU_SECOND_SIZE),
                     tile->present);
    const uint64_t end = GPU_MIN(table_count, options.index_end);
    if (options.from_one) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            tile->indices[i]--;
    }
    gpu_second highest = 0;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        highest = GPU_MAX(highest, tile->indices[i]);
    if (highest >= end) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            tile->live &= ~((uint32_t)(tile->indices[i] >= end) << i);
    }
}

/* At a kernel's top level: declares `tile`, and loads it. */
#define GPU_LOAD_INDICES(tile)                                                                 \
    GPU_SHARED gpu_indexed_storage storage;                                                    \
    gpu_indexed tile;                                                                          \
    gpu_load_indices(&tile, &storage.exchange, arguments.options.lookup, GPU_VIEW(GPU_SECOND), \
                     GPU_ELEMENT_COUNT(), GPU_TABLE_COUNT());                                  \
    if (tile.live != tile.present && !arguments.options.lookup.from_one)                       \
    GPU_RAISE_FAULT()

#define GPU_FOR_LIVE(i, tile)                \
    GPU_UNROLL                               \
    for (uint32_t i = 0; i < GPU_ITEMS; i++) \
        if ((tile).live >> i & 1)

typedef struct gpu_indexed_storage {
    gpu_exchange exchange;
#ifdef GPU_MODE_WORDS
    uint64_t indices[GPU_TILE];
#endif
} gpu_indexed_storage;

#ifdef GPU_MODE_WORDS

/* No index is this: one that could be is never below a table's count. */
#define GPU_NO_INDEX (~(uint64_t)0)

#define GPU_EXCHANGES_WORDS (GPU_HAS_WARPS && GPU_SOURCE_SIZE < 16)

#if GPU_EXCHANGES_WORDS
GPU_PLACED_OF(gpu_words, gpu_source)

/* Where both views are dense, the tile is so many tiles of words, which move as numbers do. */
GPU_FUNCTION void gpu_move_dense(GPU_LOCAL gpu_indexed_storage *storage, gpu_view walked,
                                 GPU_GLOBAL gpu_source *table, uint32_t words, bool gathering)
{
    /* A tile has at most 2^20 words and an element 2^7, so this divides exactly. */
    const uint32_t reciprocal = ((1u << 31) + words - 1) / words;
    GPU_NO_UNROLL
    for (uint32_t first = 0; first < words * GPU_TILE; first += GPU_TILE) {
        const gpu_view near = gpu_view_from(walked, first, GPU_SOURCE_SIZE);
        GPU_GLOBAL gpu_source *far[GPU_ITEMS];
        gpu_source moved[GPU_ITEMS] = {0};
        uint32_t live = 0;
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++) {
            const uint32_t place = first + GPU_PLACE(i);
            const uint32_t element = (uint32_t)((uint64_t)(2 * place) * reciprocal >> 32);
            const uint64_t index = storage->indices[element];
            live |= (uint32_t)(index != GPU_NO_INDEX) << i;
            far[i] = table + (index * words + (place - element * words));
            if (gathering && index != GPU_NO_INDEX)
                moved[i] = *far[i];
        }
        if (gathering) {
            gpu_words_store(moved, &storage->exchange, near, live);
            continue;
        }
        gpu_words_load(moved, &storage->exchange, near, live);
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            if (live >> i & 1)
                *far[i] = moved[i];
    }
}
#endif

/* Moves the live elements between their places in `walked` and their indices in `table`. The whole
 * block calls it. `walked` may be the indices. */
GPU_FUNCTION void gpu_move_elements(GPU_LOCAL gpu_indexed_storage *storage, const gpu_indexed *tile,
                                    gpu_view walked, gpu_view table, uint32_t words, bool gathering)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        storage->indices[GPU_PLACE(i)] = tile->live >> i & 1 ? tile->indices[i] : GPU_NO_INDEX;
    GPU_BARRIER();
    enum { batch = 4 }; /* of a thread's words are in flight together; it divides GPU_ITEMS */
    walked = gpu_view_from(walked, tile->first, words * GPU_SOURCE_SIZE);
#if GPU_EXCHANGES_WORDS
    if (walked.stride == 1 && table.stride == 1) {
        gpu_move_dense(storage, gpu_make_view(walked.start, 1),
                       (GPU_GLOBAL gpu_source *)table.start, words, gathering);
        return;
    }
#endif
    GPU_NO_UNROLL
    for (gpu_word_walk walk = gpu_start_word_walk(words); walk.element < GPU_TILE;) {
        gpu_source loaded[batch];
        GPU_GLOBAL gpu_source *targets[batch];
        GPU_UNROLL
        for (uint32_t i = 0; i < batch; i++, gpu_walk_on(&walk)) {
            const uint64_t index = storage->indices[walk.element];
            GPU_GLOBAL gpu_source *near = &GPU_WALKED_WORD(gpu_source, walked, walk.element, walk);
            GPU_GLOBAL gpu_source *far = &GPU_WALKED_WORD(gpu_source, table, index, walk);
            targets[i] = index == GPU_NO_INDEX ? 0 : gathering ? near : far;
            if (targets[i])
                loaded[i] = *(gathering ? far : near);
        }
        GPU_UNROLL
        for (uint32_t i = 0; i < batch; i++)
            if (targets[i])
                *targets[i] = loaded[i];
    }
}

#else

GPU_PLACED_OF(gpu_elements, gpu_source)

GPU_FUNCTION void gpu_visit_table(const gpu_indexed *tile, gpu_source *elements, gpu_view table,
                                  bool gathering)
{
    GPU_FOR_LIVE (i, *tile) {
        if (gathering)
            elements[i] = GPU_ELEMENT(gpu_source, table, tile->indices[i]);
        else
            GPU_ELEMENT(gpu_source, table, tile->indices[i]) = elements[i];
    }
}

/* The same for elements of one word, all of which are loaded before the first is stored. */
GPU_FUNCTION void gpu_move_elements(GPU_LOCAL gpu_indexed_storage *storage, const gpu_indexed *tile,
                                    gpu_view walked, gpu_view table, uint32_t words, bool gathering)
{
    gpu_source elements[GPU_ITEMS] = {0};
    walked = gpu_view_from(walked, tile->first, GPU_SOURCE_SIZE);
    if (!gathering)
        gpu_elements_load(elements, &storage->exchange, walked, tile->present);
    if (table.stride == 1) /* which saves a product of 64 bits for each */
        gpu_visit_table(tile, elements, gpu_make_view(table.start, 1), gathering);
    else
        gpu_visit_table(tile, elements, table, gathering);
    if (gathering)
        gpu_elements_store(elements, &storage->exchange, walked, tile->live);
}

#endif
