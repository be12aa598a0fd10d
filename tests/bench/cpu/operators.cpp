/* Reduce and scan with operators other than the sum. */
#include "../peers.h"

#include <thrust/extrema.h>
#include <thrust/inner_product.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

/* The maps x -> a * x + b, composed: associative, and not commutative. */
GPUC_STRUCT(affine, (), { uint32_t a, b; });
GPUC_MAP(compose, affine, (uses(affine), in(affine, f), in(affine, g)), {
    const affine both = {f.a * g.a, f.b * g.a + g.b};
    return both;
});
GPUC_MAP(larger, int32_t, (in(int32_t, x), in(int32_t, y)), { return x > y ? x : y; });
GPUC_MAP(multiply, float, (in(float, x), in(float, y)), { return x * y; });

namespace
{
struct Compose {
    affine operator()(affine f, affine g) const
    {
        return {f.a * g.a, f.b * g.a + g.b};
    }
};

struct Larger {
    template <class T> T operator()(T x, T y) const
    {
        return x > y ? x : y;
    }
};
} // namespace

template <class T, class Operator>
static void add_reduce(Bench &bench, const std::vector<T> &values, T initial, Operator combine,
                       gpuc_operator op, const gpuc_function *function = nullptr)
{
    const auto in = bench.input(values);
    const auto out =
        bench.output<T>({std::accumulate(values.begin(), values.end(), initial, combine)});
    gpuc_reduce_options options = {};
    options.op = op;
    options.function = function;
    options.initial = gpuc_bytes(&initial, sizeof initial);
    bench.ours(gpuc_cmd_reduce(out.view, in.view, &options));
    add_thrust(bench, [=](auto policy) {
        *out.data = thrust::reduce(policy, in.data, in.end(), initial, combine);
    });
    add_par_unseq(bench, [=](auto policy) {
        *out.data = std::reduce(policy, in.data, in.end(), initial, combine);
    });
}

template <class T, class Operator>
static void add_scan(Bench &bench, std::vector<T> values, Operator combine, gpuc_operator op,
                     const gpuc_function *function = nullptr)
{
    const auto in = bench.input(values);
    std::partial_sum(values.begin(), values.end(), values.begin(), combine);
    const auto out = bench.output(std::move(values));
    gpuc_scan_options options = {};
    options.op = op;
    options.function = function;
    bench.ours(gpuc_cmd_scan(out.view, in.view, &options));
    add_thrust(bench, [=](auto policy) {
        thrust::inclusive_scan(policy, in.data, in.end(), out.data, combine);
    });
    add_par_unseq(bench, [=](auto policy) {
        std::inclusive_scan(policy, in.data, in.end(), out.data, combine);
    });
}

static void reduce_xor(Bench &bench)
{
    add_reduce<uint64_t>(bench, random_values<uint64_t>(bench.count, 0, INT32_MAX), 0,
                         std::bit_xor<>(), GPUC_XOR);
}

static void reduce_product(Bench &bench)
{
    auto signs = random_values<float>(bench.count, 0, 1);
    for (float &sign : signs)
        sign = 2 * sign - 1;
    add_reduce<float>(bench, signs, 1, std::multiplies<>(), GPUC_PRODUCT);
}

static void reduce_function(Bench &bench)
{
    add_reduce<int32_t>(bench, random_values<int32_t>(bench.count, 0, INT32_MAX), 0, Larger(),
                        GPUC_SUM, &larger);
}

static void scan_max(Bench &bench)
{
    add_scan(bench, random_values<int64_t>(bench.count, 0, INT32_MAX), Larger(), GPUC_MAX);
}

static void scan_struct(Bench &bench)
{
    std::vector<affine> maps(bench.count);
    for (size_t i = 0; i < maps.size(); i++)
        maps[i] = {uint32_t(random_bits(0, i)) | 1, uint32_t(random_bits(1, i))};
    add_scan(bench, std::move(maps), Compose(), GPUC_SUM, &compose);
}

static void argmin(Bench &bench)
{
    const auto values = random_values<float>(bench.count, 0, INT32_MAX);
    const auto in = bench.input(values);
    const auto out =
        bench.output<int64_t>({std::min_element(values.begin(), values.end()) - values.begin()});
    gpuc_reduce_options options = {};
    options.op = GPUC_ARGMIN;
    bench.ours(gpuc_cmd_reduce(out.view, in.view, &options));
    add_thrust(bench, [=](auto policy) {
        *out.data = thrust::min_element(policy, in.data, in.end()) - in.data;
    });
    add_par_unseq(bench, [=](auto policy) {
        *out.data = std::min_element(policy, in.data, in.end()) - in.data;
    });
}

static void dot_product(Bench &bench)
{
    const auto xs = exact_values<float>(bench.count), ys = exact_values<float>(bench.count, 1);
    const auto x = bench.input(xs), y = bench.input(ys);
    const auto out =
        bench.output<float>({std::inner_product(xs.begin(), xs.end(), ys.begin(), 0.F)});
    gpuc_reduce_options options = {};
    options.map = &multiply;
    options.second = y.view;
    bench.ours(gpuc_cmd_reduce(out.view, x.view, &options));
    add_thrust(bench, [=](auto policy) {
        *out.data = thrust::inner_product(policy, x.data, x.end(), y.data, 0.F);
    });
    add_par_unseq(bench, [=](auto policy) {
        *out.data = std::transform_reduce(policy, x.data, x.end(), y.data, 0.F);
    });
}

static const Rows rows = {
    {"reduce xor u64", reduce_xor, {{25, 1}}, {}},
    {"reduce product f32", reduce_product, {{26, 1}}, {}},
    {"reduce function i32", reduce_function, {{26, 1}}, {}},
    {"reduce argmin f32", argmin, {{26, 1}}, {}},
    {"reduce map f32", dot_product, {{25, 1}}, {}},
    {"scan max i64", scan_max, {{25, 1}}, {}},
    {"scan function 8 bytes", scan_struct, {{25, 1}}, {}},
};
