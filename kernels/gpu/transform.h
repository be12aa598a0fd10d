/* A user's map over one or two inputs, a tile to a block. All operands are cut into chunks of as
 * many elements as make 16 bytes of the widest. */
#include "common.h"

#ifdef GPU_SECOND_TYPE
#define GPU_IF_SECOND(present, absent) present
#else
#define GPU_IF_SECOND(present, absent) absent
#endif

#define GPU_LENGTH                                                                          \
    GPU_MIN(GPU_MIN(GPU_PER_VECTOR(GPU_DESTINATION_SIZE), GPU_PER_VECTOR(GPU_SOURCE_SIZE)), \
            GPU_IF_SECOND(GPU_PER_VECTOR(GPU_SECOND_SIZE), 16))
#define GPU_ROUNDS (GPU_ITEMS / GPU_LENGTH)

GPU_CHUNK(gpu_result_chunk, gpu_destination, GPU_LENGTH);
GPU_CHUNK(gpu_source_chunk, gpu_source, GPU_LENGTH);
GPU_CHUNK(gpu_second_chunk, GPU_IF_SECOND(gpu_second, uint8_t), GPU_LENGTH);

GPU_KERNEL
{
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), source = GPU_VIEW(GPU_SOURCE);
    const gpu_view second = GPU_VIEW(GPU_SECOND);
    const gpu_parameter parameter = gpu_unpack_parameter(arguments.parameter);
    const uint64_t count = GPU_ELEMENT_COUNT(), first = (uint64_t)GPU_BLOCK * GPU_TILE;

    if (first + GPU_TILE > count || !GPU_CHUNKED(gpu_result_chunk, destination) ||
        !GPU_CHUNKED(gpu_source_chunk, source) ||
        GPU_IF_SECOND(!GPU_CHUNKED(gpu_second_chunk, second), false)) {
        const uint64_t end = GPU_MIN(first + GPU_TILE, count);
        GPU_NO_UNROLL
        for (uint64_t i = first + GPU_THREAD; i < end; i += GPU_THREADS)
            GPU_ELEMENT(gpu_destination, destination, i) = gpu_canonical(
                GPU_CALL(GPU_READ_SOURCE(GPU_ELEMENT(gpu_source, source, i)),
                         GPU_READ_SECOND(GPU_ELEMENT(gpu_second, second, i)), i, count, parameter));
        return;
    }

    /* All loads come first: the destination may be a source, so none could pass a store. */
    const uint64_t start = first + GPU_THREAD * GPU_LENGTH;
    gpu_source_chunk sources[GPU_ROUNDS];
    GPU_IF_SECOND(gpu_second_chunk seconds[GPU_ROUNDS], );
    GPU_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++) {
        const uint64_t i = start + round * GPU_THREADS * GPU_LENGTH;
        sources[round] = GPU_CHUNK_AT(gpu_source_chunk, gpu_source, source, i);
        GPU_IF_SECOND(seconds[round] = GPU_CHUNK_AT(gpu_second_chunk, gpu_second, second, i), );
    }
    GPU_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++) {
        const uint64_t i = start + round * GPU_THREADS * GPU_LENGTH;
        gpu_result_chunk results;
        GPU_UNROLL
        for (uint32_t j = 0; j < GPU_LENGTH; j++)
            results.at[j] = gpu_canonical(GPU_CALL(GPU_READ_SOURCE(sources[round].at[j]),
                                                   GPU_READ_SECOND(seconds[round].at[j]), i + j,
                                                   count, parameter));
        GPU_CHUNK_AT(gpu_result_chunk, gpu_destination, destination, i) = results;
    }
}
