/* CUDA's side of kernels/gpu/common.h. It includes no header, so NVRTC needs none. */
#pragma once

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;

#define GPU_FUNCTION static __device__ __forceinline__
#define GPU_LARGE_FUNCTION GPU_FUNCTION
/* Unless it is told that one resident block will do, ptxas may spill to fit in another. */
#define GPU_KERNEL GPU_CROWDED_KERNEL(GPU_THREADS)
#define GPU_CROWDED_KERNEL(threads)                                                                \
    extern "C" __global__ void __launch_bounds__(GPU_THREADS,                                      \
                                                 GPU_MIN(GPU_MAX((threads) / GPU_THREADS, 1), 16)) \
        GPU_NAME(const gpu_arguments arguments)
/* A pointer among a kernel's arguments is known to be global. Saying so of an integer, with
 * __cvta_global_to_generic, sends the compiler of CUDA 13.0 into an endless loop. */
#define GPU_OPERAND_START uint8_t *
#define GPU_ADDRESS(operand) (arguments.operands[operand].at)

#define GPU_GLOBAL
#define GPU_LOCAL
#define GPU_SHARED __shared__
#define GPU_ALIGNED(bytes) alignas(bytes)
#define GPU_UNROLL _Pragma("unroll")
#define GPU_NO_UNROLL _Pragma("unroll 1")

#define GPU_THREAD threadIdx.x
#define GPU_BLOCK blockIdx.x
#define GPU_BLOCKS gridDim.x
#define GPU_BARRIER() __syncthreads()
#define GPU_WARP_BARRIER() __syncwarp()
#define GPU_LEAVE_TOGETHER() (void)0
#define GPU_LOOK_BACK 1

typedef uint4 gpu_vector;

GPU_FUNCTION uint32_t gpu_popcount(uint32_t bits)
{
    return __popc(bits);
}

#define GPU_HAS_WARPS 1
#define gpu_whole_warp(holds) __all_sync(~0u, holds)

GPU_FUNCTION gpu_vector gpu_swap(gpu_vector own)
{
    return {__shfl_xor_sync(~0u, own.x, 1), __shfl_xor_sync(~0u, own.y, 1),
            __shfl_xor_sync(~0u, own.z, 1), __shfl_xor_sync(~0u, own.w, 1)};
}

#define GPU_HAS_DOUBLE 1
#define gpu_leading_zeros(bits) ((uint32_t)__clzll((long long)(bits)))
#define gpu_byte(word, index) __byte_perm(word, 0, 0x4440 + (index))
#define gpu_multiply_high __umul64hi
#define GPU_ATOMIC_ADD atomicAdd
#define GPU_ATOMIC_MAX atomicMax
#define GPU_ATOMIC_AND atomicAnd
#define GPU_ATOMIC_OR atomicOr
#define GPU_ATOMIC_EXCHANGE atomicExch
#define GPU_ATOMIC_MIN atomicMin
#define GPU_ATOMIC_REPLACE atomicCAS
#define GPU_ATOMIC_LOAD(word) (*(const volatile uint32_t *)(word))
#define GPU_ATOMIC_MIN64(word, value) atomicMin((unsigned long long *)(word), value)
#define gpu_square_root(number) \
    (sizeof(number) == 4 ? __fsqrt_rn((float)(number)) : __dsqrt_rn(number))

GPU_FUNCTION float gpu_from_f16(uint16_t bits)
{
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
}

GPU_FUNCTION uint16_t gpu_to_f16(float number)
{
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(number));
    return bits;
}
