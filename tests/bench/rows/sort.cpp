/* Sort and merge. Our sorts leave their input alone. The CPU's peers sort in place, and are not
 * timed on the copy that restores theirs. */
#include "../peers.h"

#include <algorithm>
#include <numeric>
#ifdef __CUDACC__
#include <cub/device/device_merge.cuh>
#include <cub/device/device_radix_sort.cuh>
#else
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>
#include <thrust/merge.h>
#include <thrust/sort.h>
#endif

enum class Keys { uniform, skewed, sorted, few };

/* Skewed keys are as likely to have any number of bits as any other. Few keys take 16 values. */
template <class T> static std::vector<T> make_keys(Keys kind, size_t count, uint64_t seed = 0)
{
    std::vector<T> keys(count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = random_bits(seed, i);
        keys[i] = kind == Keys::skewed ? T(bits) >> random_bits(seed + 1, i) % (8 * sizeof(T))
                  : kind == Keys::few  ? T(random_bits(seed + 1, bits % 16))
                                       : T(bits);
    }
    if (kind == Keys::sorted)
        std::sort(keys.begin(), keys.end());
    return keys;
}

#ifndef __CUDACC__
/* Every side but ours needs its input put back. */
static void prepare_peers(Bench &bench, const std::function<void()> &prepare)
{
    for (Side &side : bench.sides)
        if (side.role != Role::ours)
            side.prepare = prepare;
}

/* hwy::Sorter is the interface that old and new versions of Highway share. */
template <class T> static Side vqsort(T *keys, size_t count)
{
#if defined(__x86_64__) && !defined(__AVX512F__)
    hwy::DisableTargets(HWY_AVX2 - 1); /* the wider ones */
#endif
    const auto sorter = std::make_shared<hwy::Sorter>();
    return {"VQSort", Role::peer, [=] { (*sorter)(keys, count, hwy::SortAscending()); }};
}
#endif

template <class T, Keys kind> static void sort_keys(Bench &bench)
{
    std::vector<T> keys = make_keys<T>(kind, bench.count);
    const auto in = bench.input(keys);
    std::sort(keys.begin(), keys.end());
    const auto out = bench.output(std::move(keys));

    bench.ours(gpuc_cmd_sort(out.view, in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, in.data, out.data, count, 0,
                                              8 * sizeof(T), stream);
    });
#else
    bench.sides.push_back(vqsort(out.data, bench.count));
    add_thrust(bench, [=](auto policy) { thrust::sort(policy, out.data, out.end()); });
    add_par_unseq(bench, [=](auto policy) { std::sort(policy, out.data, out.end()); });
    prepare_peers(bench, [=] { std::copy(in.data, in.end(), out.data); });
#endif
}

static void sort_pairs(Bench &bench)
{
    const size_t count = bench.count;
    std::vector<uint32_t> keys = make_keys<uint32_t>(Keys::uniform, count), values(count);
    std::iota(values.begin(), values.end(), 0);
    const auto keys_in = bench.input(keys), values_in = bench.input(values);
    /* Each value is its pair's place, so the stable order is that of these numbers. */
    const auto joined = std::make_shared<std::vector<uint64_t>>(count);
    for (size_t i = 0; i < count; i++)
        (*joined)[i] = uint64_t(keys[i]) << 32 | i;
    std::sort(joined->begin(), joined->end());
    for (size_t i = 0; i < count; i++) {
        keys[i] = uint32_t((*joined)[i] >> 32);
        values[i] = uint32_t((*joined)[i]);
    }
    const auto keys_out = bench.output(std::move(keys)),
               values_out = bench.output(std::move(values));

    bench.ours(
        gpuc_cmd_sort_pairs(keys_out.view, values_out.view, keys_in.view, values_in.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int items, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys_in.data, keys_out.data,
                                               values_in.data, values_out.data, items, 0, 32,
                                               stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        thrust::stable_sort_by_key(policy, keys_out.data, keys_out.end(), values_out.data);
    });
    prepare_peers(bench, [=] {
        std::copy(keys_in.data, keys_in.end(), keys_out.data);
        std::copy(values_in.data, values_in.end(), values_out.data);
    });
    /* VQSort is not stable, so it gets the joined pairs, and is not timed on joining them. */
    auto *pairs =
        static_cast<uint64_t *>(gpuc_buffer_native(bench.allocate(GPUC_U64, count).buffer));
    Side side = vqsort(pairs, count);
    side.prepare = [=] {
        for (size_t i = 0; i < count; i++)
            pairs[i] = uint64_t(keys_in.data[i]) << 32 | values_in.data[i];
    };
    side.check = [=] { return std::equal(joined->begin(), joined->end(), pairs); };
    bench.sides.push_back(side);
#endif
}

template <class T> static void merge(Bench &bench)
{
    const std::vector<T> first = make_keys<T>(Keys::sorted, bench.count / 2, 1),
                         second = make_keys<T>(Keys::sorted, bench.count - first.size(), 2);
    std::vector<T> both(bench.count);
    std::merge(first.begin(), first.end(), second.begin(), second.end(), both.begin());
    const auto a = bench.input(first), b = bench.input(second);
    const auto out = bench.output(std::move(both));

    bench.ours(gpuc_cmd_merge(out.view, a.view, b.view, nullptr));
#ifdef __CUDACC__
    add_cub(bench, [=](void *scratch, size_t &bytes, int, cudaStream_t stream) {
        return cub::DeviceMerge::MergeKeys(scratch, bytes, a.data, int(a.view.count), b.data,
                                           int(b.view.count), out.data, cuda::std::less<>(),
                                           stream);
    });
#else
    add_thrust(bench, [=](auto policy) {
        thrust::merge(policy, a.data, a.end(), b.data, b.end(), out.data);
    });
    add_par_unseq(bench, [=](auto policy) {
        std::merge(policy, a.data, a.end(), b.data, b.end(), out.data);
    });
#endif
}

static const Rows rows = {
    {"sort u32",
     sort_keys<uint32_t, Keys::uniform>,
     {{24, 1.25}, {20, 1}, {16, 1}, {10, 1}},
     {{26, 1}}},
    {"sort u32 skewed", sort_keys<uint32_t, Keys::skewed>, {{24, 1.25}}, {{26, 1}}},
    {"sort u32 sorted", sort_keys<uint32_t, Keys::sorted>, {{24, 1.25}}, {}},
    {"sort u32 few-valued", sort_keys<uint32_t, Keys::few>, {{24, 1.25}}, {{26, 1}}},
    {"sort u64", sort_keys<uint64_t, Keys::uniform>, {{24, 1.5}, {10, 1}}, {{26, 1}}},
    {"sort pairs 32+32", sort_pairs, {{24, 1.5}, {10, 1}}, {{26, 1}}},
    {"merge u32", merge<uint32_t>, {{24, 1}, {10, 1}}, {{26, 0}}},
    {"merge u64", merge<uint64_t>, {{24, 1}}, {}},
};
