/* The heart of the radix sort: where each item of a tile goes in a stable sort by one digit.
 *
 * A warp is 32 neighbouring threads, and has a stretch of the tile, which it takes 32 items at a
 * time. It counts its digits as it goes, so that the lanes with one digit need one update.
 *
 * The back end's match.h has these, which the whole block calls. Each orders the block memory of
 * the caller's warp.
 *     gpu_match_storage
 *     void gpu_match_start(GPU_LOCAL gpu_match_storage *)
 *     uint32_t gpu_match(GPU_LOCAL gpu_match_storage *, uint32_t digit)
 *         A bit for each lane of the warp that has the same digit.
 *     void gpu_match_end(GPU_LOCAL gpu_match_storage *, uint32_t digit)
 *         Follows each gpu_match. */
#pragma once

#include "block.h"
#include "match.h"
#include "order.h"

/* Each thread sees to this many neighbouring digits, as far as there are any. */
#define GPU_OWN_DIGITS ((GPU_DIGITS + GPU_THREADS - 1) / GPU_THREADS)
#define GPU_FOR_OWN_DIGITS(own, digit)                                                \
    GPU_UNROLL                                                                        \
    for (uint32_t own = 0, digit = GPU_THREAD * GPU_OWN_DIGITS; own < GPU_OWN_DIGITS; \
         own++, digit++)                                                              \
        if (digit < GPU_DIGITS)

typedef struct gpu_rank_storage {
    uint16_t counts[GPU_THREADS / 32][GPU_DIGITS];
    gpu_block_storage block;
} gpu_rank_storage;

GPU_FUNCTION void gpu_digits_of(gpu_order order, uint32_t pass, const gpu_source *keys,
                                uint32_t *digits)
{
    /* Most passes over integers take a byte as it stands. */
    if (!order.infinity && gpu_digit((gpu_image)order.flip, pass) == 0) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            digits[i] = gpu_digit(keys[i], pass);
        return;
    }
    gpu_image images[GPU_ITEMS];
    gpu_images_of(order, keys, images, GPU_ITEMS);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        digits[i] = gpu_digit(images[i], pass);
}

/* Gives the places from `length` on the last digit, so that they stay where they are. */
GPU_FUNCTION void gpu_pad_digits(uint32_t *digits, uint32_t length)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        digits[i] = GPU_PLACE(i) < length ? digits[i] : GPU_DIGITS - 1;
}

/* Between the two steps, a rank has in its low half the offset in bytes of its warp's count of its
 * digit, and in its high half that count up to and with the item. */
GPU_FUNCTION GPU_LOCAL uint16_t *gpu_count_at(GPU_LOCAL gpu_rank_storage *storage, uint32_t offset)
{
    return (GPU_LOCAL uint16_t *)((GPU_LOCAL uint8_t *)storage->counts + offset);
}

/* The first step. `ranks` comes with the items' digits. Gives the tile's count of each of the
 * thread's own digits. Afterwards `match` is free, once another barrier has passed. */
GPU_FUNCTION void gpu_count_digits(GPU_LOCAL gpu_rank_storage *storage,
                                   GPU_LOCAL gpu_match_storage *match, uint32_t *ranks,
                                   uint32_t *totals)
{
    const uint32_t lane = GPU_THREAD % 32, higher = ~1u << lane;
    GPU_LOCAL uint16_t *counts = storage->counts[GPU_THREAD / 32];
    GPU_UNROLL
    for (uint32_t digit = 0; digit < GPU_DIGITS; digit += 32)
        counts[digit + lane] = 0;
    gpu_match_start(match);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint32_t digit = ranks[i], peers = gpu_match(match, digit);
        const uint32_t offset = GPU_THREAD / 32 * (uint32_t)sizeof *storage->counts + 2 * digit;
        const uint32_t count = *gpu_count_at(storage, offset) + gpu_popcount(peers & ~higher);
        gpu_match_end(match, digit);
        if ((peers & higher) == 0)
            *gpu_count_at(storage, offset) = (uint16_t)count;
        ranks[i] = count * 0x10000 + offset;
    }
    GPU_BARRIER();
    GPU_FOR_OWN_DIGITS (own, digit) {
        totals[own] = 0;
        GPU_UNROLL
        for (uint32_t warp = 0; warp < GPU_THREADS / 32; warp++)
            totals[own] += storage->counts[warp][digit];
    }
}

/* The second step. Leaves in `ranks` the items' new places, and gives the first place of each of
 * the thread's own digits. */
GPU_FUNCTION void gpu_rank_digits(GPU_LOCAL gpu_rank_storage *storage, const uint32_t *totals,
                                  uint32_t *ranks, uint32_t *starts)
{
    uint32_t sum = 0, all;
    GPU_FOR_OWN_DIGITS (own, digit)
        sum += totals[own];
    uint32_t place = gpu_block_rank(&storage->block, sum, &all);
    GPU_FOR_OWN_DIGITS (own, digit) {
        starts[own] = place;
        GPU_UNROLL
        for (uint32_t warp = 0; warp < GPU_THREADS / 32; warp++) {
            const uint32_t count = storage->counts[warp][digit];
            storage->counts[warp][digit] = (uint16_t)place;
            place += count;
        }
    }
    GPU_BARRIER();
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        ranks[i] = ranks[i] / 0x10000 + *gpu_count_at(storage, ranks[i] % 0x10000) - 1;
}

/* The sum of the counts of the threads before this one. */
GPU_FUNCTION uint64_t gpu_sum_before(GPU_LOCAL gpu_block_storage *storage, uint64_t count)
{
    const gpu_sweep sweep = gpu_block_sweep_up(storage, count);
    const gpu_bounds block = {0, sweep.total};
    return gpu_block_sweep_down(storage, sweep, block).before;
}

/* Defines `name`, which loads the calling thread's items of the tile that starts at `first`. Those
 * from `length` on are zero. */
#define GPU_PLACED_LOADER(name, type)                                                   \
    GPU_FUNCTION void name(gpu_view view, uint64_t first, uint32_t length, type *items) \
    {                                                                                   \
        GPU_GLOBAL const type *from = &GPU_ELEMENT(type, view, first + GPU_PLACE(0));   \
        if (length == GPU_TILE && view.stride == 1) {                                   \
            GPU_UNROLL                                                                  \
            for (uint32_t i = 0; i < GPU_ITEMS; i++)                                    \
                items[i] = from[32 * i];                                                \
            return;                                                                     \
        }                                                                               \
        GPU_UNROLL                                                                      \
        for (uint32_t i = 0; i < GPU_ITEMS; i++, from += 32 * view.stride)              \
            items[i] = GPU_PLACE(i) < length ? *from : 0;                               \
    }

GPU_PLACED_LOADER(gpu_load_keys, gpu_source)
