/* Items that lie at GPU_PLACE, for kernels that need neighbouring lanes on neighbouring
 * elements. Where it can, a warp still moves its stretch as vectors, and shares them out through
 * block memory. It takes one round of them at a time, which leaves the rest to the cache. */
#pragma once

#include "common.h"

#define GPU_PLACED(type, view, item) \
    (&GPU_ELEMENT(type, view, GPU_PLACE(0)))[32 * (item) * (view).stride]
#define GPU_ALL_ITEMS (0xffffffffu >> (32 - GPU_ITEMS))

typedef struct gpu_exchange {
    gpu_vector vectors[GPU_HAS_WARPS ? GPU_THREADS : 1];
} gpu_exchange;

/* Whether the calling warp moves vectors, of a view that starts with the tile. Each lane says if it
 * has `all` its items. */
GPU_FUNCTION bool gpu_moves_vectors(gpu_view view, bool all)
{
    return gpu_whole_warp(all && GPU_CHUNKED(gpu_vector, view));
}

/* Defines NAME_load and NAME_store, which move the items whose bits are set in `wanted`, of a view
 * that starts with the tile. The others are loaded as zeros. The whole warp calls them. */
#define GPU_PLACED_OF(name, type)                                                               \
    enum {                                                                                      \
        name##_vectors = 2 * GPU_ITEMS * sizeof(type), /* of a warp */                          \
        name##_rounds = (name##_vectors + 31) / 32,                                             \
        name##_each = GPU_ITEMS / name##_rounds /* a thread's items in a round */               \
    };                                                                                          \
    GPU_FUNCTION GPU_GLOBAL gpu_vector *name##_own(gpu_view view)                               \
    {                                                                                           \
        return (GPU_GLOBAL gpu_vector *)view.start +                                            \
               (GPU_THREAD / 32 * name##_vectors + GPU_THREAD % 32);                            \
    }                                                                                           \
    GPU_FUNCTION GPU_LOCAL type *name##_item(GPU_LOCAL gpu_exchange *exchange, uint32_t i)      \
    {                                                                                           \
        return (GPU_LOCAL type *)(exchange->vectors + GPU_THREAD / 32 * 32) + GPU_THREAD % 32 + \
               32 * i;                                                                          \
    }                                                                                           \
    GPU_FUNCTION void name##_load(type *items, GPU_LOCAL gpu_exchange *exchange, gpu_view view, \
                                  uint32_t wanted)                                              \
    {                                                                                           \
        if (!gpu_moves_vectors(view, wanted == GPU_ALL_ITEMS)) {                                \
            GPU_UNROLL                                                                          \
            for (uint32_t i = 0; i < GPU_ITEMS; i++)                                            \
                items[i] = wanted >> i & 1 ? GPU_PLACED(type, view, i) : 0;                     \
            return;                                                                             \
        }                                                                                       \
        gpu_vector loaded[name##_rounds];                                                       \
        GPU_UNROLL                                                                              \
        for (uint32_t round = 0; round < name##_rounds; round++)                                \
            if (GPU_THREAD % 32 < name##_vectors)                                               \
                loaded[round] = name##_own(view)[32 * round];                                   \
        GPU_UNROLL                                                                              \
        for (uint32_t round = 0; round < name##_rounds; round++) {                              \
            if (GPU_THREAD % 32 < name##_vectors)                                               \
                exchange->vectors[GPU_THREAD] = loaded[round];                                  \
            GPU_WARP_BARRIER();                                                                 \
            GPU_UNROLL                                                                          \
            for (uint32_t i = 0; i < name##_each; i++)                                          \
                items[round * name##_each + i] = *name##_item(exchange, i);                     \
            GPU_WARP_BARRIER();                                                                 \
        }                                                                                       \
    }                                                                                           \
    GPU_FUNCTION void name##_store(const type *items, GPU_LOCAL gpu_exchange *exchange,         \
                                   gpu_view view, uint32_t wanted)                              \
    {                                                                                           \
        if (!gpu_moves_vectors(view, wanted == GPU_ALL_ITEMS)) {                                \
            GPU_UNROLL                                                                          \
            for (uint32_t i = 0; i < GPU_ITEMS; i++)                                            \
                if (wanted >> i & 1)                                                            \
                    GPU_PLACED(type, view, i) = items[i];                                       \
            return;                                                                             \
        }                                                                                       \
        GPU_UNROLL                                                                              \
        for (uint32_t round = 0; round < name##_rounds; round++) {                              \
            GPU_UNROLL                                                                          \
            for (uint32_t i = 0; i < name##_each; i++)                                          \
                *name##_item(exchange, i) = items[round * name##_each + i];                     \
            GPU_WARP_BARRIER();                                                                 \
            if (GPU_THREAD % 32 < name##_vectors)                                               \
                name##_own(view)[32 * round] = exchange->vectors[GPU_THREAD];                   \
            GPU_WARP_BARRIER();                                                                 \
        }                                                                                       \
    }

/* A bit for each of the calling thread's items that a tile of `length` has. */
GPU_FUNCTION uint32_t gpu_present_items(uint32_t length)
{
    const uint32_t items = length > GPU_PLACE(0) ? (length - GPU_PLACE(0) + 31) / 32 : 0;
    return items >= GPU_ITEMS ? GPU_ALL_ITEMS : (1u << items) - 1;
}
