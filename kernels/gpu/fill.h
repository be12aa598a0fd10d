/* Fill with an element of any size. The element is repeated in block memory until it ends with a
 * vector, so that dense bytes are written 16 at a time whatever the size. */
#include "rows.h"

typedef union gpu_pattern {
    gpu_vector vectors[8 * GPU_ELEMENT_WORDS];
    uint8_t bytes[16 * 8 * GPU_ELEMENT_WORDS];
} gpu_pattern;

#define GPU_VALUE_BYTE(index) ((uint8_t)(arguments.value[(index) / 8] >> (index) % 8 * 8))

GPU_FUNCTION void gpu_fill_vectors(GPU_GLOBAL gpu_vector *vectors, uint64_t count,
                                   GPU_LOCAL const gpu_pattern *pattern, uint32_t period)
{
    const uint64_t first = (uint64_t)GPU_BLOCK * GPU_ROUNDS * GPU_THREADS + GPU_THREAD;
    const uint32_t phase = period == 1 ? 0 : (uint32_t)(first % period);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ROUNDS * GPU_THREADS; i += GPU_THREADS)
        if (first + i < count)
            vectors[first + i] = pattern->vectors[period == 1 ? 0 : (phase + i) % period];
}

GPU_KERNEL
{
    GPU_SHARED gpu_pattern pattern;

    const gpu_view destination = GPU_VIEW(GPU_DESTINATION);
    const uint32_t size = (uint32_t)arguments.options.rows.size;
    const uint64_t width = arguments.options.rows.width, bytes = GPU_ELEMENT_COUNT() * size;
    const bool dense = destination.stride == width;
    const gpu_cut cut = gpu_cut_bytes(destination.start, dense ? bytes : 0);

    const uint32_t period = size / gpu_word_size(size); /* in vectors */
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < period * 16; i += GPU_THREADS)
        pattern.bytes[i] = GPU_VALUE_BYTE((cut.head + i) % size);
    GPU_BARRIER();

    if (dense) {
        uint64_t offset;
        gpu_fill_vectors((GPU_GLOBAL gpu_vector *)(destination.start + cut.head), cut.vectors,
                         &pattern, period);
        if (gpu_loose_byte(cut, &offset))
            destination.start[offset] = GPU_VALUE_BYTE((uint32_t)(offset % size));
        return;
    }
    const uint64_t pitch = destination.stride * size;
    const uint32_t word = gpu_word_size((uint64_t)destination.start | pitch | width * size);
    const uint64_t words = bytes / word, row_words = width * size / word;
    GPU_NO_UNROLL
    GPU_FOR_GRID (i, words) {
        const uint64_t column = i % row_words * word;
        GPU_MOVE_WORD(word, destination.start + i / row_words * pitch + column, GPU_LOCAL,
                      pattern.bytes + column % (period * 16));
    }
}
