/* Inclusive sums. The peers add floats in any order, and gpucore in its fixed one. */
#include "../peers.h"

#include <numeric>
#ifdef __CUDACC__
#include <cub/device/device_scan.cuh>
#else
#include <thrust/scan.h>
#endif

template <class T> static void scan(Bench &bench)
{
    std::vector<T> values = exact_values<T>(bench.count);
    const auto in = bench.input(values);
    std::partial_sum(values.begin(), values.end(), values.begin());
    const auto out = bench.output(std::move(values));

    bench.ours(gpuc_cmd_scan(out.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, in.data, out.data, count, stream);
    });
#else
    add_thrust(bench,
               [=](auto policy) { thrust::inclusive_scan(policy, in.data, in.end(), out.data); });
    add_par_unseq(bench,
                  [=](auto policy) { std::inclusive_scan(policy, in.data, in.end(), out.data); });
    add_copy_limit(bench, out.view, in.view, 0);
#endif
}

static const Rows rows = {
    {"scan i32", scan<int32_t>, {{26, 1.6}, {20, 2.5}, {10, 1}}, {{28, 1.05}}},
    {"scan f32", scan<float>, {{26, 1.2}, {10, 1}}, {{28, 1}}},
};
