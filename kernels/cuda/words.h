/* Structs whose size is known only at run time arrive in block memory as vectors, and leave it as
 * vectors that are put together from their words. A tile has at most GPU_STRUCT_TILE_BYTES. */
#pragma once

#include "stretch.h"

enum { GPU_MOST_BYTES = 8 * GPU_ELEMENT_WORDS };

/* Divides by a product, which is exact while the dividend times the divisor fits `bits`. */
template <uint32_t bits> struct gpu_divisor {
    uint32_t reciprocal;
    __device__ explicit gpu_divisor(uint32_t by) : reciprocal(((1 << bits) + by - 1) / by)
    {
    }
    __device__ uint32_t into(uint32_t dividend) const
    {
        return bits <= 18 ? dividend * reciprocal >> bits
                          : (uint32_t)((uint64_t)dividend * reciprocal >> bits);
    }
};

/* For an index of a word in a tile, and the number of words in an element. */
template <uint32_t word_size> using gpu_word_divisor = gpu_divisor<word_size == 4 ? 18 : 22>;
static_assert(GPU_STRUCT_TILE_BYTES * GPU_MOST_BYTES <= 1 << 22, "");

/* Leaves out the vectors that are not `wanted`, which is asked with the place of their first byte.
 */
template <typename test>
GPU_FUNCTION void gpu_load_bytes(uint8_t *tile, uint8_t *source, uint32_t count, test wanted)
{
    enum { rounds = 4, step = 16 * GPU_THREADS };
    const gpu_stretch stretch = gpu_stretch_of(gpu_make_view(source, 1), count, 1);
    const uint32_t end = stretch.head + stretch.whole;
    GPU_NO_UNROLL
    for (uint32_t first = stretch.head + 16 * GPU_THREAD; first < end; first += rounds * step) {
        gpu_vector loaded[rounds] = {};
        GPU_UNROLL
        for (uint32_t round = 0, i = first; round < rounds; round++, i += step)
            if (i < end && wanted(i))
                loaded[round] = *(const gpu_vector *)(source + i);
        GPU_UNROLL
        for (uint32_t round = 0, i = first; round < rounds; round++, i += step)
            if (i < end)
                *(gpu_vector *)(tile + i) = loaded[round];
    }
    GPU_FOR_LOOSE (i, stretch)
        tile[i] = source[i];
}

/* Writes `count` words, each of which `word` gives for its element and its place in that. */
template <typename word_type, typename reader>
GPU_FUNCTION void gpu_store_words(uint8_t *destination, uint32_t words, uint32_t count, reader word)
{
    enum { size = sizeof(word_type) };
    const gpu_word_divisor<size> divisor(words);
    const auto at = [=](uint32_t index) {
        const uint32_t element = divisor.into(index);
        return (word_type)word(element, index - element * words);
    };
    const auto quarter = [=](uint32_t first, uint32_t which) {
        uint32_t bits = 0;
        GPU_UNROLL
        for (uint32_t i = 0; i < 4 / size; i++)
            bits |= (uint32_t)at(first + which * (4 / size) + i) << 8 * i;
        return bits;
    };
    const gpu_stretch stretch = gpu_stretch_of(gpu_make_view(destination, 1), count, size);
    GPU_FOR_VECTORS (i, stretch)
        *(gpu_vector *)(destination + i * size) = {quarter(i, 0), quarter(i, 1), quarter(i, 2),
                                                   quarter(i, 3)};
    GPU_FOR_LOOSE (i, stretch)
        ((word_type *)destination)[i] = at(i);
}
