/* A user's function of an index, with neighbouring threads on neighbouring indices. */
#include "common.h"

GPU_KERNEL
{
    const gpu_parameter parameter = gpu_unpack_parameter(arguments.parameter);
    const uint64_t count = GPU_ELEMENT_COUNT();
    GPU_NO_UNROLL
    GPU_FOR_GRID (i, count)
        GPU_CALL(0, 0, i, count, parameter);
}
