/* Valid C that OpenCL C would refuse, or read differently. */
#include "checks.h"

#include <math.h>
#include <stdlib.h>

// clang-format off
GPUC_STRUCT(uint2, (), { uint32_t local, global; });
GPUC_HELPER(dot, uint32_t, (uint2 a, uint2 b), (uses(uint2)), {
    return a.local * b.local + a.global * b.global;
});
GPUC_CONSTANT(half, uint32_t, 'l' + 2);
GPUC_MAP(awkward, uint64_t, (in(uint64_t, kernel), uses(dot), uses(half)), {
    const uint2 pair = {(uint32_t)kernel, half};
    const unsigned long long int square = (long unsigned long)kernel * kernel;
    const float step = (float)(kernel % 1000);
    uint32_t bits;
    memcpy(&bits, &step, sizeof bits);
    const uint64_t sizes = sizeof(long long) + sizeof(sqrt(bits)) * 100 + sizeof(fabsf(1)) * 1000;
    return (kernel * 0x9e3779b97f4a7c15ULL >> 32) + (square >> 40) + dot(pair, pair) + bits +
           sizes + (abs((int)(kernel % 7) - 3) - 9 < 0) + (uint64_t)fmax(step, INT8_MAX);
});
// clang-format on

static void check_awkward(gpuc_device *device)
{
    uint64_t numbers[50], wanted[LENGTH(numbers)];
    for (size_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = i * UINT64_C(0x123456789abcdef);
    awkward.loops[GPUC_PORTABLE](&(gpuc_span){.count = LENGTH(numbers), .data = {wanted, numbers}});
    const gpuc_view view = upload(device, GPUC_U64, LENGTH(numbers), numbers);
    NEED(gpuc_submit(gpuc_device_stream(device), gpuc_cmd_transform(view, view, &awkward, NULL)));
    ok(card->launches == 1 && holds(device, view, wanted),
       "long long, libm and names that OpenCL has taken mean what they do in C");

    gpuc_function broken = awkward;
    broken.body = "{ return misspelt; }";
    ok(refused(
           gpuc_submit(gpuc_device_stream(device), gpuc_cmd_transform(view, view, &broken, NULL)),
           GPUC_ERROR_COMPILE, "misspelt") &&
           strstr(gpuc_last_error(), "function awkward"),
       "a compile error has the function's name and the compiler's text");
    ok(refused(gpuc_function_check(NULL, "opencl", &broken), GPUC_ERROR_COMPILE, "misspelt"),
       "gpuc_function_check finds it too");
    ok(!gpuc_function_check(NULL, "opencl", &awkward), "and passes a sound function");
    gpuc_buffer_release(view.buffer);
}

void check_dialect(void)
{
    gpuc_device *device = open_device("");
    check_awkward(device);
    gpuc_device_release(device);
}
