/* Commands that make each element from one or two of their inputs'. */
#include "../peers.h"

#include <thrust/adjacent_difference.h>
#include <thrust/transform.h>
#ifdef __CUDACC__
#include <cub/device/device_adjacent_difference.cuh>
#endif

struct Sum {
    template <class T> ON_DEVICE T operator()(T a, T b) const
    {
        return a + b;
    }
};

struct Less {
    template <class T> ON_DEVICE uint8_t operator()(T a, T b) const
    {
        return a < b;
    }
};

template <class To> struct Cast {
    template <class From> ON_DEVICE To operator()(From value) const
    {
        return To(value);
    }
};

/* Every value fits, so a plain cast, which does not saturate, gives the same. */
template <class To, class From> static void convert(Bench &bench)
{
    const std::vector<From> values = random_values<From>(bench.count, -1000000, 1000000);
    const auto in = bench.input(values);
    const auto out = bench.output(std::vector<To>(values.begin(), values.end()));

    bench.ours(gpuc_cmd_convert(out.view, in.view, nullptr));
    add_thrust(bench, [=](auto policy) {
        thrust::transform(policy, in.data, in.end(), out.data, Cast<To>());
    });
#ifndef __CUDACC__
    add_par_unseq(bench, [=](auto policy) {
        std::transform(policy, in.data, in.end(), out.data, Cast<To>());
    });
#endif
}

template <class T, class Function, gpuc_operator op> static void compute(Bench &bench)
{
    const std::vector<T> left = exact_values<T>(bench.count, 1);
    const std::vector<T> right = exact_values<T>(bench.count, 2);
    std::vector<decltype(Function()(T(), T()))> expected(bench.count);
    for (size_t i = 0; i < bench.count; i++)
        expected[i] = Function()(left[i], right[i]);
    const auto x = bench.input(left), y = bench.input(right);
    const auto out = bench.output(std::move(expected));

    gpuc_compute_options options = {};
    options.second = y.view;
    bench.ours(gpuc_cmd_compute(out.view, x.view, op, &options));
    add_thrust(bench, [=](auto policy) {
        thrust::transform(policy, x.data, x.end(), y.data, out.data, Function());
    });
#ifndef __CUDACC__
    add_par_unseq(bench, [=](auto policy) {
        std::transform(policy, x.data, x.end(), y.data, out.data, Function());
    });
#endif
}

template <class T> static void adjacent_difference(Bench &bench)
{
    std::vector<T> values = exact_values<T>(bench.count);
    const auto in = bench.input(values);
    for (size_t i = bench.count - 1; i > 0; i--)
        values[i] -= values[i - 1];
    const auto out = bench.output(std::move(values));

    bench.ours(gpuc_cmd_adjacent_difference(out.view, in.view, nullptr));
#ifndef __CUDACC__
    add_thrust(bench, [=](auto policy) {
        thrust::adjacent_difference(policy, in.data, in.end(), out.data);
    });
    add_par_unseq(
        bench, [=](auto policy) { std::adjacent_difference(policy, in.data, in.end(), out.data); });
#else
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, bytes, in.data, out.data,
                                                               count, thrust::minus<T>(), stream);
    });
#endif
}

static const Rows rows = {
    {"convert i32 to f32", convert<float, int32_t>, {{25, 1}, {10, 1}}, {{28, 1}}},
    {"convert f32 to i32", convert<int32_t, float>, {{25, 1}}, {}},
    {"convert f64 to f32", convert<float, double>, {{25, 1}}, {{27, 1}}},
    {"convert i64 to f64", convert<double, int64_t>, {{24, 1}}, {}},
    {"compute sum f32", compute<float, Sum, GPUC_SUM>, {{25, 1}, {10, 1}}, {{28, 1}}},
    {"compute sum i64", compute<int64_t, Sum, GPUC_SUM>, {{24, 1}}, {{27, 1}}},
    {"compute less f32", compute<float, Less, GPUC_LESS>, {{25, 1}}, {}},
    {"adjacent difference i32", adjacent_difference<int32_t>, {{25, 1}, {10, 1}}, {{28, 1}}},
    {"adjacent difference f64", adjacent_difference<double>, {{24, 1}}, {{27, 1}}},
};
