/* Gather, scatter, histogram and bounds. */
#include "../peers.h"

#include <algorithm>
#include <numeric>
#include <thrust/binary_search.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>
#ifdef __CUDACC__
#include <cub/device/device_histogram.cuh>
#endif

enum class Order { shuffled, ascending };

/* A permutation, since no peer says which of two elements with one index wins. */
template <class Index> static std::vector<Index> permutation(size_t count, Order order)
{
    std::vector<Index> indices(count);
    std::iota(indices.begin(), indices.end(), Index(0));
    for (size_t i = 1; order == Order::shuffled && i < count; i++)
        std::swap(indices[i], indices[(random_bits(1, i) >> 32) * (i + 1) >> 32]);
    return indices;
}

template <class T, Order order> static void gather(Bench &bench)
{
    const std::vector<T> values = random_values<T>(bench.count, 0, INT32_MAX);
    const std::vector<T> places = permutation<T>(bench.count, order);
    std::vector<T> expected(bench.count);
    for (size_t i = 0; i < bench.count; i++)
        expected[i] = values[places[i]];
    const auto in = bench.input(values), indices = bench.input(places);
    const auto out = bench.output(std::move(expected));

    bench.ours(gpuc_cmd_gather(out.view, in.view, indices.view, nullptr));
    add_thrust(bench, [=](auto policy) {
        thrust::gather(policy, indices.data, indices.end(), in.data, out.data);
    });
#ifndef __CUDACC__
    add_par_unseq(bench, [=](auto policy) {
        std::transform(policy, indices.data, indices.end(), out.data,
                       [table = in.data](T index) { return table[index]; });
    });
#endif
}

template <class T, Order order, bool distinct> static void scatter(Bench &bench)
{
    const std::vector<T> values = random_values<T>(bench.count, 0, INT32_MAX);
    const std::vector<T> places = permutation<T>(bench.count, order);
    std::vector<T> expected(bench.count);
    for (size_t i = 0; i < bench.count; i++)
        expected[places[i]] = values[i];
    const auto in = bench.input(values), indices = bench.input(places);
    const auto out = bench.output(std::move(expected));

    gpuc_scatter_options options = {};
    options.distinct = distinct;
    bench.ours(gpuc_cmd_scatter(out.view, in.view, indices.view, &options));
    add_thrust(bench, [=](auto policy) {
        thrust::scatter(policy, in.data, in.end(), indices.data, out.data);
    });
}

#ifndef __CUDACC__
/* Thrust has no histogram. Each thread of this loop has counts of its own. */
template <class T, class Bin>
static void add_histogram_loop(Bench &bench, Array<uint32_t> out, Array<T> in, Bin bin_of)
{
    const auto run = [=] {
        const size_t bins = out.view.count, count = in.view.count;
        uint32_t *counts = out.data;
        std::fill_n(counts, bins, 0);
#pragma omp parallel for reduction(+ : counts[:bins]) firstprivate(bin_of, in, bins)
        for (size_t i = 0; i < count; i++)
            if (const size_t bin = bin_of(in.data[i]); bin < bins)
                counts[bin]++;
    };
    bench.sides.push_back({"OpenMP loop", Role::peer, run});
}
#endif

/* The bins are 16 wide, which the peer's compiler knows, and the data lies in the first `used`. */
template <class T, int bins, int used> static void histogram(Bench &bench)
{
    const auto bin_of = [](T value) { return size_t(int64_t(value / 16)); };
    const std::vector<T> values = random_values<T>(bench.count, 0, 16 * used - 1);
    std::vector<uint32_t> expected(bins);
    for (const T value : values)
        expected[bin_of(value)]++;
    const auto in = bench.input(values);
    const auto out = bench.output(std::move(expected));

    gpuc_histogram_options options = {};
    options.lower = gpuc_int(0);
    options.upper = gpuc_int(16 * bins);
    bench.ours(gpuc_cmd_histogram(out.view, in.view, &options));
#ifndef __CUDACC__
    add_histogram_loop(bench, out, in, bin_of);
#else
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, in.data, out.data, bins + 1,
                                                   T(0), T(16 * bins), count, stream);
    });
#endif
}

template <class T> static std::vector<T> sorted_values(size_t count)
{
    std::vector<T> values = random_values<T>(count, 0, 1 << 23, 1);
    std::sort(values.begin(), values.end());
    return values;
}

static void histogram_by_edges(Bench &bench)
{
    constexpr int bins = 256;
    const std::vector<float> values = random_values<float>(bench.count, 0, 1 << 23);
    const std::vector<float> levels = sorted_values<float>(bins + 1);
    const auto bin_among = [](const float *edges, float value) {
        return size_t(std::upper_bound(edges, edges + bins + 1, value) - edges - 1);
    };
    std::vector<uint32_t> expected(bins);
    for (const float value : values)
        if (const size_t bin = bin_among(levels.data(), value); bin < bins)
            expected[bin]++;
    const auto in = bench.input(values), edges = bench.input(levels);
    const auto out = bench.output(std::move(expected));

    gpuc_histogram_options options = {};
    options.edges = edges.view;
    bench.ours(gpuc_cmd_histogram(out.view, in.view, &options));
#ifndef __CUDACC__
    add_histogram_loop(bench, out, in, [=](float value) { return bin_among(edges.data, value); });
#else
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceHistogram::HistogramRange(scratch, bytes, in.data, out.data, bins + 1,
                                                    edges.data, count, stream);
    });
#endif
}

/* As many random queries as the table has numbers. */
template <class T, bool upper> static void bound(Bench &bench)
{
    const std::vector<T> table = sorted_values<T>(bench.count);
    const std::vector<T> values = random_values<T>(bench.count, 0, 1 << 23);
    const auto search = [count = bench.count](const T *first, T value) {
        return uint32_t((upper ? std::upper_bound(first, first + count, value)
                               : std::lower_bound(first, first + count, value)) -
                        first);
    };
    std::vector<uint32_t> expected(bench.count);
    for (size_t i = 0; i < bench.count; i++)
        expected[i] = search(table.data(), values[i]);
    const auto sorted = bench.input(table), in = bench.input(values);
    const auto out = bench.output(std::move(expected));

    bench.ours((upper ? gpuc_cmd_upper_bound : gpuc_cmd_lower_bound)(out.view, sorted.view, in.view,
                                                                     nullptr));
    add_thrust(bench, [=](auto policy) {
        if constexpr (upper)
            thrust::upper_bound(policy, sorted.data, sorted.end(), in.data, in.end(), out.data);
        else
            thrust::lower_bound(policy, sorted.data, sorted.end(), in.data, in.end(), out.data);
    });
#ifndef __CUDACC__
    add_par_unseq(bench, [=](auto policy) {
        std::transform(policy, in.data, in.end(), out.data,
                       [=](T value) { return search(sorted.data, value); });
    });
#endif
}

static const Rows rows = {
    {"gather u32", gather<uint32_t, Order::shuffled>, {{24, 1}, {18, 1}, {10, 1}}, {{26, 1}}},
    {"gather u64", gather<uint64_t, Order::shuffled>, {{23, 1}}, {{26, 1}}},
    {"gather in order u32", gather<uint32_t, Order::ascending>, {{24, 1}}, {}},
    {"scatter u32",
     scatter<uint32_t, Order::shuffled, false>,
     {{24, 1}, {18, 1}, {10, 1}},
     {{26, 0}}},
    {"scatter u64", scatter<uint64_t, Order::shuffled, false>, {{23, 1}}, {}},
    {"scatter in order u32", scatter<uint32_t, Order::ascending, false>, {{24, 1}}, {}},
    {"scatter distinct u32", scatter<uint32_t, Order::shuffled, true>, {{24, 1}}, {{26, 1}}},
    {"scatter distinct u64", scatter<uint64_t, Order::shuffled, true>, {{23, 1}}, {{26, 1}}},
    {"histogram u32", histogram<uint32_t, 256, 256>, {{24, 1}, {10, 1}}, {{28, 1}}},
    {"histogram few-valued u32", histogram<uint32_t, 256, 2>, {{24, 1}}, {{28, 1}}},
    {"histogram many bins u64", histogram<uint64_t, 65536, 65536>, {{24, 1}}, {}},
    {"histogram f32", histogram<float, 256, 256>, {{24, 1}}, {{28, 1}}},
    {"histogram f64", histogram<double, 256, 256>, {{24, 1}}, {}},
    {"histogram by edges f32", histogram_by_edges, {{20, 1}}, {{26, 1}}},
    {"lower bound i32", bound<int32_t, false>, {{20, 1}, {10, 1}}, {{24, 1}}},
    {"upper bound f64", bound<double, true>, {{20, 1}}, {{24, 1}}},
};
