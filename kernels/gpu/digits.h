/* Pairwise totals of rows of any length that lie one after another, by the digits of their lengths
 * in base GPU_RADIX.
 *
 * Level 0 is the values. Level k has the total of each whole piece of GPU_RADIX^k values, counted
 * from its row's own start. Such a piece holds exactly one multiple of its size, which gives it a
 * place whatever the other rows are. A row's total then takes as many values from each level as
 * that digit of its length says. */
#pragma once

#include "operator.h"

/* The levels are in block memory or in device memory, and the compiler knows which. */
typedef struct gpu_levels {
    bool in_block;
    GPU_LOCAL gpu_value *slots, *pieces; /* level 0, and those above it */
    uint32_t lead;                       /* the slots that come before the first value */
    GPU_GLOBAL gpu_value *totals;
} gpu_levels;

GPU_FUNCTION gpu_levels gpu_device_levels(GPU_GLOBAL gpu_value *totals)
{
    const gpu_levels levels = {false, 0, 0, 0, totals};
    return levels;
}

/* A gap after each round of the banks keeps apart the threads that read neighbouring pieces. Only
 * level 0 has enough of those to repay the arithmetic. */
#define GPU_PADDED(index) ((index) + (index) / (sizeof(gpu_value) == 4 ? 32 : 16))

GPU_FUNCTION gpu_value gpu_levels_get(gpu_levels levels, uint32_t level, uint32_t first, uint32_t i)
{
    if (!levels.in_block)
        return (levels.totals + first)[i];
    return level ? (levels.pieces + first)[i] : levels.slots[GPU_PADDED(levels.lead + first + i)];
}

/* Above level 0. */
GPU_FUNCTION void gpu_levels_set(gpu_levels levels, uint32_t index, gpu_value value)
{
    if (levels.in_block)
        levels.pieces[index] = value;
    else
        levels.totals[index] = value;
}

/* Where a level has the first piece of the row that starts at `start`, among `room` values. */
GPU_FUNCTION uint32_t gpu_first_piece(gpu_levels levels, uint32_t level, uint32_t start,
                                      uint32_t room)
{
    uint32_t place = 0;
    for (uint32_t below = levels.in_block; below < level; below++)
        place += (room >> GPU_RADIX_BITS * below) + 1;
    return place + ((start + (1u << GPU_RADIX_BITS * level) - 1) >> GPU_RADIX_BITS * level);
}

/* Combines `count` values of a level, a power of two. */
GPU_FUNCTION gpu_value gpu_aligned_total(gpu_levels levels, uint32_t level, uint32_t first,
                                         uint32_t count)
{
    gpu_value values[GPU_RADIX];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_RADIX; i++)
        if (i < count)
            values[i] = gpu_levels_get(levels, level, first, i);
    GPU_UNROLL
    for (uint32_t bit = 0; bit < GPU_RADIX_BITS; bit++) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_RADIX; i += 2u << bit)
            if (i + (1u << bit) < count)
                values[i] = gpu_combine(values[i], values[i + (1u << bit)]);
    }
    return values[0];
}

/* Makes one of a row's pieces from the level below. */
GPU_FUNCTION void gpu_make_piece(gpu_levels levels, uint32_t room, uint32_t level, uint32_t start,
                                 uint32_t piece)
{
    const uint32_t from = gpu_first_piece(levels, level - 1, start, room) + piece * GPU_RADIX;
    gpu_levels_set(levels, gpu_first_piece(levels, level, start, room) + piece,
                   gpu_aligned_total(levels, level - 1, from, GPU_RADIX));
}

/* Of a row's `length` values at a level, those that make no whole piece, followed by `rest`. */
GPU_FUNCTION gpu_value gpu_digit_total(gpu_levels levels, uint32_t level, uint32_t first,
                                       uint32_t length, gpu_value rest)
{
    GPU_UNROLL
    for (uint32_t bit = 0; bit < GPU_RADIX_BITS; bit++)
        if (length >> bit & 1)
            rest = gpu_combine(
                gpu_aligned_total(levels, level, first + (length & ~0u << (bit + 1)), 1u << bit),
                rest);
    return rest;
}

/* The total of a row, followed by `rest`. Pairwise, that is an aligned block for each set bit of
 * the length, combined from the smallest, which is the last. */
GPU_FUNCTION gpu_value gpu_row_total(gpu_levels levels, uint32_t room, uint32_t start,
                                     uint32_t length, gpu_value rest)
{
    rest = gpu_digit_total(levels, 0, start, length, rest);
    GPU_NO_UNROLL
    for (uint32_t place = levels.in_block ? 0 : room + 1; length /= GPU_RADIX; place += room + 1) {
        room /= GPU_RADIX;
        start = (start + GPU_RADIX - 1) / GPU_RADIX;
        rest = gpu_digit_total(levels, 1, place + start, length, rest);
    }
    return rest;
}
