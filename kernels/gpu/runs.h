/* A run is the GPU_ITEMS neighbouring elements that one thread takes straight from device memory,
 * in the widest accesses that their address allows. Numbers travel as bits in a uint64_t, so that
 * one kernel serves types that are known only at run time, at the cost of a branch for each run. */
#pragma once

#include "common.h"

#define GPU_FOR_RUN(i) \
    GPU_UNROLL         \
    for (uint32_t i = 0; i < GPU_ITEMS; i++)

/* Where block memory has an element. A gap after each run puts neighbouring threads on different
 * banks. */
#define GPU_RUN_SLOT(index) ((index) + (index) / GPU_ITEMS)

/* Where the calling thread's run starts in a tile. */
GPU_FUNCTION uint64_t gpu_run_start(uint32_t tile)
{
    return (uint64_t)tile * GPU_TILE + GPU_THREAD * GPU_ITEMS;
}

GPU_FUNCTION uint32_t gpu_run_length(uint64_t first, uint64_t count)
{
    return first < count ? (uint32_t)GPU_MIN(count - first, (uint64_t)GPU_ITEMS) : 0;
}

/* As a length: the run is whole, and so is that of every thread of the warp, which all move theirs
 * at the same point of the kernel. */
#define GPU_WHOLE (GPU_ITEMS + 1)

/* The length of the calling thread's run in a tile. */
GPU_FUNCTION uint32_t gpu_own_length(uint32_t tile, uint64_t count)
{
    return ((uint64_t)tile + 1) * GPU_TILE <= count ? GPU_WHOLE
                                                    : gpu_run_length(gpu_run_start(tile), count);
}

/* Threads whose runs are 32 bytes or more would each touch half a sector at a time. So where the
 * back end allows, two neighbours move each sector of their runs together, and swap halves. */
#define GPU_PAIRED(run, length) (GPU_HAS_WARPS && sizeof(run) % 32 == 0 && (length) == GPU_WHOLE)

/* Word by word, since a choice between structs would put them in memory. */
GPU_FUNCTION gpu_vector gpu_choose(bool first, gpu_vector a, gpu_vector b)
{
    const gpu_vector chosen = {first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z,
                               first ? a.w : b.w};
    return chosen;
}

GPU_FUNCTION GPU_GLOBAL gpu_vector *gpu_pair_start(gpu_view run, uint32_t vectors)
{
    return (GPU_GLOBAL gpu_vector *)run.start - (GPU_THREAD % 2 ? vectors - 1 : 0);
}

/* The even thread's second vector changes places with the odd one's first. */
GPU_FUNCTION void gpu_pair_swap(gpu_vector *two)
{
#if GPU_HAS_WARPS
    const gpu_vector first = two[0], second = two[1];
    const bool odd = GPU_THREAD % 2;
    const gpu_vector taken = gpu_swap(gpu_choose(odd, first, second));
    two[0] = gpu_choose(odd, taken, first);
    two[1] = gpu_choose(odd, second, taken);
#endif
}

GPU_FUNCTION void gpu_pair_load(gpu_vector *vectors, gpu_view run, uint32_t count)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < count; i++)
        vectors[i] = gpu_pair_start(run, count)[i / 2 * 2 + i % 2 * count];
    GPU_UNROLL
    for (uint32_t i = 0; i < count; i += 2)
        gpu_pair_swap(vectors + i);
}

GPU_FUNCTION void gpu_pair_store(gpu_vector *vectors, gpu_view run, uint32_t count)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < count; i += 2) {
        gpu_pair_swap(vectors + i);
        gpu_pair_start(run, count)[i] = vectors[i];
        gpu_pair_start(run, count)[i + count] = vectors[i + 1];
    }
}

/* Defines NAME_load and NAME_store, between `length` elements of a view and an array of `item`. */
#define GPU_RUN_OF(name, type, item)                                                           \
    GPU_CHUNK(name, type, GPU_ITEMS);                                                          \
    typedef union name##_vectors {                                                             \
        name run;                                                                              \
        gpu_vector vectors[(sizeof(name) + 15) / 16];                                          \
    } name##_vectors;                                                                          \
    GPU_FUNCTION void name##_load(item *items, gpu_view view, uint64_t first, uint32_t length) \
    {                                                                                          \
        view = gpu_view_from(view, first, sizeof(type));                                       \
        if (length < GPU_ITEMS || !GPU_CHUNKED(name, view)) {                                  \
            GPU_FOR_RUN (i)                                                                    \
                if (i < length)                                                                \
                    items[i] = GPU_ELEMENT(type, view, i);                                     \
        } else if (GPU_PAIRED(name, length)) {                                                 \
            name##_vectors both;                                                               \
            gpu_pair_load(both.vectors, view, sizeof(name) / 16);                              \
            GPU_FOR_RUN (i)                                                                    \
                items[i] = both.run.at[i];                                                     \
        } else {                                                                               \
            const name run = *(GPU_GLOBAL name *)view.start;                                   \
            GPU_FOR_RUN (i)                                                                    \
                items[i] = run.at[i];                                                          \
        }                                                                                      \
    }                                                                                          \
    GPU_FUNCTION void name##_store(const item *items, gpu_view view, uint64_t first,           \
                                   uint32_t length)                                            \
    {                                                                                          \
        view = gpu_view_from(view, first, sizeof(type));                                       \
        if (length < GPU_ITEMS || !GPU_CHUNKED(name, view)) {                                  \
            GPU_FOR_RUN (i)                                                                    \
                if (i < length)                                                                \
                    GPU_ELEMENT(type, view, i) = items[i];                                     \
        } else if (GPU_PAIRED(name, length)) {                                                 \
            name##_vectors both;                                                               \
            GPU_FOR_RUN (i)                                                                    \
                both.run.at[i] = items[i];                                                     \
            gpu_pair_store(both.vectors, view, sizeof(name) / 16);                             \
        } else {                                                                               \
            name run;                                                                          \
            GPU_FOR_RUN (i)                                                                    \
                run.at[i] = items[i];                                                          \
            *(GPU_GLOBAL name *)view.start = run;                                              \
        }                                                                                      \
    }

GPU_RUN_OF(gpu_run_8, uint8_t, uint64_t)
GPU_RUN_OF(gpu_run_16, uint16_t, uint64_t)
GPU_RUN_OF(gpu_run_32, uint32_t, uint64_t)
GPU_RUN_OF(gpu_run_64, uint64_t, uint64_t)

/* Zeros follow the elements. `widest` is a constant that `size` does not exceed. */
GPU_FUNCTION void gpu_load_run(uint64_t *bits, gpu_view view, uint32_t size, uint32_t widest,
                               uint64_t first, uint32_t length)
{
    GPU_FOR_RUN (i)
        bits[i] = 0;
    if (widest == 8 && size == 8)
        gpu_run_64_load(bits, view, first, length);
    else if (size == 4)
        gpu_run_32_load(bits, view, first, length);
    else if (size == 2)
        gpu_run_16_load(bits, view, first, length);
    else
        gpu_run_8_load(bits, view, first, length);
}

GPU_FUNCTION void gpu_store_run(const uint64_t *bits, gpu_view view, uint32_t size, uint32_t widest,
                                uint64_t first, uint32_t length)
{
    if (widest == 8 && size == 8)
        gpu_run_64_store(bits, view, first, length);
    else if (size == 4)
        gpu_run_32_store(bits, view, first, length);
    else if (size == 2)
        gpu_run_16_store(bits, view, first, length);
    else
        gpu_run_8_store(bits, view, first, length);
}

/* The last element of the run before the calling thread's; for a block's first thread, `first`.
 * `lasts` has room for one from each thread. The whole block calls it, and passes a barrier. */
GPU_FUNCTION uint64_t gpu_previous(GPU_LOCAL uint64_t *lasts, const uint64_t *bits, uint64_t first)
{
    lasts[GPU_THREAD] = bits[GPU_ITEMS - 1];
    GPU_BARRIER();
    return GPU_THREAD ? lasts[GPU_THREAD - 1] : first;
}

/* An integer of any type as 64 bits. */
GPU_FUNCTION uint64_t gpu_extend(uint64_t bits, uint32_t type)
{
    const uint64_t sign = GPU_IS_SIGNED(type) ? (uint64_t)1 << (8 * GPU_SIZE_OF(type) - 1) : 0;
    return (bits ^ sign) - sign;
}

/* Turns numbers of `type` into those of the same family that have `size` bytes, at least 4 for a
 * float. Integers are left with 64 bits. */
GPU_FUNCTION void gpu_widen_run(uint64_t *bits, uint32_t type, uint32_t size)
{
    if (GPU_IS_SIGNED(type) && GPU_SIZE_OF(type) < size)
        GPU_FOR_RUN (i)
            bits[i] = gpu_extend(bits[i], type);
    if (GPU_IS_HALF(type))
        GPU_FOR_RUN (i)
            bits[i] = gpu_f32_bits(gpu_from_half((uint32_t)bits[i], type));
#if GPU_HAS_DOUBLE
    if (size == 8 && GPU_IS_FLOAT(type) && type != GPU_F64)
        GPU_FOR_RUN (i)
            bits[i] = gpu_f64_bits(gpu_as_f32((uint32_t)bits[i]));
#endif
}

/* Turns computed numbers into what is stored for `type`: halves rounded, and NaNs canonical. */
GPU_FUNCTION void gpu_narrow_run(uint64_t *bits, uint32_t type, uint32_t size)
{
    if (size == 4 && GPU_IS_HALF(type))
        GPU_FOR_RUN (i)
            bits[i] = gpu_to_half(gpu_as_f32((uint32_t)bits[i]), type);
    if (size == 4 && type == GPU_F32)
        GPU_FOR_RUN (i)
            bits[i] = (uint32_t)bits[i] << 1 > 0xff000000u ? 0x7fc00000u : (uint32_t)bits[i];
    if (size == 8 && type == GPU_F64)
        GPU_FOR_RUN (i)
            bits[i] = bits[i] << 1 > 0xffe0000000000000UL ? 0x7ff8000000000000UL : bits[i];
}

/* The widest word, of up to 8 bytes, that a struct can be moved in. `starts` are or-ed addresses.
 */
GPU_FUNCTION uint32_t gpu_word_of(uint64_t starts, uint32_t size)
{
    return GPU_LOWEST_BIT((uint32_t)starts | size | 8);
}

/* The bytes of one element, as a view of words. */
GPU_FUNCTION gpu_view gpu_words_of(gpu_view view, uint64_t index, uint32_t size)
{
    return gpu_make_view(gpu_view_from(view, index, size).start, 1);
}
