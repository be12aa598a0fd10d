/* A program in what C and C++ share, with the implementation and each macro for user functions. It
 * prints the sum of the first thousand squares, and the last of them. */
#define GPUCORE_IMPLEMENTATION
#include "gpucore.h"

#include <stdio.h>

GPUC_CONSTANT(one, int64_t, 1);
GPUC_STRUCT(factors, (), { int64_t left, right; });
GPUC_HELPER(product, int64_t, (factors both), (uses(factors)), { return both.left * both.right; });
GPUC_MAP(square, int64_t, (in(int64_t, x), uses(product), uses(one)), {
    const factors both = {x, x * one};
    return product(both);
});
GPUC_FOR_EACH(descend, (index(i), total(n), out(int64_t, x)), { x[i] = (int64_t)(n - 1 - i); });

int main(void)
{
    gpuc_device *device = NULL;
    gpuc_buffer *buffer = NULL;
    int64_t sums[1000];
    bool failed = gpuc_device_open(NULL, NULL, &device) ||
                  gpuc_buffer_create(device, GPUC_I64, 1000, NULL, &buffer);
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view all = gpuc_buffer_view(buffer);
    failed = failed || gpuc_submit(stream, gpuc_cmd_for_each(&all, 1, &descend, NULL)) ||
             gpuc_submit(stream, gpuc_cmd_transform(all, all, &square, NULL)) ||
             gpuc_submit(stream, gpuc_cmd_sort(all, all, NULL)) ||
             gpuc_submit(stream, gpuc_cmd_scan(all, all, NULL)) ||
             gpuc_read(stream, sums, sizeof sums, all);
    if (failed)
        puts(gpuc_last_error());
    else
        printf("%lld %lld\n", (long long)sums[999], (long long)(sums[999] - sums[998]));
    gpuc_buffer_release(buffer);
    gpuc_device_release(device);
    return failed;
}
