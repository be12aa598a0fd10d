/* Small kernels that are sound when `bad` is 0 and have one fault when it is not. Each gets 64
 * threads a block, `out` of 64 zeroed words, and `fresh` of 64 words that nothing has written. */
#include <assert.h>

#define KERNEL(name)                                                \
    extern "C" __global__ void name([[maybe_unused]] unsigned *out, \
                                    [[maybe_unused]] unsigned *fresh, unsigned bad)
#define THREAD threadIdx.x

KERNEL(past_the_end)
{
    out[THREAD + bad] = 1;
}

KERNEL(before_the_start)
{
    fresh[THREAD] = out[(int)THREAD - (int)bad];
}

KERNEL(past_shared)
{
    __shared__ unsigned first[64], second[64];
    second[THREAD] = 0;
    first[THREAD + bad] = THREAD;
    __syncthreads();
    out[THREAD] = first[63 - THREAD] + second[63 - THREAD];
}

KERNEL(past_local)
{
    unsigned table[16];
    for (unsigned i = 0; i < 16; i++)
        table[i] = out[THREAD] + i;
    out[THREAD] = table[THREAD % 16 + bad];
}

KERNEL(misaligned)
{
    if (THREAD < 8)
        ((uint4 *)(out + bad))[THREAD] = make_uint4(1, 2, 3, 4);
}

KERNEL(read_after_write)
{
    __shared__ unsigned words[64];
    words[THREAD] = 0;
    __syncthreads();
    words[THREAD] = out[THREAD];
    if (!bad)
        __syncthreads();
    out[THREAD] = words[63 - THREAD];
}

KERNEL(write_after_read)
{
    __shared__ unsigned word;
    if (THREAD == 0)
        word = out[0];
    __syncthreads();
    out[THREAD] = word;
    if (!bad)
        __syncthreads();
    if (THREAD == 63)
        word = 2;
    __syncthreads();
    out[THREAD] += word;
}

KERNEL(within_a_warp)
{
    __shared__ unsigned words[64];
    words[THREAD] = THREAD;
    if (!bad)
        __syncwarp();
    out[THREAD] = words[THREAD ^ 1];
}

KERNEL(half_a_warp_synced)
{
    __shared__ unsigned words[64];
    words[THREAD] = THREAD;
    __syncwarp();
    words[THREAD] = out[THREAD];
    if (THREAD % 32 < 16) {
        __syncwarp(0xFFFF);
        out[THREAD] = words[THREAD ^ (bad ? 16 : 8)];
    }
}

KERNEL(neighbouring_bytes)
{
    ((unsigned char *)out)[THREAD >> bad] = (unsigned char)THREAD;
}

KERNEL(byte_within_a_vector)
{
    if (THREAD == 0)
        *(uint4 *)out = make_uint4(1, 2, 3, 4);
    if (THREAD == 40)
        ((unsigned char *)out)[16 - bad] = 1;
}

KERNEL(plain_beside_atomic)
{
    if (THREAD == 40 && bad)
        out[0] = 1;
    else
        atomicAdd(out, 1);
}

KERNEL(barrier_skipped)
{
    if (THREAD < 64 - bad)
        __syncthreads();
}

KERNEL(two_barriers)
{
    if (THREAD < 64 - 32 * bad)
        out[THREAD] = __syncthreads_count(1);
    else
        fresh[THREAD] = __syncthreads_or(1);
}

KERNEL(lane_never_comes)
{
    if (THREAD % 32 < 16)
        out[THREAD] = __shfl_xor_sync(bad ? ~0u : 0xFFFF, THREAD, 1);
    __syncthreads();
}

KERNEL(lane_outside_its_mask)
{
    out[THREAD] = __ballot_sync(~bad, THREAD & 1);
}

KERNEL(shuffle_from_absent_lane)
{
    if (THREAD % 32 < 16)
        out[THREAD] = __shfl_sync(0xFFFF, THREAD, 15 + bad);
}

KERNEL(fresh_global)
{
    if (THREAD < 64 - bad)
        fresh[THREAD] = 1;
    __syncthreads();
    out[THREAD] = fresh[63 - THREAD] + 1;
}

/* The sound form loads garbage too, passes it round, and drops it. */
KERNEL(fresh_shared)
{
    __shared__ unsigned first[64], second[64];
    if (THREAD < 40)
        first[THREAD] = THREAD;
    __syncthreads();
    second[THREAD] = first[THREAD ^ 1] * 3;
    __syncthreads();
    unsigned value = __shfl_xor_sync(~0u, second[THREAD ^ 2], 4);
    out[THREAD] = THREAD < 40 + bad ? value : 0;
}

KERNEL(fresh_index)
{
    out[(bad ? fresh : out)[THREAD] % 2 + THREAD] = 1;
}

KERNEL(fresh_condition)
{
    if ((bad ? fresh : out)[THREAD])
        atomicAdd(out + THREAD, 1);
}

KERNEL(fresh_counter)
{
    atomicAdd(bad ? fresh : out, 1);
}

KERNEL(waits_for_nothing)
{
    if (THREAD == 63)
        atomicExch(out, 1);
    while (((volatile unsigned *)out)[bad] == 0)
        __nanosleep(20);
}

KERNEL(waits_for_two)
{
    volatile unsigned *flags = out;
    if (THREAD == 0) {
        for (unsigned seen = 0, i = 0; !seen; i++)
            seen = flags[i % 2];
        flags[2] = 1;
    } else if (THREAD == 1) {
        while (bad && !flags[2])
            ;
        flags[1] = 1;
    }
}

/* An atomic that changes nothing, over and over, is no wait while there is data to get through. */
KERNEL(repeats_an_atomic)
{
    for (unsigned i = 0; i < 2000; i++)
        atomicMax(out, out[1 + i % 63]);
    while (bad && !atomicOr(out, 0))
        ;
}

KERNEL(read_only_cache)
{
    out[THREAD] = __ldg(out + THREAD) + 1;
    __syncthreads();
    fresh[THREAD] = bad ? __ldg(out + 63 - THREAD) : out[63 - THREAD];
}

KERNEL(asserts)
{
    assert(THREAD + bad < 64);
}

KERNEL(traps)
{
    if (THREAD + bad == 64)
        __trap();
}
