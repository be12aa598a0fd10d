/* Finding one's way among the marks that marks.h or leave_marks.h left. All but gpu_run_marks need
 * them counted. */
#pragma once

#include "common.h"

/* The marks of the GPU_ITEMS elements from `first` on, as far as they lie below `count`. */
GPU_FUNCTION uint32_t gpu_run_marks(gpu_address bits, uint64_t first, uint64_t count)
{
    enum { size = (GPU_ITEMS + 7) / 8 };
    if (first >= count)
        return 0;
    const uint32_t held = (uint32_t)gpu_load_bits(gpu_make_view(bits, 1), first / (8 * size), size);
    return held >> first % (8 * size) &
           ~0u >> (32 - (uint32_t)GPU_MIN(count - first, (uint64_t)GPU_ITEMS));
}

typedef struct gpu_marked {
    GPU_GLOBAL const uint64_t *words; /* a bit for each element */
    GPU_GLOBAL const uint64_t *ends;  /* how many marks there are up to each tile's end */
    uint32_t tile_bits;
    uint64_t count; /* of elements */
} gpu_marked;

GPU_FUNCTION gpu_marked gpu_make_marked(gpu_address bits, gpu_address ends, uint32_t tile_bits,
                                        uint64_t count)
{
    const gpu_marked marked = {(GPU_GLOBAL uint64_t *)bits, (GPU_GLOBAL uint64_t *)ends, tile_bits,
                               count};
    return marked;
}

GPU_FUNCTION uint64_t gpu_all_marks(const gpu_marked *marked)
{
    return marked->count ? marked->ends[(marked->count - 1) >> marked->tile_bits] : 0;
}

/* The bits of its word that come up to and with an element. */
GPU_FUNCTION uint64_t gpu_bits_through(uint64_t index)
{
    return ~(uint64_t)0 >> (63 - index % 64);
}

/* How many marks there are up to and with an element. */
GPU_FUNCTION uint64_t gpu_marks_through(const gpu_marked *marked, uint64_t index)
{
    const uint64_t tile = index >> marked->tile_bits;
    uint64_t marks = tile ? marked->ends[tile - 1] : 0;
    GPU_NO_UNROLL
    for (uint64_t word = tile << marked->tile_bits >> 6; word < index / 64; word++)
        marks += gpu_wide_popcount(marked->words[word]);
    return marks + gpu_wide_popcount(marked->words[index / 64] & gpu_bits_through(index));
}

/* Which of the tiles from `low` to `high` has the mark that `rank` others come before. Unless runs
 * are long it is one of the two at the near end, so those are tried first. */
GPU_FUNCTION uint64_t gpu_tile_of_mark(const gpu_marked *marked, uint64_t rank, uint32_t low,
                                       uint32_t high, bool near_low)
{
    GPU_NO_UNROLL
    for (uint32_t tries = 0; low < high; tries++) {
        const uint32_t guess = tries >= 2 ? low + (high - low) / 2 : near_low ? low : high - 1;
        if (marked->ends[guess] > rank)
            high = guess;
        else
            low = guess + 1;
    }
    return low;
}

/* The first marked element from `index` on, given that `rank` marks come before and one more
 * does not. */
GPU_FUNCTION uint64_t gpu_next_mark(const gpu_marked *marked, uint64_t index, uint64_t rank)
{
    const uint32_t shift = marked->tile_bits;
    const uint64_t tile = gpu_tile_of_mark(marked, rank, (uint32_t)(index >> shift),
                                           (uint32_t)((marked->count - 1) >> shift), true);
    index = GPU_MAX(index, tile << shift);
    uint64_t word = index / 64, bits = marked->words[word] & ~(uint64_t)0 << index % 64;
    GPU_NO_UNROLL
    while (!bits)
        bits = marked->words[++word];
    return 64 * word + 63 - gpu_leading_zeros(GPU_LOWEST_BIT(bits));
}

/* The last marked element up to and with `index`, given that `rank` marks come before that one. */
GPU_FUNCTION uint64_t gpu_last_mark(const gpu_marked *marked, uint64_t index, uint64_t rank)
{
    const uint32_t shift = marked->tile_bits;
    const uint64_t tile = gpu_tile_of_mark(marked, rank, 0, (uint32_t)(index >> shift), false);
    index = GPU_MIN(index, ((tile + 1) << shift) - 1);
    uint64_t word = index / 64, bits = marked->words[word] & gpu_bits_through(index);
    GPU_NO_UNROLL
    while (!bits)
        bits = marked->words[--word];
    return 64 * word + 63 - gpu_leading_zeros(bits);
}
