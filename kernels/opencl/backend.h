/* The words that kernel bodies are written in (kernels/gpu/common.h), for OpenCL C 1.2. */
#pragma once

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GPU_HAS_DOUBLE 1
#else
#define GPU_HAS_DOUBLE 0
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

/* Macros, because some drivers' own headers have these typedefs, and C99 forbids a second. */
#define int8_t char
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

#define GPU_FUNCTION static inline __attribute__((always_inline))
/* Dozens of inlined copies of an operator on structs crash LLVM 15's vectoriser. */
#define GPU_LARGE_FUNCTION static __attribute__((noinline))
#define GPU_GLOBAL __global
#define GPU_LOCAL __local
#define GPU_SHARED __local
#define GPU_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define GPU_UNROLL _Pragma("unroll")
#define GPU_NO_UNROLL _Pragma("unroll 1")
#define GPU_THREAD ((uint)get_local_id(0))
#define GPU_BLOCK ((uint)get_group_id(0))
#define GPU_BLOCKS ((uint)get_num_groups(0))
/* Global memory too, as in CUDA: in place, a thread overwrites what others of its block read. */
#define GPU_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define GPU_WARP_BARRIER GPU_BARRIER
/* PoCL copies a kernel's exit for each branch that leads to it from a barrier, and then sends every
 * thread down the first one's branch. Whether any does depends on the processor. */
#define GPU_LEAVE_TOGETHER GPU_BARRIER
#define GPU_LOOK_BACK 0
#define GPU_HAS_WARPS 0
#define gpu_whole_warp(holds) false

/* A struct cannot carry a buffer, so each operand's is an argument of its own, NULL if absent. */
#define GPU_MEMORY(number) __global uchar *gpu_memory_##number
#define GPU_KERNEL                                                                                \
    __kernel __attribute__((reqd_work_group_size(GPU_THREADS, 1, 1))) void GPU_NAME(              \
        GPU_MEMORY(0), GPU_MEMORY(1), GPU_MEMORY(2), GPU_MEMORY(3), GPU_MEMORY(4), GPU_MEMORY(5), \
        GPU_MEMORY(6), GPU_MEMORY(7), GPU_MEMORY(8), GPU_MEMORY(9), GPU_MEMORY(10),               \
        GPU_MEMORY(11), const gpu_arguments arguments)
#define GPU_CROWDED_KERNEL(threads) GPU_KERNEL

// clang-format off
#define GPU_ADDRESS(operand)                                             \
    (((operand) == 0 ? gpu_memory_0 : (operand) == 1 ? gpu_memory_1 :    \
      (operand) == 2 ? gpu_memory_2 : (operand) == 3 ? gpu_memory_3 :    \
      (operand) == 4 ? gpu_memory_4 : (operand) == 5 ? gpu_memory_5 :    \
      (operand) == 6 ? gpu_memory_6 : (operand) == 7 ? gpu_memory_7 :    \
      (operand) == 8 ? gpu_memory_8 : (operand) == 9 ? gpu_memory_9 :    \
      (operand) == 10 ? gpu_memory_10 : gpu_memory_11) + arguments.operands[operand].at)
// clang-format on

typedef uint4 gpu_vector;

GPU_FUNCTION uint gpu_popcount(uint bits)
{
    return popcount(bits);
}

#define gpu_leading_zeros(bits) ((uint)clz((ulong)(bits)))
#define gpu_byte(word, index) ((word) >> 8 * (index)&0xff)
#define gpu_multiply_high(a, b) mul_hi((ulong)(a), (ulong)(b))
#define GPU_ATOMIC_ADD atomic_add
#define GPU_ATOMIC_MAX atomic_max
#define GPU_ATOMIC_AND atomic_and
#define GPU_ATOMIC_OR atomic_or
#define GPU_ATOMIC_EXCHANGE atomic_xchg
#define GPU_ATOMIC_MIN atomic_min
#define GPU_ATOMIC_REPLACE atomic_cmpxchg
#define GPU_ATOMIC_LOAD(word) atomic_or(word, 0u) /* OpenCL 1.2 has no other that may race */
#define GPU_ATOMIC_MIN64 atom_min
#define gpu_square_root sqrt

GPU_FUNCTION float gpu_from_f16(ushort bits)
{
    return vload_half(0, (const half *)&bits);
}

GPU_FUNCTION ushort gpu_to_f16(float number)
{
    ushort bits;
    vstore_half_rte(number, 0, (half *)&bits);
    return bits;
}
