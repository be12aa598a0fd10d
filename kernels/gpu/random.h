/* Philox4x32-10. A thread makes GPU_ITEMS / 4 of its 16-byte blocks, and neighbouring threads
 * neighbouring ones. */
#include "common.h"

GPU_FUNCTION gpu_vector gpu_philox(uint64_t block, uint64_t substream, uint64_t seed)
{
    gpu_vector words = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)substream,
                        (uint32_t)(substream >> 32)};
    GPU_UNROLL
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t one = (uint64_t)words.x * 0xd2511f53u, two = (uint64_t)words.z * 0xcd9e8d57u;
        words.x = (uint32_t)(two >> 32) ^ words.y ^ ((uint32_t)seed + round * 0x9e3779b9u);
        words.z = (uint32_t)(one >> 32) ^ words.w ^ ((uint32_t)(seed >> 32) + round * 0xbb67ae85u);
        words.y = (uint32_t)two;
        words.w = (uint32_t)one;
    }
    return words;
}

GPU_FUNCTION uint32_t gpu_uniform_half(uint32_t bits, uint32_t type)
{
    return gpu_to_half((float)(bits & (type == GPU_F16 ? 0xffe0 : 0xff00)) * 0x1p-16f, type);
}

/* Turns each element in 32 random bits into one of `type`. */
GPU_FUNCTION uint64_t gpu_uniform_word(uint32_t bits, uint32_t type)
{
    if (GPU_IS_HALF(type))
        return gpu_uniform_half(bits, type) | gpu_uniform_half(bits >> 16, type) << 16;
    return type == GPU_F32 ? gpu_f32_bits((float)(bits >> 8) * 0x1p-24f) : bits;
}

GPU_FUNCTION uint64_t gpu_uniform(uint32_t low, uint32_t high, uint32_t type)
{
#if GPU_HAS_DOUBLE
    if (type == GPU_F64)
        return gpu_f64_bits((double)((uint64_t)high << 21 | low >> 11) * 0x1p-53);
#endif
    return gpu_uniform_word(low, type) | gpu_uniform_word(high, type) << 32;
}

GPU_KERNEL
{
    const gpu_random_options options = arguments.options.random;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION);
    const uint32_t type = (uint32_t)options.type, size = GPU_SIZE_OF(type);
    const uint32_t shift = 4 - gpu_popcount(size - 1), length = 1u << shift;
    const uint64_t count = GPU_ELEMENT_COUNT(), skew = options.first & (length - 1);

    GPU_NO_UNROLL
    GPU_FOR_GRID (block, (skew + count + length - 1) >> shift) {
        const uint64_t first = (block << shift) - skew; /* wraps, in a block that starts early */
        const gpu_vector words =
            gpu_philox((options.first + first) >> shift, options.substream, options.seed);
        const uint64_t low = gpu_uniform(words.x, words.y, type);
        const uint64_t high = gpu_uniform(words.z, words.w, type);
        if (destination.stride == 1 && first < count && count - first >= length &&
            ((uint64_t)destination.start + first * size) % 16 == 0) {
            const gpu_vector results = {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high,
                                        (uint32_t)(high >> 32)};
            *(GPU_GLOBAL gpu_vector *)(destination.start + first * size) = results;
            continue;
        }
        GPU_NO_UNROLL
        for (uint32_t i = 0; i < length; i++)
            if (first + i < count)
                gpu_store_bits(destination, first + i, size,
                               (i * size < 8 ? low : high) >> i * size % 8 * 8);
    }
}
