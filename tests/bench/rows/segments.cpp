/* Work on segments and on runs of keys, of a random length from 1 to `longest`, and partition. */
#include "../peers.h"

#include <algorithm>
#include <numeric>
#ifdef __CUDACC__
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/discard_iterator.h>
#else
#include <thrust/for_each.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/unique.h>
#endif

namespace
{
template <class T> struct Segments {
    std::vector<T> values, firsts, sums, scanned;
    std::vector<int32_t> offsets = {0}, keys, names, lengths;

    Segments(size_t count, size_t longest) : values(exact_values<T>(count))
    {
        for (size_t at = 0; at < count;) {
            const size_t length = std::min(1 + random_bits(2, at) % longest, count - at);
            names.push_back(int32_t(names.size()));
            lengths.push_back(int32_t(length));
            firsts.push_back(values[at]);
            keys.insert(keys.end(), length, names.back());
            T sum = 0;
            for (const size_t end = at + length; at < end; at++)
                scanned.push_back(sum += values[at]);
            sums.push_back(sum);
            offsets.push_back(int32_t(at));
        }
    }
};

constexpr size_t tiny = 15, huge = SIZE_MAX;
} // namespace

#ifndef __CUDACC__
/* No peer on the CPU has segments by offsets, so they get a loop over the segments. */
template <class Each> static void add_loops(Bench &bench, Array<int32_t> offsets, Each each)
{
    const auto call = [=](const int32_t &start) {
        each(&start - offsets.data, start, (&start)[1]);
    };
    add_thrust(bench, [=](auto policy) {
        thrust::for_each(policy, offsets.data, offsets.end() - 1, call);
    });
    add_par_unseq(
        bench, [=](auto policy) { std::for_each(policy, offsets.data, offsets.end() - 1, call); });
}

template <class T, size_t longest> static void scan_segments(Bench &bench)
{
    const Segments<T> data(bench.count, longest);
    const auto in = bench.input(data.values);
    const auto offsets = bench.input(data.offsets);
    const auto out = bench.output(data.scanned);
    bench.ours(gpuc_cmd_scan_segments(out.view, in.view, offsets.view, nullptr));
    add_loops(bench, offsets, [=](ptrdiff_t, int32_t start, int32_t end) {
        std::partial_sum(in.data + start, in.data + end, out.data + start);
    });
}
#endif

template <class T, size_t longest> static void reduce_segments(Bench &bench)
{
    const Segments<T> data(bench.count, longest);
    const auto in = bench.input(data.values);
    const auto offsets = bench.input(data.offsets);
    const auto out = bench.output(data.sums);
    bench.ours(gpuc_cmd_reduce_segments(out.view, in.view, offsets.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int, cudaStream_t stream) {
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in.data, out.data,
                                               int(out.view.count), offsets.data, offsets.data + 1,
                                               stream);
    });
#else
    add_loops(bench, offsets, [=](ptrdiff_t segment, int32_t start, int32_t end) {
        out.data[segment] = std::accumulate(in.data + start, in.data + end, T(0));
    });
#endif
}

template <class T, size_t longest> static void reduce_by_key(Bench &bench)
{
    const Segments<T> data(bench.count, longest);
    const auto in = bench.input(data.values), out = bench.output(data.sums, bench.count);
    const auto keys = bench.input(data.keys), names = bench.output(data.names, bench.count);
    const auto count = bench.output<uint64_t>({data.names.size()});
    bench.ours(
        gpuc_cmd_reduce_by_key(names.view, out.view, count.view, keys.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int items, cudaStream_t stream) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.data, names.data, in.data,
                                              out.data, count.data, cuda::std::plus<>(), items,
                                              stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        const auto ends =
            thrust::reduce_by_key(policy, keys.data, keys.end(), in.data, names.data, out.data);
        *count.data = uint64_t(ends.first - names.data);
    });
#endif
}

template <class T> static void scan_by_key(Bench &bench)
{
    const Segments<T> data(bench.count, tiny);
    const auto in = bench.input(data.values), out = bench.output(data.scanned);
    const auto keys = bench.input(data.keys);
    bench.ours(gpuc_cmd_scan_by_key(out.view, keys.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int items, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys.data, in.data, out.data,
                                                  items, cuda::std::equal_to<>(), stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        thrust::inclusive_scan_by_key(policy, keys.data, keys.end(), in.data, out.data);
    });
#endif
}

static void unique_by_key(Bench &bench)
{
    const Segments<int64_t> data(bench.count, 3);
    const auto in = bench.input(data.values), out = bench.output(data.firsts, bench.count);
    const auto keys = bench.input(data.keys), names = bench.output(data.names, bench.count);
    const auto count = bench.output<uint64_t>({data.names.size()});
    bench.ours(
        gpuc_cmd_unique_by_key(names.view, out.view, count.view, keys.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int items, cudaStream_t stream) {
        return cub::DeviceSelect::UniqueByKey(scratch, bytes, keys.data, in.data, names.data,
                                              out.data, count.data, items, stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        const auto ends = thrust::unique_by_key_copy(policy, keys.data, keys.end(), in.data,
                                                     names.data, out.data);
        *count.data = uint64_t(ends.first - names.data);
    });
#endif
}

static void run_lengths(Bench &bench)
{
    const Segments<int32_t> data(bench.count, tiny);
    const auto keys = bench.input(data.keys), names = bench.output(data.names, bench.count);
    const auto lengths = bench.output(data.lengths, bench.count);
    const auto count = bench.output<uint64_t>({data.names.size()});
    bench.ours(gpuc_cmd_run_lengths(names.view, lengths.view, count.view, keys.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int items, cudaStream_t stream) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys.data, names.data,
                                                  lengths.data, count.data, items, stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        const auto ends =
            thrust::reduce_by_key(policy, keys.data, keys.end(), thrust::make_constant_iterator(1),
                                  names.data, lengths.data);
        *count.data = uint64_t(ends.first - names.data);
    });
#endif
}

GPUC_MAP(is_even, bool, (in(int32_t, x)), { return !(x & 1); });

template <int rest> struct Parity {
    ON_DEVICE bool operator()(int32_t x) const
    {
        return (x & 1) == rest;
    }
};

/* The peers are told where the rejected start, which gpucore has to find out. CUB keeps their order
 * only in its partition into three, which writes two counts. */
static void partition(Bench &bench)
{
    const Parity<0> even;
    auto values = random_values<int32_t>(bench.count, 0, INT32_MAX);
    const auto in = bench.input(values);
    const auto selected =
        std::stable_partition(values.begin(), values.end(), even) - values.begin();
    const auto out = bench.output(std::move(values));
    const auto count = bench.output<uint64_t>({uint64_t(selected)}, 2);
    gpuc_select_options options = {};
    options.predicate = &is_even;
    bench.ours(gpuc_cmd_partition(out.view, gpuc_view_slice(count.view, 0, 1), in.view, &options));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int items, cudaStream_t stream) {
        return cub::DevicePartition::If(scratch, bytes, in.data, out.data, out.data + selected,
                                        thrust::make_discard_iterator(), count.data, items, even,
                                        Parity<1>(), stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        const auto ends = thrust::stable_partition_copy(policy, in.data, in.end(), out.data,
                                                        out.data + selected, even);
        *count.data = uint64_t(ends.first - out.data);
    });
    add_par_unseq(bench, [=](auto policy) {
        const auto ends =
            std::partition_copy(policy, in.data, in.end(), out.data, out.data + selected, even);
        *count.data = uint64_t(ends.first - out.data);
    });
#endif
}

static const Rows rows = {
    {"reduce_segments tiny i32", reduce_segments<int32_t, tiny>, {{24, 1}}, {}},
    {"reduce_segments tiny f32", reduce_segments<float, tiny>, {{24, 1}}, {{26, 0}}},
    {"reduce_segments tiny f64", reduce_segments<double, tiny>, {{24, 1}}, {}},
    {"reduce_segments to 1000 f32", reduce_segments<float, 1000>, {{24, 1}}, {{26, 0}}},
    {"reduce_segments huge f64", reduce_segments<double, huge>, {{24, 1}}, {}},
    {"reduce_by_key tiny i32", reduce_by_key<int32_t, tiny>, {}, {{26, 0}}},
    {"reduce_by_key tiny f32", reduce_by_key<float, tiny>, {{24, 1}}, {{26, 0}}},
    {"reduce_by_key huge f32", reduce_by_key<float, huge>, {{24, 1}}, {}},
#ifndef __CUDACC__
    {"scan_segments tiny i32", scan_segments<int32_t, tiny>, {{24, 1}}, {}},
    {"scan_segments tiny f64", scan_segments<double, tiny>, {{24, 1}}, {}},
    {"scan_segments huge f32", scan_segments<float, huge>, {{24, 1}}, {}},
#endif
    {"scan_by_key tiny i64", scan_by_key<int64_t>, {{24, 1}}, {}},
    {"scan_by_key tiny f32", scan_by_key<float>, {{24, 1}}, {{26, 0}}},
    {"unique_by_key i32, i64", unique_by_key, {{24, 1}}, {{26, 0}}},
    {"run_lengths i32", run_lengths, {{24, 1}}, {{26, 0}}},
    {"partition i32", partition, {{24, 1}}, {{26, 0}}},
};
