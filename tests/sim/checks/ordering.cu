/* Kernels whose blocks talk to each other, each with switches that seed a fault. */
#include "ordering.h"

enum { NOTHING_YET, HAS_TOTAL, HAS_PREFIX };

__device__ static unsigned scan_block(unsigned value, unsigned *total)
{
    __shared__ unsigned of_warp[SCAN_THREADS / 32];
    unsigned lane = threadIdx.x % 32, sum = value;
    for (unsigned step = 1; step < 32; step *= 2) {
        unsigned other = __shfl_up_sync(~0u, sum, step);
        sum += lane >= step ? other : 0;
    }
    if (lane == 31)
        of_warp[threadIdx.x / 32] = sum;
    __syncthreads();
    *total = 0;
    for (unsigned warp = 0; warp < SCAN_THREADS / 32; warp++) {
        sum += warp < threadIdx.x / 32 ? of_warp[warp] : 0;
        *total += of_warp[warp];
    }
    return sum - value;
}

__device__ static void publish(tile_state *state, unsigned which, unsigned value, unsigned faults)
{
    if (faults & VOLATILE_VALUES)
        *(volatile unsigned *)&state->values[which] = value;
    else
        state->values[which] = value;
    if (faults & RELEASE_AND_ACQUIRE) {
        asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(&state->status), "r"(which) : "memory");
        return;
    }
    if (faults & BLOCK_FENCE)
        __threadfence_block();
    else if (!(faults & NO_WRITER_FENCE))
        __threadfence();
    *(volatile unsigned *)&state->status = which;
}

__device__ static unsigned await(tile_state *state, unsigned *value, unsigned faults)
{
    unsigned status;
    do {
        if (faults & RELEASE_AND_ACQUIRE)
            asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                         : "=r"(status)
                         : "l"(&state->status)
                         : "memory");
        else
            status = *(volatile unsigned *)&state->status;
    } while (status == NOTHING_YET);
    if (!(faults & (NO_READER_FENCE | RELEASE_AND_ACQUIRE)))
        __threadfence();
    *value = faults & VOLATILE_VALUES ? *(volatile unsigned *)&state->values[status]
                                      : state->values[status];
    return status;
}

__device__ static unsigned look_back(tile_state *states, unsigned tile, unsigned total,
                                     unsigned faults)
{
    unsigned prefix = 0, value, status = HAS_TOTAL, steps = 0;
    publish(&states[tile], HAS_TOTAL, total, faults);
    while (steps < tile && status != HAS_PREFIX) {
        status = await(&states[tile - ++steps], &value, faults);
        prefix += faults & SHORT_SIGHTED && steps > 16 ? 0 : value;
    }
    publish(&states[tile], HAS_PREFIX, prefix + total, faults);
    return prefix;
}

/* The sum of what comes before this thread's, over the whole grid. */
__device__ static unsigned scan_grid(unsigned value, tile_state *states, unsigned tile,
                                     unsigned faults)
{
    __shared__ unsigned prefix;
    unsigned total, before = scan_block(value, &total);
    if (threadIdx.x == 0)
        prefix = look_back(states, tile, total, faults);
    __syncthreads();
    return before + prefix;
}

__device__ static unsigned take_tile(unsigned *ticket, unsigned faults)
{
    __shared__ unsigned tile;
    if (threadIdx.x == 0)
        tile = faults & TILE_FROM_BLOCK_INDEX ? blockIdx.x : atomicAdd(ticket, 1);
    __syncthreads();
    return tile;
}

extern "C" __global__ void scan(uint4 *data, tile_state *states, unsigned *ticket, unsigned faults)
{
    unsigned tile = take_tile(ticket, faults), index = tile * SCAN_THREADS + threadIdx.x;
    uint4 own = data[index];
    own.x += scan_grid(own.x + own.y + own.z + own.w, states, tile, faults);
    own.y += own.x;
    own.z += own.y;
    own.w += own.z;
    data[index] = own;
}

/* In place: a block writes where blocks far behind it have read, and only the look-back's chain of
 * releases says that they are done. */
extern "C" __global__ void keep_odd(unsigned *data, tile_state *states, unsigned *ticket,
                                    unsigned faults)
{
    unsigned tile = take_tile(ticket, faults), value = data[tile * SCAN_THREADS + threadIdx.x];
    unsigned place = scan_grid(value % 2, states, tile, faults);
    if (value % 2)
        data[place] = value;
}

/* The last block to finish adds up what the others left. */
extern "C" __global__ void sum_by_last(unsigned *data, tile_state *states, unsigned *ticket,
                                       unsigned faults)
{
    __shared__ bool is_last;
    unsigned total;
    scan_block(data[blockIdx.x * SCAN_THREADS + threadIdx.x], &total);
    if (threadIdx.x == 0) {
        states[blockIdx.x].status = total;
        if (!(faults & NO_WRITER_FENCE))
            __threadfence();
        is_last = atomicAdd(ticket, 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last)
        return;
    scan_block(threadIdx.x < gridDim.x ? states[threadIdx.x].status : 0, &total);
    if (threadIdx.x == 0)
        data[0] = total;
}

/* Store, fence, load: with the fence, at least one of a pair of blocks sees the other's store. */
extern "C" __global__ void pair_off(unsigned *data, tile_state *states, unsigned *, unsigned faults)
{
    if (threadIdx.x)
        return;
    *(volatile unsigned *)&states[blockIdx.x].status = 1;
    if (!(faults & NO_WRITER_FENCE))
        __threadfence();
    data[blockIdx.x] = *(volatile unsigned *)&states[blockIdx.x ^ 1].status;
}

/* A lock that lanes of one warp contend for, which only independent lanes can get through. */
extern "C" __global__ void count_under_lock(unsigned *data, tile_state *, unsigned *lock,
                                            unsigned faults)
{
    if (threadIdx.x >= 3)
        return;
    while (atomicCAS(lock, 0, 1))
        ;
    __threadfence();
    data[0]++;
    if (!(faults & NO_WRITER_FENCE))
        __threadfence();
    atomicExch(lock, 0);
}
