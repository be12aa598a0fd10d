/* Random numbers, sequences from a table, and for_each. */
#include "loop.h"

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

/* Writes the 16 bytes of a block of Philox4x32-10, as two f64s or four u32s. */
template <class T> static inline void philox(T *out, uint64_t block, uint32_t seed)
{
    uint32_t a = uint32_t(block), b = uint32_t(block >> 32), c = 0, d = 0;
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t low = a * uint64_t(0xd2511f53), high = c * uint64_t(0xcd9e8d57);
        a = uint32_t(high >> 32) ^ b ^ (seed + round * 0x9e3779b9);
        c = uint32_t(low >> 32) ^ d ^ round * 0xbb67ae85;
        b = uint32_t(high);
        d = uint32_t(low);
    }
    if constexpr (sizeof(T) == 4) {
        out[0] = a, out[1] = b, out[2] = c, out[3] = d;
    } else {
        out[0] = double(int64_t((uint64_t(b) << 32 | a) >> 11)) * 0x1p-53;
        out[1] = double(int64_t((uint64_t(d) << 32 | c) >> 11)) * 0x1p-53;
    }
}

template <class T> static void random(Bench &bench)
{
    constexpr size_t each = 16 / sizeof(T);
    const size_t blocks = (bench.count + each - 1) / each;
    std::vector<T> expected(blocks * each);
    for (size_t block = 0; block < blocks; block++)
        philox(&expected[block * each], block, 7);
    const auto out = bench.output(std::move(expected));

    bench.ours(gpuc_cmd_random(out.view, 7, nullptr));
    add_parallel_loop(bench, blocks,
                      [=](size_t block) { philox(out.data + block * each, block, 7); });
}

/* A body of an index, on Thrust and as a plain loop. */
template <class Body> static void add_index_peers(Bench &bench, Body body)
{
    add_thrust(bench, [body, count = bench.count](auto policy) {
        thrust::for_each_n(policy, thrust::counting_iterator<size_t>(0), count, body);
    });
    add_parallel_loop(bench, bench.count, body);
}

template <class T> static void sequence_from_table(Bench &bench)
{
    constexpr size_t batch = 4, period = 1024;
    const std::vector<T> values = random_values<T>(period, 0, 1000000);
    std::vector<T> expected(bench.count);
    for (size_t i = 0; i < bench.count; i++)
        expected[i] = values[i / batch % period];
    const auto table = bench.input(values), out = bench.output(std::move(expected));

    gpuc_sequence_options options = {};
    options.batch = batch;
    options.values = table.view;
    bench.ours(gpuc_cmd_sequence(out.view, &options));
    add_index_peers(bench, [=](size_t i) { out.data[i] = table.data[i / batch % period]; });
}

GPUC_FOR_EACH(smooth, (index(i), out(float, sums), in(float, x)),
              { sums[i] = x[i] + x[i + 1] + x[i + 2]; });

static void for_each(Bench &bench)
{
    const std::vector<float> values = exact_values<float>(bench.count + 2);
    std::vector<float> expected(bench.count);
    for (size_t i = 0; i < bench.count; i++)
        expected[i] = values[i] + values[i + 1] + values[i + 2];
    const auto x = bench.input(values), out = bench.output(std::move(expected));

    const gpuc_view views[] = {out.view, x.view};
    bench.ours(gpuc_cmd_for_each(views, 2, &smooth, nullptr));
    add_index_peers(bench,
                    [=](size_t i) { out.data[i] = x.data[i] + x.data[i + 1] + x.data[i + 2]; });
}

static const Rows rows = {
    {"random u32", random<uint32_t>, {{25, 1}, {10, 1}}, {}},
    {"random f64", random<double>, {{24, 1}}, {}},
    {"sequence from a table i32", sequence_from_table<int32_t>, {{25, 1}}, {}},
    {"sequence from a table f64", sequence_from_table<double>, {{24, 1}}, {}},
    {"for_each f32", for_each, {{25, 1}, {10, 1}}, {}},
};
