/* What fill and copy share. They see elements as bytes, and move them in the widest words that the
 * addresses allow. */
#pragma once

#include "common.h"

/* A block's share of a dense view is this many vectors for each thread. */
#define GPU_ROUNDS (GPU_ITEMS / 4)

/* Dense bytes, cut where they are aligned: `head` bytes, whole vectors, and then `tail` bytes. */
typedef struct gpu_cut {
    uint64_t vectors;
    uint32_t head, tail;
} gpu_cut;

GPU_FUNCTION gpu_cut gpu_cut_bytes(gpu_address start, uint64_t bytes)
{
    const uint32_t head = (uint32_t)GPU_MIN(bytes, (0 - (uint64_t)start) % 16);
    const gpu_cut cut = {(bytes - head) / 16, head, (uint32_t)(bytes - head) % 16};
    return cut;
}

/* Whether the calling thread sees to a byte of the head or the tail, and which. */
GPU_FUNCTION bool gpu_loose_byte(gpu_cut cut, uint64_t *offset)
{
    *offset = GPU_THREAD < cut.head ? GPU_THREAD : GPU_THREAD + cut.vectors * 16;
    return GPU_BLOCK == 0 && GPU_THREAD < cut.head + cut.tail;
}

/* The widest word, of up to 16 bytes, that divides every number that was or-ed into `numbers`. */
GPU_FUNCTION uint32_t gpu_word_size(uint64_t numbers)
{
    return GPU_LOWEST_BIT((uint32_t)numbers | 16);
}

/* Moves a word to device memory, from memory that `space` qualifies. */
#define GPU_MOVE_WORD(size, to, space, from)                                    \
    do {                                                                        \
        if ((size) == 16)                                                       \
            *(GPU_GLOBAL gpu_vector *)(to) = *(space const gpu_vector *)(from); \
        else if ((size) == 8)                                                   \
            *(GPU_GLOBAL uint64_t *)(to) = *(space const uint64_t *)(from);     \
        else if ((size) == 4)                                                   \
            *(GPU_GLOBAL uint32_t *)(to) = *(space const uint32_t *)(from);     \
        else if ((size) == 2)                                                   \
            *(GPU_GLOBAL uint16_t *)(to) = *(space const uint16_t *)(from);     \
        else                                                                    \
            *(to) = *(from);                                                    \
    } while (0)
