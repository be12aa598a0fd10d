/* Fill and sequence, which only write. CUB has neither but through Thrust. */
#include "../peers.h"

#include <numeric>
#include <thrust/fill.h>
#include <thrust/sequence.h>

static void fill(Bench &bench)
{
    const auto out = bench.output(std::vector<int32_t>(bench.count, 7));

    bench.ours(gpuc_cmd_fill(out.view, gpuc_int(7)));
    add_thrust(bench, [=](auto policy) { thrust::fill(policy, out.data, out.end(), 7); });
#ifndef __CUDACC__
    add_par_unseq(bench, [=](auto policy) { std::fill(policy, out.data, out.end(), 7); });
    add_fill_limit(bench, out.view, 0.95);
#endif
}

static void sequence(Bench &bench)
{
    std::vector<int32_t> expected(bench.count);
    std::iota(expected.begin(), expected.end(), 0);
    const auto out = bench.output(std::move(expected));

    bench.ours(gpuc_cmd_sequence(out.view, nullptr));
    add_thrust(bench, [=](auto policy) { thrust::sequence(policy, out.data, out.end()); });
#ifndef __CUDACC__
    /* std::iota takes no policy. */
    add_par_unseq(bench, [=](auto policy) {
        std::for_each(policy, out.data, out.end(), [first = out.data](int32_t &element) {
            element = int32_t(&element - first);
        });
    });
    add_fill_limit(bench, out.view, 0.95);
#endif
}

static const Rows rows = {
    {"fill i32", fill, {{26, 1.25}, {10, 1}}, {{28, 1}}},
    {"sequence i32", sequence, {{26, 1.25}, {10, 1}}, {{28, 1}}},
};
