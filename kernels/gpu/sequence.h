/* Element i is start + step * k, or a user's function of k. */
#include "steps.h"

#define GPU_LENGTH GPU_PER_VECTOR(GPU_DESTINATION_SIZE)

GPU_CHUNK(gpu_chunk, gpu_destination, GPU_LENGTH);

#if GPU_IS_HALF(GPU_DESTINATION_TYPE)
typedef float gpu_term;
#define GPU_TERM(words) gpu_from_half(gpu_unpack_destination(words), GPU_DESTINATION_TYPE)
#else
#if GPU_DESTINATION_SIZE < 4
typedef uint32_t gpu_term; /* as ints, their product could overflow */
#else
typedef gpu_destination gpu_term;
#endif
#define GPU_TERM(words) gpu_unpack_destination(words)
#endif

GPU_KERNEL
{
    const gpu_sequence_options options = arguments.options.sequence;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION);
    const uint64_t count = GPU_ELEMENT_COUNT(), first = (uint64_t)GPU_BLOCK * GPU_TILE;
    const bool whole = first + GPU_TILE <= count && GPU_CHUNKED(gpu_chunk, destination);
#ifdef GPU_CALL
    const gpu_parameter parameter = gpu_unpack_parameter(arguments.parameter);
#else
    const gpu_term start = GPU_TERM(arguments.value), step = GPU_TERM(&options.step);
#endif

    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD * GPU_LENGTH; i < GPU_TILE; i += GPU_THREADS * GPU_LENGTH) {
        gpu_steps steps = gpu_steps_at(options, first + i);
        gpu_chunk chunk;
        GPU_UNROLL
        for (uint32_t j = 0; j < GPU_LENGTH; j++) {
#ifdef GPU_CALL
            if (first + i + j < count)
                chunk.at[j] = gpu_canonical(GPU_CALL(0, 0, steps.k, count, parameter));
#else
            chunk.at[j] = gpu_canonical(start + step * (gpu_term)steps.k);
#endif
            GPU_NEXT_STEP(options, steps.k, steps.repeats);
        }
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
