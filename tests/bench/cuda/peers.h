/* Adds sides to a row on a card. They queue on the row's own stream, and do not wait. */
#pragma once

#include "../bench.h"

#include <cub/version.cuh>
#include <cuda_runtime.h>
#include <stdexcept>
#include <thrust/system/cuda/execution_policy.h>

/* Marks what peers call on the device. */
#define ON_DEVICE __host__ __device__

inline void require_cuda(cudaError_t status)
{
    if (status != cudaSuccess)
        throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

inline cudaStream_t native_stream(const Bench &bench)
{
    return static_cast<cudaStream_t>(gpuc_stream_native(bench.stream.get()));
}

/* Never NULL, which CUB would take for a question about the size. */
inline void *peer_scratch(Bench &bench, size_t bytes)
{
    return gpuc_buffer_native(bench.allocate(GPUC_U8, bytes + 1).buffer);
}

/* `run` takes an execution policy. Only for what needs no temporary memory and returns no value;
 * with either, Thrust would wait for the card. */
template <class Run> void add_thrust(Bench &bench, Run run)
{
    const cudaStream_t stream = native_stream(bench);
    bench.sides.push_back(
        {"Thrust", Role::peer, [=] { run(thrust::cuda::par_nosync.on(stream)); }});
}

/* `run` takes scratch, its size, the count and a stream, and is called as CUB's functions are:
 * first with no scratch, for the size. A count of 32 bits gives CUB its fastest kernels. */
template <class Run> void add_cub(Bench &bench, Run run)
{
    const cudaStream_t stream = native_stream(bench);
    const int count = int(bench.count);
    size_t needed = 0;
    require_cuda(run(nullptr, needed, count, stream));
    void *const scratch = peer_scratch(bench, needed);
    const auto call = [=] {
        size_t bytes = needed;
        require_cuda(run(scratch, bytes, count, stream));
    };
    bench.sides.push_back({"CUB", Role::peer, call});
}
