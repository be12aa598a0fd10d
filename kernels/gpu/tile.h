/* A tile in block memory. Device memory is read and written with neighbouring threads on
 * neighbouring chunks, while each thread works on GPU_ITEMS neighbouring items; the tile turns the
 * one arrangement into the other. Each warp keeps to its own stretch, so GPU_WARP_BARRIER is all
 * that has to stand between the two.
 *
 * The kernel first defines gpu_item, and `gpu_item gpu_load_item(gpu_view, index, source_type)`. */
#pragma once

#include "common.h"

#define GPU_ITEM_CHUNK ((uint32_t)GPU_PER_VECTOR(sizeof(gpu_item)))
#define GPU_SOURCE_CHUNK GPU_PER_VECTOR(GPU_SOURCE_SIZE)
#define GPU_THREAD_CHUNKS (GPU_ITEMS / GPU_ITEM_CHUNK)

GPU_CHUNK(gpu_item_chunk, gpu_item, GPU_ITEM_CHUNK);
GPU_CHUNK(gpu_source_chunk, gpu_source, GPU_SOURCE_CHUNK);

typedef struct gpu_tile {
    gpu_item_chunk chunks[GPU_VECTOR_SLOT(GPU_TILE / GPU_ITEM_CHUNK)];
} gpu_tile;

/* The chunk `step` after chunk `own`, where the sum does not carry into the eights. A constant step
 * then costs no instruction. */
GPU_FUNCTION GPU_LOCAL gpu_item_chunk *gpu_tile_chunk(GPU_LOCAL gpu_tile *tile, uint32_t own,
                                                      uint32_t step)
{
    return &tile->chunks[GPU_VECTOR_SLOT(own)] + GPU_VECTOR_SLOT(step);
}

GPU_FUNCTION GPU_LOCAL gpu_item *gpu_tile_item(GPU_LOCAL gpu_tile *tile, uint32_t index)
{
    return &gpu_tile_chunk(tile, index / GPU_ITEM_CHUNK, 0)->at[index % GPU_ITEM_CHUNK];
}

/* How many elements the tile that starts at `first` has. */
GPU_FUNCTION uint32_t gpu_tile_length(uint64_t first, uint64_t count)
{
    return (uint32_t)GPU_MIN(count - first, (uint64_t)GPU_TILE);
}

/* Whether a tile is whole, and its view can be moved in chunks of so many bytes. One test of all
 * the conditions takes half the instructions of a test of each. */
GPU_FUNCTION bool gpu_tile_is_chunked(gpu_view view, uint32_t length, uint32_t bytes)
{
    return ((uint32_t)(view.stride >> 32) | ((uint32_t)view.stride ^ 1) | (length ^ GPU_TILE) |
            (uint32_t)(uint64_t)view.start % GPU_MIN(16, GPU_LOWEST_BIT(bytes))) == 0;
}

GPU_FUNCTION void gpu_tile_load_chunks(GPU_LOCAL gpu_tile *tile, gpu_view source, uint64_t first)
{
    enum {
        chunks = 32 * GPU_ITEMS / GPU_SOURCE_CHUNK, /* of a warp */
        rounds = (chunks + 31) / 32,
        parts = GPU_SOURCE_CHUNK / GPU_ITEM_CHUNK
    };
    if (chunks < 32 && GPU_THREAD % 32 >= chunks)
        return;
    const uint32_t own = GPU_THREAD / 32 * chunks + GPU_THREAD % 32;
    gpu_source_chunk loaded[rounds];
    GPU_UNROLL
    for (uint32_t round = 0; round < rounds; round++)
        loaded[round] =
            (&GPU_CHUNK_AT(gpu_source_chunk, gpu_source, source, first) + own)[32 * round];
    GPU_UNROLL
    for (uint32_t i = 0; i < rounds * parts; i++) {
        const uint32_t round = i / parts, part = i % parts;
        gpu_item_chunk chunk;
        GPU_UNROLL
        for (uint32_t j = 0; j < GPU_ITEM_CHUNK; j++)
            chunk.at[j] = (gpu_item)loaded[round].at[part * GPU_ITEM_CHUNK + j];
        *gpu_tile_chunk(tile, own * parts, 32 * round * parts + part) = chunk;
    }
}

/* Fills the tile with `length` elements from `first` on, and then with `padding`. */
GPU_FUNCTION void gpu_tile_load(GPU_LOCAL gpu_tile *tile, gpu_view source, uint32_t source_type,
                                uint64_t first, uint32_t length, gpu_item padding)
{
    if (GPU_SIZE_OF(source_type) == GPU_SOURCE_SIZE &&
        gpu_tile_is_chunked(source, length, sizeof(gpu_source_chunk))) {
        gpu_tile_load_chunks(tile, source, first);
        return;
    }
    GPU_NO_UNROLL
    for (uint32_t item = 0; item < GPU_ITEMS; item += 2) {
        /* Two loads are in flight at a time. */
        const uint32_t i = GPU_PLACE(item), j = i + 32;
        const gpu_item one = i < length ? gpu_load_item(source, first + i, source_type) : padding;
        const gpu_item two = j < length ? gpu_load_item(source, first + j, source_type) : padding;
        *gpu_tile_item(tile, i) = one;
        if (GPU_ITEMS > 1)
            *gpu_tile_item(tile, j) = two;
    }
}

/* Writes the tile's first `length` items to a view of them. */
GPU_FUNCTION void gpu_tile_store(GPU_LOCAL gpu_tile *tile, gpu_view destination, uint64_t first,
                                 uint32_t length)
{
    if (gpu_tile_is_chunked(destination, length, sizeof(gpu_item_chunk))) {
        const uint32_t own = GPU_WARP_PLACE(0, GPU_THREAD_CHUNKS);
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_THREAD_CHUNKS; round++)
            (&GPU_CHUNK_AT(gpu_item_chunk, gpu_item, destination, first) + own)[32 * round] =
                *gpu_tile_chunk(tile, own, 32 * round);
        return;
    }
    const uint32_t end = GPU_MIN(length, GPU_PLACE(GPU_ITEMS));
    GPU_NO_UNROLL
    for (uint32_t i = GPU_PLACE(0); i < end; i += 32)
        GPU_ELEMENT(gpu_item, destination, first + i) = *gpu_tile_item(tile, i);
}

/* Reads the calling thread's GPU_ITEMS items. */
GPU_FUNCTION void gpu_tile_take(GPU_LOCAL gpu_tile *tile, gpu_item *items)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_THREAD_CHUNKS; i++) {
        const gpu_item_chunk chunk = *gpu_tile_chunk(tile, GPU_THREAD * GPU_THREAD_CHUNKS, i);
        GPU_UNROLL
        for (uint32_t j = 0; j < GPU_ITEM_CHUNK; j++)
            items[i * GPU_ITEM_CHUNK + j] = chunk.at[j];
    }
}

/* Puts them back. */
GPU_FUNCTION void gpu_tile_put(GPU_LOCAL gpu_tile *tile, const gpu_item *items)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_THREAD_CHUNKS; i++) {
        gpu_item_chunk chunk;
        GPU_UNROLL
        for (uint32_t j = 0; j < GPU_ITEM_CHUNK; j++)
            chunk.at[j] = items[i * GPU_ITEM_CHUNK + j];
        *gpu_tile_chunk(tile, GPU_THREAD * GPU_THREAD_CHUNKS, i) = chunk;
    }
}
