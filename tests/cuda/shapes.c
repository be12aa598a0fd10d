/* Definitions choose launch shapes, card by card, and never change a result. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"

#include <math.h>

enum { COUNT = 1000003 };

static union {
    float number;
    uint32_t bits;
} values[COUNT];

/* x[i] = 1 / (i % 1000 + 1), whose sum and scan in the fixed order are known. */
static gpuc_view new_fractions(gpuc_device *device)
{
    for (int i = 0; i < COUNT; i++)
        values[i].number = 1.0f / (float)(i % 1000 + 1);
    const gpuc_view view = new_view(device, GPUC_F32, COUNT);
    NEED(gpuc_write(gpuc_device_stream(device), view, values, sizeof values));
    return view;
}

/* The last block has 62 tiles of totals, the last of them short, and settles four at a time. */
static void check_batches(void)
{
    gpuc_device *device =
        open_card("cuda:0", DEFINE_EVERYWHERE("<define id='reduce.launch'>32,4</define>"));
    const gpuc_view view = new_fractions(device), sum = new_view(device, GPUC_F32, 1);
    run(device, gpuc_cmd_reduce(sum, view, NULL));
    NEED(gpuc_read(gpuc_device_stream(device), values, sizeof values, sum));
    tap_ok(last_launch().block[0] == 32 && values[0].bits == 0x45e9fa70,
           "a reduce of many batches gives the bits of the fixed order");
    gpuc_buffer_release(view.buffer);
    gpuc_buffer_release(sum.buffer);
    gpuc_device_release(device);
}

/* Its 488 whole pieces take two more levels to join. */
static void check_long_segment(void)
{
    static const uint32_t ends[] = {0, 0, COUNT};
    gpuc_device *device = open_card("cuda:0", NULL);
    const gpuc_view view = new_fractions(device), sums = new_view(device, GPUC_F32, 2),
                    offsets = new_view(device, GPUC_U32, LENGTH(ends));
    NEED(gpuc_write(gpuc_device_stream(device), offsets, ends, sizeof ends));
    run(device, gpuc_cmd_reduce_segments(sums, view, offsets, NULL));
    tap_ok(element(gpuc_device_stream(device), sums, 1) == 0x45e9fa70,
           "and so does one long segment");

    const gpuc_view keys = new_view(device, GPUC_U8, COUNT),
                    out = new_view(device, GPUC_F32, COUNT), count = new_view(device, GPUC_U64, 1);
    run(device, gpuc_cmd_fill(keys, gpuc_int(7)));
    run(device, gpuc_cmd_reduce_by_key((gpuc_view){0}, out, count, keys, view, NULL));
    tap_ok(element(gpuc_device_stream(device), count, 0) == 1 &&
               element(gpuc_device_stream(device), out, 0) == 0x45e9fa70,
           "and one long run of keys");
    gpuc_buffer_release(keys.buffer);
    gpuc_buffer_release(out.buffer);
    gpuc_buffer_release(count.buffer);
    gpuc_buffer_release(view.buffer);
    gpuc_buffer_release(sums.buffer);
    gpuc_buffer_release(offsets.buffer);
    gpuc_device_release(device);
}

/* A prefix overflows and meets the other infinity. The next is built from larger blocks, in which
 * that infinity has already won. */
static void check_hidden_nan(void)
{
    static const float terms[96] = {3e38f, [32] = 3e38f, [34] = -INFINITY};
    gpuc_device *device = open_card("cuda:0", NULL);
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view view = new_view(device, GPUC_F32, LENGTH(terms));
    NEED(gpuc_write(stream, view, terms, sizeof terms));
    run(device, gpuc_cmd_scan(view, view, NULL));
    tap_ok(element(stream, view, 34) == 0x7fc00000 && element(stream, view, 63) == 0xff800000,
           "a NaN that shows at neither end of a thread's items is the canonical one");
    gpuc_buffer_release(view.buffer);
    gpuc_device_release(device);
}

static bool scans_in_order(gpuc_device *device)
{
    const gpuc_view view = new_fractions(device);
    run(device, gpuc_cmd_scan(view, view, NULL));
    NEED(gpuc_read(gpuc_device_stream(device), values, sizeof values, view));
    gpuc_buffer_release(view.buffer);

    uint32_t mixed = 0;
    for (int i = 0; i < COUNT; i++)
        mixed ^= values[i].bits;
    return mixed == 0x39ddc62c;
}

static void check(const char *id, const char *templates, const char *template_name,
                  unsigned threads, unsigned items)
{
    gpuc_device *device = open_card(id, templates);
    const bool right = scans_in_order(device);
    const sim_launch launch = last_launch();
    const unsigned tile = threads * items;
    tap_ok(!strcmp(gpuc_device_describe(device)->template_name, template_name) &&
               launch.card == id[strlen(id) - 1] - '0' && launch.block[0] == threads &&
               launch.grid[0] == (COUNT + tile - 1) / tile,
           "%s, a %s, scans with %u threads of %u items", id, template_name, threads, items);
    tap_ok(right, "and gives the bits of the fixed order");
    gpuc_device_release(device);
}

static void check_refused(const char *templates, const char *words)
{
    gpuc_context *context;
    gpuc_device *device;
    NEED(gpuc_context_create(&(gpuc_context_options){.devices_text = templates}, &context));
    const gpuc_status status = gpuc_device_open(context, "cuda:0", &device);
    tap_ok(status && mentions(gpuc_last_error(), words), "a bad shape is refused: %s", words);
    gpuc_context_release(context);
}

int main(void)
{
    static const char hopper[] = "<devices version='1'><template name='hopper' extends='cuda'>"
                                 "<match attribute='COMPUTE_CAPABILITY_MAJOR' equals='9'/>"
                                 "<define id='scan.launch'>256,16</define></template></devices>";
    static const char smallest[] = DEFINE_EVERYWHERE("<define id='scan.launch'>32,4</define>");

    setenv("GPUCORE_NVRTC", "/nonexistent/libnvrtc.so", 1);
    check("cuda:0", NULL, "cuda", 128, 32);
    check("cuda:0", hopper, "hopper", 256, 16);
    check("cuda:1", hopper, "cuda", 128, 32);
    puts("# With no NVRTC, a shape that is not prebuilt gives way to the default.");
    check("cuda:1", smallest, "cuda", 128, 32);

    unsetenv("GPUCORE_NVRTC");
    puts("# Its 7813 tiles reach the third level of the look-back.");
    check("cuda:1", smallest, "cuda", 32, 4);
    check("cuda:0", DEFINE_EVERYWHERE("<define id='scan.launch'>1024,8</define>"), "cuda", 1024, 8);
    check_batches();
    check_long_segment();
    check_hidden_nan();

    check_refused(DEFINE_EVERYWHERE("<define id='scan.launch'>96,16</define>"),
                  "scan.launch|96,16|powers of two");
    check_refused(DEFINE_EVERYWHERE("<define id='select.launch'>1024,32</define>"),
                  "select.launch|8192");
    return tap_done();
}
