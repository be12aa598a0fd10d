/* The time from a fresh process to the result of its first scan on a card, less cuInit. The
 * driver's creation of a context, which every CUDA program pays for, is also given alone. */
#define _POSIX_C_SOURCE 200809L
#include "../../../src/whole.h"
#include "../cuda/driver.h"

#include <stdio.h>
#include <time.h>

enum { COUNT = 1000, TARGET_MILLISECONDS = 50 };

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int fail(const char *reason)
{
    fprintf(stderr, "first scan: %s\n", reason);
    return 1;
}

static bool scan_indices(gpuc_device *device, int32_t sums[COUNT])
{
    gpuc_buffer *buffer;
    if (gpuc_buffer_create(device, GPUC_I32, COUNT, NULL, &buffer))
        return false;
    gpuc_stream *const stream = gpuc_device_stream(device);
    const gpuc_view all = gpuc_buffer_view(buffer);
    const bool done = !gpuc_submit(stream, gpuc_cmd_sequence(all, NULL)) &&
                      !gpuc_submit(stream, gpuc_cmd_scan(all, all, NULL)) &&
                      !gpuc_read(stream, sums, COUNT * sizeof *sums, all);
    gpuc_buffer_release(buffer);
    return done;
}

int main(void)
{
    int (*initialize)(unsigned flags), (*get)(int *device, int ordinal);
    int (*retain_context)(void **context, int device);
    const char *refusal = "the driver does not start";
    void *const driver = open_real_driver(&refusal);
    if (!driver || !FIND_IN_DRIVER(driver, "cuInit", initialize) ||
        !FIND_IN_DRIVER(driver, "cuDeviceGet", get) ||
        !FIND_IN_DRIVER(driver, "cuDevicePrimaryCtxRetain", retain_context) || initialize(0))
        return fail(refusal);

    const double start = milliseconds();
    int card;
    void *context;
    if (get(&card, 0) || retain_context(&context, card))
        return fail("the driver gives no context");
    const double context_time = milliseconds() - start;
    gpuc_device *device;
    int32_t sums[COUNT];
    if (gpuc_device_open(NULL, "cuda:0", &device) || !scan_indices(device, sums))
        return fail(gpuc_last_error());
    const double total = milliseconds() - start;
    gpuc_device_release(device);

    for (int32_t i = 0; i < COUNT; i++)
        if (sums[i] != i * (i + 1) / 2)
            return fail("the sums are wrong");
    printf("first scan, less cuInit: %.1f ms, of which the driver's context %.1f ms and gpucore "
           "%.1f ms; target %d ms %s\n",
           total, context_time, total - context_time, TARGET_MILLISECONDS,
           total < TARGET_MILLISECONDS ? "met" : "short");
    return 0;
}
