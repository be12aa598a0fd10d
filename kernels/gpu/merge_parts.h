/* The two parts that a tile of a merge is made of, in block memory. The keys are gpu_sources, and
 * the values words of gpu_second. Each part lies as far into a sector as its keys do in device
 * memory, so that it arrives in whole vectors. */
#pragma once

#include "common.h"

/* So many elements fill whole sectors, of keys and of values. */
#define GPU_SECTOR (32 / GPU_LOWEST_BIT(GPU_SOURCE_SIZE | GPU_SECOND_SIZE))
#define GPU_PLACES (GPU_TILE + 3 * GPU_SECTOR)

typedef struct gpu_part {
    uint64_t shift;      /* from a place to its index in the view */
    uint32_t start, end; /* its places */
    uint32_t low, high;  /* the places that lie in the view */
} gpu_part;

typedef struct gpu_parts {
    gpu_part first, second;
    uint32_t length;
} gpu_parts;

/* `length` of the `count` keys from `index` on, in the first sector with no place before `after`.
 */
GPU_FUNCTION gpu_part gpu_make_part(gpu_view keys, uint64_t count, uint64_t index, uint32_t length,
                                    uint32_t after)
{
    const uint32_t lead = (uint32_t)((uint64_t)keys.start / GPU_SOURCE_SIZE + index) % GPU_SECTOR;
    const uint32_t start = (after + GPU_SECTOR - 1) / GPU_SECTOR * GPU_SECTOR + lead;
    const gpu_part part = {index - start, start, start + length,
                           start - (uint32_t)GPU_MIN(index, (uint64_t)lead),
                           start + (uint32_t)GPU_MIN(count - index, (uint64_t)GPU_PLACES)};
    return part;
}

/* Declares NAME, which has an element of `type` at each place, with NAME_at and NAME_load. That
 * sets every place up to and with the second part's end. */
#define GPU_PARTS_OF(name, type)                                                                \
    enum { name##_length = 16 / sizeof(type) };                                                 \
    GPU_CHUNK(name##_chunk, type, name##_length);                                               \
    typedef struct name {                                                                       \
        name##_chunk chunks[GPU_VECTOR_SLOT(GPU_PLACES / name##_length)];                       \
    } name;                                                                                     \
    GPU_FUNCTION type name##_at(GPU_LOCAL const name *held, uint32_t place)                     \
    {                                                                                           \
        return (                                                                                \
            (GPU_LOCAL const type *)held)[place + place / (8 * name##_length) * name##_length]; \
    }                                                                                           \
    GPU_FUNCTION name##_chunk name##_fetch(gpu_view view, gpu_part part, uint32_t place)        \
    {                                                                                           \
        view = gpu_view_from(view, part.shift, sizeof(type));                                   \
        if (GPU_CHUNKED(name##_chunk, view) && place >= part.low &&                             \
            place + name##_length <= part.high)                                                 \
            return GPU_CHUNK_AT(name##_chunk, type, view, place);                               \
        name##_chunk chunk = {{0}};                                                             \
        GPU_UNROLL                                                                              \
        for (uint32_t i = 0; i < name##_length; i++)                                            \
            if (place + i >= part.start && place + i < part.end)                                \
                chunk.at[i] = GPU_ELEMENT(type, view, place + i);                               \
        return chunk;                                                                           \
    }                                                                                           \
    GPU_FUNCTION void name##_load(GPU_LOCAL name *held, gpu_parts parts, gpu_view first,        \
                                  gpu_view second)                                              \
    {                                                                                           \
        enum { step = GPU_THREADS * name##_length, rounds = (GPU_PLACES + step - 1) / step };   \
        const uint32_t own = GPU_THREAD * name##_length,                                        \
                       border = parts.second.start / GPU_SECTOR * GPU_SECTOR;                   \
        name##_chunk chunks[rounds];                                                            \
        GPU_UNROLL                                                                              \
        for (uint32_t round = 0, place = own; round < rounds; round++, place += step) {         \
            if (place < border)                                                                 \
                chunks[round] = name##_fetch(first, parts.first, place);                        \
            else if (place <= parts.second.end)                                                 \
                chunks[round] = name##_fetch(second, parts.second, place);                      \
        }                                                                                       \
        GPU_UNROLL                                                                              \
        for (uint32_t round = 0; round < rounds; round++)                                       \
            if (own + round * step <= parts.second.end)                                         \
                (held->chunks +                                                                 \
                 GPU_VECTOR_SLOT(GPU_THREAD))[round * GPU_VECTOR_SLOT(GPU_THREADS)] =           \
                    chunks[round];                                                              \
    }

GPU_PARTS_OF(gpu_keys, gpu_source)
GPU_PARTS_OF(gpu_words, gpu_second)
