#include "expressions.h"

#define DEFINE_KERNEL(name, type, expression)                                   \
    extern "C" __global__ void name(uint64_t *results, const ulonglong2 *pairs) \
    {                                                                           \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                     \
        results[i] = evaluate_##name(pairs[i].x, pairs[i].y);                   \
    }

EXACT_EXPRESSIONS(DEFINE_KERNEL)
CLOSE_EXPRESSIONS(DEFINE_KERNEL)
