/* Select and unique, each keeping a random half. */
#include "../peers.h"

#include <numeric>
#ifdef __CUDACC__
#include <cub/device/device_select.cuh>
#else
#include <thrust/copy.h>
#include <thrust/unique.h>
#endif

GPUC_MAP(is_odd, bool, (in(int32_t, x)), { return x & 1; });

struct IsOdd {
    ON_DEVICE bool operator()(int32_t x) const
    {
        return x & 1;
    }
};

struct Packing {
    Array<int32_t> in, out;
    Array<uint64_t> count;

    template <class Keeps> Packing(Bench &bench, const std::vector<int32_t> &values, Keeps keeps)
    {
        std::vector<int32_t> kept;
        for (size_t i = 0; i < values.size(); i++)
            if (keeps(i))
                kept.push_back(values[i]);
        in = bench.input(values);
        count = bench.output<uint64_t>({kept.size()});
        out = bench.output(std::move(kept), values.size());
    }

    /* Takes the end that a peer on the CPU returns. */
    void ends_at(const int32_t *end) const
    {
        *count.data = uint64_t(end - out.data);
    }

    template <class Keeps> void add_branchless_loop(Bench &bench, Keeps keeps) const
    {
        const auto run = [keeps, self = *this] {
            int32_t *end = self.out.data;
            for (size_t i = 0; i < self.in.view.count; i++) {
                const bool kept = keeps(i);
                *end = self.in.data[i];
                end += kept;
            }
            self.ends_at(end);
        };
        bench.sides.push_back({"serial loop", Role::yardstick, run, 1.8});
    }
};

static void select_by_predicate(Bench &bench)
{
    const auto values = random_values<int32_t>(bench.count, 0, INT32_MAX);
    const Packing job(bench, values, [&](size_t i) { return values[i] % 2 == 1; });
    const auto in = job.in, out = job.out;

    gpuc_select_options options = {};
    options.predicate = &is_odd;
    bench.ours(gpuc_cmd_select(out.view, job.count.view, in.view, &options));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceSelect::If(scratch, bytes, in.data, out.data, job.count.data, count,
                                     IsOdd(), stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        job.ends_at(thrust::copy_if(policy, in.data, in.end(), out.data, IsOdd()));
    });
    add_par_unseq(bench, [=](auto policy) {
        job.ends_at(std::copy_if(policy, in.data, in.end(), out.data, IsOdd()));
    });
    job.add_branchless_loop(bench, [=](size_t i) { return IsOdd()(in.data[i]); });
#endif
}

static void select_by_flags(Bench &bench)
{
    const auto values = random_values<int32_t>(bench.count, 0, INT32_MAX);
    const auto chosen = random_values<uint8_t>(bench.count, 0, 1, 1);
    const Packing job(bench, values, [&](size_t i) { return chosen[i] != 0; });
    const auto in = job.in, out = job.out;
    const auto flags = bench.input(chosen);

    gpuc_select_options options = {};
    options.flags = flags.view;
    bench.ours(gpuc_cmd_select(out.view, job.count.view, in.view, &options));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceSelect::Flagged(scratch, bytes, in.data, flags.data, out.data,
                                          job.count.data, count, stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        const auto is_set = [](uint8_t flag) { return flag != 0; };
        job.ends_at(thrust::copy_if(policy, in.data, in.end(), flags.data, out.data, is_set));
    });
    add_par_unseq(bench, [=](auto policy) {
        const auto is_set = [=](const int32_t &x) { return flags.data[&x - in.data] != 0; };
        job.ends_at(std::copy_if(policy, in.data, in.end(), out.data, is_set));
    });
    job.add_branchless_loop(bench, [=](size_t i) { return flags.data[i] != 0; });
#endif
}

static void unique(Bench &bench)
{
    auto values = random_values<int32_t>(bench.count, 0, 1);
    std::partial_sum(values.begin(), values.end(), values.begin());
    const Packing job(bench, values, [&](size_t i) { return !i || values[i] != values[i - 1]; });
    const auto in = job.in, out = job.out;

    bench.ours(gpuc_cmd_unique(out.view, job.count.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceSelect::Unique(scratch, bytes, in.data, out.data, job.count.data, count,
                                         stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        job.ends_at(thrust::unique_copy(policy, in.data, in.end(), out.data));
    });
    add_par_unseq(bench, [=](auto policy) {
        job.ends_at(std::unique_copy(policy, in.data, in.end(), out.data));
    });
    job.add_branchless_loop(bench, [=](size_t i) { return !i || in.data[i] != in.data[i - 1]; });
#endif
}

static const Rows rows = {
    {"select predicate i32", select_by_predicate, {{26, 12}, {10, 1}}, {{28, 1}}},
    {"select flags i32", select_by_flags, {{26, 12}, {10, 1}}, {{28, 1}}},
    {"unique i32", unique, {{26, 12}, {10, 1}}, {{28, 1}}},
};
