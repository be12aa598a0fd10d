/* The float scan beside CUB's repeatable one, whose bits hold on one card alone. CUB 3.0 lacks it,
 * so bench.mk gives this file a newer CUB, where `make setup` has installed one. */
#include "peers.h"

#if CUB_VERSION >= 300500

#include <cub/device/device_scan.cuh>
#include <cuda/execution>
#include <numeric>

/* This call takes its scratch from the card's pool, which would give it back at every wait. */
static void keep_pooled_memory()
{
    int card;
    cudaMemPool_t pool;
    uint64_t all = UINT64_MAX;
    require_cuda(cudaGetDevice(&card));
    require_cuda(cudaDeviceGetMemPool(&pool, card));
    require_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
}

static void scan(Bench &bench)
{
    std::vector<float> values = exact_values<float>(bench.count);
    const auto in = bench.input(values);
    std::partial_sum(values.begin(), values.end(), values.begin());
    const auto out = bench.output(std::move(values));

    bench.ours(gpuc_cmd_scan(out.view, in.view, nullptr));
    keep_pooled_memory();
    const auto run = [in, out, count = int(bench.count), stream = native_stream(bench)] {
        const cuda::std::execution::env demands = {
            cuda::stream_ref(stream),
            cuda::execution::require(cuda::execution::determinism::run_to_run)};
        require_cuda(cub::DeviceScan::InclusiveSum(in.data, out.data, count, demands));
    };
    bench.sides.push_back({"CUB repeatable", Role::peer, run});
}

static const Rows rows = {{"scan f32, repeatable", scan, {}, {{28, 1.15}}}};

#endif
