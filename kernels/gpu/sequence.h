/* Element i is start + step * ((i / batch) % period). A thread divides once for each chunk, and
 * counts on from there. */
#include "common.h"

#define GPU_LENGTH GPU_PER_VECTOR(GPU_DESTINATION_SIZE)

GPU_CHUNK(gpu_chunk, gpu_destination, GPU_LENGTH);

GPU_FUNCTION gpu_chunk gpu_sequence_chunk(gpu_sequence_options options, gpu_destination start,
                                          uint64_t index)
{
    const gpu_destination step = gpu_unpack_destination(&options.step);
    uint64_t k = options.batch == 1 ? index : index / options.batch;
    uint64_t repeats = index - k * options.batch;
    if (k >= options.period)
        k %= options.period;

    gpu_chunk chunk;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_LENGTH; i++) {
        chunk.at[i] = gpu_canonical(start + step * (gpu_destination)k);
        if (++repeats == options.batch) {
            repeats = 0;
            k = k + 1 == options.period ? 0 : k + 1;
        }
    }
    return chunk;
}

GPU_KERNEL
{
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION);
    const gpu_destination start = gpu_unpack_destination(arguments.value);
    const uint64_t count = GPU_ELEMENT_COUNT(), first = (uint64_t)GPU_BLOCK * GPU_TILE;
    const bool whole = first + GPU_TILE <= count && GPU_CHUNKED(gpu_chunk, destination);

    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD * GPU_LENGTH; i < GPU_TILE; i += GPU_THREADS * GPU_LENGTH) {
        const gpu_chunk chunk = gpu_sequence_chunk(arguments.options.sequence, start, first + i);
        if (whole) {
            GPU_CHUNK_AT(gpu_chunk, gpu_destination, destination, first + i) = chunk;
            continue;
        }
        GPU_UNROLL
        for (uint32_t j = 0; j < GPU_LENGTH; j++)
            if (first + i + j < count)
                GPU_ELEMENT(gpu_destination, destination, first + i + j) = chunk.at[j];
    }
}
