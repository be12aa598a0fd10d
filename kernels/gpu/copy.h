/* Copy elements of any size. */
#include "rows.h"

GPU_FUNCTION void gpu_copy_dense(gpu_address destination, gpu_address source, uint64_t bytes)
{
    const gpu_cut cut = gpu_cut_bytes(destination, bytes);
    const uint64_t first = (uint64_t)GPU_BLOCK * GPU_ROUNDS * GPU_THREADS + GPU_THREAD;
    GPU_GLOBAL gpu_vector *to = (GPU_GLOBAL gpu_vector *)(destination + cut.head);
    GPU_GLOBAL const gpu_vector *from = (GPU_GLOBAL gpu_vector *)(source + cut.head);

    gpu_vector loaded[GPU_ROUNDS];
    GPU_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++)
        if (first + round * GPU_THREADS < cut.vectors)
            loaded[round] = from[first + round * GPU_THREADS];
    GPU_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++)
        if (first + round * GPU_THREADS < cut.vectors)
            to[first + round * GPU_THREADS] = loaded[round];

    uint64_t offset;
    if (gpu_loose_byte(cut, &offset))
        destination[offset] = source[offset];
}

GPU_KERNEL
{
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), source = GPU_VIEW(GPU_SOURCE);
    const uint64_t size = arguments.options.rows.size, width = arguments.options.rows.width;
    const uint64_t bytes = GPU_ELEMENT_COUNT() * size;
    const uint64_t to = (uint64_t)destination.start, from = (uint64_t)source.start;
    const bool dense = destination.stride == width && source.stride == width;
    if (dense && (to ^ from) % 16 == 0) {
        gpu_copy_dense(destination.start, source.start, bytes);
        return;
    }
    const uint64_t to_pitch = destination.stride * size, from_pitch = source.stride * size;
    const uint32_t word = gpu_word_size(to | from | to_pitch | from_pitch | width * size);
    const uint64_t words = bytes / word, row_words = width * size / word;
    GPU_NO_UNROLL
    GPU_FOR_GRID (i, words) {
        const uint64_t row = dense ? 0 : i / row_words, column = (i - row * row_words) * word;
        GPU_MOVE_WORD(word, destination.start + row * to_pitch + column, GPU_GLOBAL,
                      source.start + row * from_pitch + column);
    }
}
