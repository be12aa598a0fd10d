/* ---- The loops at each width ---- */
#include "loops.h"

#include "vector/portable.h"
#ifdef __x86_64__
#include "vector/avx2.h"
#include "vector/avx512.h"
#endif

GPUC__SHARED const gpuc__loops *gpuc__loops_for(int width)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (width == GPUC_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return &gpuc__loops_avx2;
    if (width == GPUC_AVX512 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &gpuc__loops_avx512;
#endif
    return width == GPUC_PORTABLE ? &gpuc__loops_portable : NULL;
}

GPUC__SHARED void gpuc__stream_fence(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}
