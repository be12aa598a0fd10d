/* Sums. The peers add floats in any order, and gpucore in its fixed one. */
#include "../peers.h"

#include <numeric>
#ifdef __CUDACC__
#include <cub/device/device_reduce.cuh>
#else
#include <thrust/reduce.h>
#endif

template <class T> static void reduce(Bench &bench)
{
    const std::vector<T> values = exact_values<T>(bench.count);
    const auto in = bench.input(values);
    const auto sum = bench.output<T>({std::accumulate(values.begin(), values.end(), T(0))});

    bench.ours(gpuc_cmd_reduce(sum.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceReduce::Sum(scratch, bytes, in.data, sum.data, count, stream);
    });
#else
    add_thrust(bench, [=](auto policy) { *sum.data = thrust::reduce(policy, in.data, in.end()); });
    add_par_unseq(bench, [=](auto policy) { *sum.data = std::reduce(policy, in.data, in.end()); });
    add_read_limit(bench, in.view, 0.95);
#endif
}

static const Rows rows = {
    {"reduce i32", reduce<int32_t>, {{26, 0}, {10, 1}}, {{28, 1}}},
    {"reduce f32", reduce<float>, {{26, 0}, {10, 1}}, {{28, 1}}},
};
