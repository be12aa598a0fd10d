/* A user's function of two inputs, into a third array. */
#include "../peers.h"

#include <thrust/transform.h>
#if defined(__CUDACC__) && CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#endif

GPUC_MAP(axpy, float, (in(float, x), in(float, y), parameter(float, a)), { return a * x + y; });

struct Axpy {
    float a;

    ON_DEVICE float operator()(float x, float y) const
    {
        return a * x + y;
    }
};

static void transform(Bench &bench)
{
    const Axpy function = {3};
    std::vector<float> values = exact_values<float>(bench.count, 1);
    const std::vector<float> addends = exact_values<float>(bench.count, 2);
    const auto x = bench.input(values), y = bench.input(addends);
    for (size_t i = 0; i < bench.count; i++)
        values[i] = function(values[i], addends[i]);
    const auto out = bench.output(std::move(values));

    gpuc_transform_options options = {};
    options.second = y.view;
    options.parameter = gpuc_real(function.a);
    bench.ours(gpuc_cmd_transform(out.view, x.view, &axpy, &options));
    add_thrust(bench, [=](auto policy) {
        thrust::transform(policy, x.data, x.end(), y.data, out.data, function);
    });
#ifndef __CUDACC__
    add_par_unseq(bench, [=](auto policy) {
        std::transform(policy, x.data, x.end(), y.data, out.data, function);
    });
#elif CUB_VERSION >= 200800
    add_cub(bench, [=](void *scratch, size_t &bytes, int count, cudaStream_t stream) {
        return cub::DeviceTransform::Transform(scratch, bytes,
                                               cuda::std::make_tuple(x.data, y.data), out.data,
                                               count, function, stream);
    });
#endif
}

static const Rows rows = {
    {"transform axpy f32", transform, {{26, 1.2}, {10, 1}}, {{28, 0}}},
};
