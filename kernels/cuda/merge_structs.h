/* A merge's dense values of several words pass through block memory, as many at a time as fit. */
#pragma once

#include "merge_parts.h"
#include "words.h"

#if GPU_SECOND_SIZE < 4
typedef uint8_t gpu_struct_word;
#else
typedef uint32_t gpu_struct_word;
#endif

/* How many of `length` results from `start` on come from the first part, after `before` that did.
 * Whatever unsorted keys have made of the origins, neither part is overrun. */
GPU_FUNCTION uint32_t gpu_taken_among(const uint16_t *origins, gpu_parts parts, uint32_t start,
                                      uint32_t length, uint32_t before)
{
    const uint32_t end = start + length, origin = origins[GPU_MIN(end, parts.length - 1)];
    const uint32_t taken =
        origin < parts.first.end ? origin - parts.first.start : end - (origin - parts.second.start);
    const uint32_t least = end - GPU_MIN(end - before, parts.second.end - parts.second.start);
    const uint32_t most = GPU_MIN(before + length, parts.first.end - parts.first.start);
    return GPU_MIN(GPU_MAX(taken, least), most) - before;
}

/* The whole block calls it. `held` has `room` bytes, which are free after a barrier. */
template <uint32_t room>
GPU_FUNCTION void gpu_merge_structs(uint8_t *held, const uint16_t *origins, gpu_parts parts,
                                    uint32_t size, uint8_t *to, uint8_t *first, uint8_t *second)
{
    enum { word = sizeof(gpu_struct_word), gaps = 32 };
    /* Whole sectors of results, where there is room for them. */
    const uint32_t most = (GPU_MIN(room, (uint32_t)GPU_STRUCT_TILE_BYTES) - gaps) / size;
    const uint32_t step = most < 32 ? most : most / 32 * 32;
    const auto all = [](uint32_t) { return true; };
    GPU_NO_UNROLL
    for (uint32_t start = 0, before = 0; start < parts.length; start += step) {
        const uint32_t length = GPU_MIN(parts.length - start, step);
        const uint32_t taken = gpu_taken_among(origins, parts, start, length, before);
        const uint32_t left = parts.first.start + before,
                       right = parts.second.start + start - before;
        uint8_t *lefts = first + (parts.first.shift + left) * size;
        uint8_t *rights = second + (parts.second.shift + right) * size;
        const uint32_t left_at = (uint64_t)lefts % 16, left_end = left_at + taken * size;
        const uint32_t gap = ((uint64_t)rights - left_end) % 16;
        GPU_BARRIER();
        gpu_load_bytes(held + left_at, lefts, taken * size, all);
        gpu_load_bytes(held + left_end + gap, rights, (length - taken) * size, all);
        GPU_BARRIER();
        gpu_store_words<gpu_struct_word>(
            to + start * size, size / word, length * size / word, [=](uint32_t i, uint32_t which) {
                const uint32_t origin = origins[start + i];
                const uint32_t place = GPU_MIN(
                    origin < parts.first.end ? origin - left : origin - right + taken, length - 1);
                const uint32_t at = left_at + place * size + (place < taken ? 0 : gap);
                return ((const gpu_struct_word *)(held + at))[which];
            });
        before += taken;
    }
}
