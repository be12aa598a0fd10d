/* How a block moves a stretch of a view that starts anywhere: the whole 32-byte sectors as vectors,
 * so that no two warps share one, and the loose elements before and after them one by one. */
#pragma once

#include "common.h"

/* In elements. */
typedef struct gpu_stretch {
    uint32_t length, head, whole, per_vector;
} gpu_stretch;

/* `size` is a power of two, up to 16, and the view is aligned to it. */
GPU_FUNCTION gpu_stretch gpu_stretch_of(gpu_view view, uint32_t length, uint32_t size)
{
    const uint32_t shift = gpu_popcount(size - 1), per_vector = 16 >> shift;
    const uint32_t unaligned = (uint32_t)(0 - (uint64_t)view.start) % 32 >> shift;
    const uint32_t head = view.stride == 1 ? GPU_MIN(length, unaligned) : length;
    const gpu_stretch stretch = {length, head, (length - head) & (0 - 2 * per_vector), per_vector};
    return stretch;
}

/* The element that the calling thread's first vector starts with, if it has one. */
GPU_FUNCTION uint32_t gpu_first_vector(gpu_stretch stretch)
{
    return stretch.head + GPU_THREAD * stretch.per_vector;
}

GPU_FUNCTION bool gpu_has_vector(gpu_stretch stretch)
{
    return GPU_THREAD * stretch.per_vector < stretch.whole;
}

/* Walks `index` over the first elements of all its vectors. */
#define GPU_FOR_VECTORS(index, stretch)                                                        \
    GPU_NO_UNROLL                                                                              \
    for (uint32_t index = gpu_first_vector(stretch); index < (stretch).head + (stretch).whole; \
         index += GPU_THREADS * (stretch).per_vector)

/* The loose element that so many others come before. */
GPU_FUNCTION uint32_t gpu_loose(gpu_stretch stretch, uint32_t others)
{
    return others < stretch.head ? others : others + stretch.whole;
}

/* The last threads take the first of them, since they have the fewest vectors. */
#define GPU_LAST_FIRST (GPU_THREADS - 1 - GPU_THREAD)

/* Walks `index` over the calling thread's loose elements. */
#define GPU_FOR_LOOSE(index, stretch)             \
    GPU_NO_UNROLL                                 \
    for (uint32_t others = GPU_LAST_FIRST, index; \
         (index = gpu_loose(stretch, others)) < (stretch).length; others += GPU_THREADS)

/* The block writes `length` elements to a view, from `start` on. `element` is an expression of `i`,
 * which counts them, and `chunk` a GPU_CHUNK of 16 bytes. */
#define GPU_EMIT(chunk, type, view, start, length, i, element)                \
    do {                                                                      \
        const gpu_view to = gpu_view_from(view, start, sizeof(type));         \
        const gpu_stretch stretch = gpu_stretch_of(to, length, sizeof(type)); \
        GPU_FOR_VECTORS (lowest, stretch) {                                   \
            chunk results;                                                    \
            GPU_UNROLL                                                        \
            for (uint32_t j = 0, i = lowest; j < 16 / sizeof(type); j++, i++) \
                results.at[j] = (element);                                    \
            GPU_CHUNK_AT(chunk, type, to, lowest) = results;                  \
        }                                                                     \
        GPU_FOR_LOOSE (i, stretch)                                            \
            GPU_ELEMENT(type, to, i) = (element);                             \
    } while (0)
