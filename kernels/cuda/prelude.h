/* What a user's function may name. It is C, and NVRTC compiles C++. */
#pragma once

#include "backend.h"

#define GPUC_CONSTANT_MEMORY __device__ const
#define _Bool bool
#define restrict __restrict__

/* C++ would choose the overload for float, where C goes on in double. */
#define sqrt(x) __dsqrt_rn((double)(x))
#define sqrtf(x) __fsqrt_rn((float)(x))

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_EPSILON 0x1p-23f
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define INT32_C(number) number
#define UINT32_C(number) number##U
#define INT64_C(number) number##L
#define UINT64_C(number) number##UL
