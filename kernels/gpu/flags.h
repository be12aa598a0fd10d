/* A tile's flags, integers of a size known only at run time, turned into a bit each. As in
 * tile.h, each warp keeps to its own stretch. */
#pragma once

#include "common.h"

typedef struct gpu_flags {
    uint16_t vectors[GPU_TILE / 2]; /* the bits of each 16 bytes of flags */
} gpu_flags;

/* A bit for each byte that is not zero. */
GPU_FUNCTION uint32_t gpu_nonzero_bytes(uint32_t word)
{
    const uint32_t tops = (((word & 0x7f7f7f7fu) + 0x7f7f7f7fu) | word) & 0x80808080u;
    return tops * 0x00204081u >> 28;
}

GPU_FUNCTION uint32_t gpu_nonzero_halves(uint32_t word)
{
    return (uint32_t)((word & 0xffff) != 0) | (uint32_t)(word >> 16 != 0) << 1;
}

GPU_FUNCTION uint32_t gpu_nonzero_elements(gpu_vector v, uint32_t size)
{
    if (size == 1)
        return gpu_nonzero_bytes(v.x) | gpu_nonzero_bytes(v.y) << 4 | gpu_nonzero_bytes(v.z) << 8 |
               gpu_nonzero_bytes(v.w) << 12;
    if (size == 2)
        return gpu_nonzero_halves(v.x) | gpu_nonzero_halves(v.y) << 2 |
               gpu_nonzero_halves(v.z) << 4 | gpu_nonzero_halves(v.w) << 6;
    if (size == 4)
        return (v.x ? 1u : 0) | (v.y ? 2u : 0) | (v.z ? 4u : 0) | (v.w ? 8u : 0);
    return (v.x | v.y ? 1u : 0) | (v.z | v.w ? 2u : 0);
}

/* The base-2 logarithm of the number of flags in 16 bytes. */
GPU_FUNCTION uint32_t gpu_flags_shift(uint32_t size)
{
    return 4 - gpu_popcount(size - 1);
}

GPU_FUNCTION void gpu_flags_load(GPU_LOCAL gpu_flags *flags, gpu_view view, uint32_t size,
                                 uint64_t first, uint32_t length)
{
    const uint32_t shift = gpu_flags_shift(size), vectors = 32 * GPU_ITEMS >> shift;
    const uint32_t own = GPU_THREAD / 32 * vectors + GPU_THREAD % 32;
    const uint32_t end = (GPU_THREAD / 32 + 1) * vectors;
    if (length == GPU_TILE && GPU_CHUNKED(gpu_vector, view)) {
        GPU_GLOBAL const gpu_vector *start = (GPU_GLOBAL gpu_vector *)(view.start + first * size);
        GPU_NO_UNROLL
        for (uint32_t i = own; i < end; i += 64) {
            /* Two loads are in flight at a time. */
            const uint32_t j = i + 32;
            gpu_vector one = start[i], two = {0, 0, 0, 0};
            if (j < end)
                two = start[j];
            flags->vectors[i] = (uint16_t)gpu_nonzero_elements(one, size);
            if (j < end)
                flags->vectors[j] = (uint16_t)gpu_nonzero_elements(two, size);
        }
        return;
    }
    GPU_NO_UNROLL
    for (uint32_t i = own; i < end; i += 32) {
        uint32_t bits = 0;
        GPU_NO_UNROLL
        for (uint32_t j = 0; j >> shift == 0 && (i << shift) + j < length; j++)
            bits |= (uint32_t)(gpu_load_bits(view, first + (i << shift) + j, size) != 0) << j;
        flags->vectors[i] = (uint16_t)bits;
    }
}

/* The calling thread's GPU_ITEMS flags, from bit 0 up. Higher bits mean nothing. */
GPU_FUNCTION uint32_t gpu_flags_take(GPU_LOCAL const gpu_flags *flags, uint32_t size)
{
    const uint32_t shift = gpu_flags_shift(size);
    uint32_t bits = 0;
    GPU_NO_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i += 1u << shift) {
        const uint32_t flag = GPU_THREAD * GPU_ITEMS + i;
        bits |= (uint32_t)flags->vectors[flag >> shift] >> (flag & ((1u << shift) - 1)) << i;
    }
    return bits;
}
