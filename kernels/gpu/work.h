/* Shares out the edges of a list of rows, whose lengths only the device knows, in two launches.
 *
 * Listing gives each row a weight: its edges, but at least 1, so that empty rows are shared out
 * too. A block adds up the weights of one share of the rows. There are at most GPU_TILE shares, so
 * a block that walks can add up their totals by itself, and no block waits for another.
 *
 * Walking cuts the weights into tiles of GPU_TILE items. A block takes a run of tiles, and
 * neighbouring threads take neighbouring items, whatever rows those belong to. */
#pragma once

#include "block.h"

#define GPU_FOR_ITEMS(i) \
    GPU_UNROLL           \
    for (uint32_t i = 0; i < GPU_ITEMS; i++)

typedef GPU_GLOBAL uint32_t *gpu_words_at;
#define GPU_WORDS(operand) ((gpu_words_at)GPU_ADDRESS(operand))

typedef struct gpu_work {
    gpu_words_at ends;   /* the weights through each row, from the start of its share */
    gpu_words_at totals; /* of each share */
    gpu_words_at size;   /* one word, to which listing adds all the weights */
    uint32_t rows, share_bits;
} gpu_work;

typedef struct gpu_work_storage {
    gpu_block_storage block;
    uint32_t shares[GPU_TILE]; /* the weights before each */
    uint32_t window[GPU_TILE]; /* the ends of rows, from the start of the tile */
} gpu_work_storage;

/* `words` has room for a word for each row, from there on and again from `room` on. */
GPU_FUNCTION gpu_work gpu_make_work(gpu_words_at words, uint32_t room, gpu_words_at size,
                                    uint32_t rows)
{
    const uint32_t least = GPU_MAX((rows + GPU_TILE - 1) / GPU_TILE, GPU_THREADS);
    const gpu_work work = {words, words + room, size, rows, 64 - gpu_leading_zeros(least - 1)};
    return work;
}

/* How many of the first `count` - 1 ascending words are at most `bound`; `count` is a power of two.
 */
GPU_FUNCTION uint32_t gpu_count_up_to(GPU_LOCAL const uint32_t *words, uint32_t count,
                                      uint32_t bound)
{
    uint32_t found = 0;
    GPU_UNROLL
    for (uint32_t step = count / 2; step > 0; step /= 2)
        found += words[found + step - 1] <= bound ? step : 0;
    return found;
}

/* ---- Listing ---- */

typedef struct gpu_listing {
    uint32_t first, stop; /* the block's next rows, and the end of its last */
    uint32_t carried;
} gpu_listing;

/* A launch has a block for each share, or else one that is `alone`. */
GPU_FUNCTION gpu_listing gpu_start_listing(gpu_work work, bool alone)
{
    const uint32_t first = GPU_BLOCK << work.share_bits;
    const gpu_listing listing = {
        first, alone ? work.rows : GPU_MIN(first + (1u << work.share_bits), work.rows), 0};
    return listing;
}

/* The whole block lists its next rows, a thread each, and moves on. */
GPU_FUNCTION void gpu_list_rows(GPU_LOCAL gpu_work_storage *storage, gpu_work work,
                                gpu_listing *listing, uint32_t edges)
{
    const uint32_t row = listing->first + GPU_THREAD;
    const uint32_t weight = row < work.rows ? GPU_MAX(edges, 1u) : 0;
    uint32_t total;
    const uint32_t before = listing->carried + gpu_block_rank(&storage->block, weight, &total);
    if (row < work.rows)
        work.ends[row] = before + weight;
    listing->first += GPU_THREADS;
    const bool closes =
        listing->first >= work.rows || listing->first % (1u << work.share_bits) == 0;
    if (closes && GPU_THREAD == 0) {
        work.totals[row >> work.share_bits] = listing->carried + total;
        GPU_ATOMIC_ADD(work.size, listing->carried + total);
    }
    listing->carried = closes ? 0 : listing->carried + total;
    GPU_BARRIER();
}

/* ---- Walking ---- */

typedef struct gpu_walk {
    uint32_t item, left; /* the block's next, and how many it has from there */
    uint32_t row;        /* that holds the item */
} gpu_walk;

/* `back` counts from the row's end: its last item has 1. Where there is no item it is 0. */
typedef struct gpu_work_item {
    uint32_t row, back;
} gpu_work_item;

/* The block's part of `size` items. */
GPU_FUNCTION gpu_walk gpu_share_walk(uint32_t size)
{
    const uint32_t tiles = size / GPU_TILE + (size % GPU_TILE != 0);
    const uint64_t span = (uint64_t)((tiles + GPU_BLOCKS - 1) / GPU_BLOCKS) * GPU_TILE;
    const uint32_t item = (uint32_t)GPU_MIN(GPU_BLOCK * span, (uint64_t)size);
    const gpu_walk walk = {item, (uint32_t)GPU_MIN(span, (uint64_t)(size - item)), 0};
    return walk;
}

/* A block that has items calls this before its first tile. */
GPU_FUNCTION void gpu_start_walk(GPU_LOCAL gpu_work_storage *storage, gpu_work work, gpu_walk *walk)
{
    const uint32_t shares = ((work.rows - 1) >> work.share_bits) + 1,
                   first = GPU_THREAD * GPU_ITEMS;
    uint32_t totals[GPU_ITEMS], own = 0, all;
    GPU_FOR_ITEMS (i) {
        totals[i] = first + i < shares ? work.totals[first + i] : 0;
        own += totals[i];
    }
    uint32_t before = gpu_block_rank(&storage->block, own, &all);
    GPU_FOR_ITEMS (i) {
        storage->shares[first + i] = before;
        before += totals[i];
    }
    GPU_BARRIER();

    const uint32_t share = gpu_count_up_to(storage->shares + 1, GPU_TILE, walk->item);
    const uint32_t within = walk->item - storage->shares[share];
    walk->row = share << work.share_bits;
    uint32_t last =
        GPU_MIN(walk->row + GPU_MIN(within, (1u << work.share_bits) - 1), work.rows - 1);
    GPU_NO_UNROLL
    while (walk->row < last) {
        const uint32_t middle = walk->row + (last - walk->row) / 2;
        if (work.ends[middle] <= within)
            walk->row = middle + 1;
        else
            last = middle;
    }
}

/* Gives each thread its GPU_ITEMS items of the block's next tile. The caller passes a barrier
 * before it takes another. */
GPU_FUNCTION void gpu_walk_tile(GPU_LOCAL gpu_work_storage *storage, gpu_work work, gpu_walk *walk,
                                gpu_work_item *items)
{
    GPU_FOR_ITEMS (i) {
        const uint32_t place = i * GPU_THREADS + GPU_THREAD, row = walk->row + place;
        storage->window[place] =
            row < work.rows ? storage->shares[row >> work.share_bits] + work.ends[row] - walk->item
                            : ~0u;
    }
    GPU_BARRIER();
    const uint32_t length = GPU_MIN(walk->left, (uint32_t)GPU_TILE);
    GPU_FOR_ITEMS (i) {
        const uint32_t place = i * GPU_THREADS + GPU_THREAD;
        const uint32_t rows = gpu_count_up_to(storage->window, GPU_TILE, place);
        items[i].row = walk->row + (place < length ? rows : 0);
        items[i].back = place < length ? storage->window[rows] - place : 0;
    }
    const uint32_t passed = gpu_count_up_to(storage->window, GPU_TILE, length);
    walk->row += passed + (storage->window[passed] <= length);
    walk->item += length;
    walk->left -= length;
}

/* Whether an item is an edge of the row from `start` up to `end`: the one at `end` - `back`. */
GPU_FUNCTION bool gpu_is_edge(gpu_work_item item, uint32_t start, uint32_t end)
{
    return item.back - 1 < end - start;
}
