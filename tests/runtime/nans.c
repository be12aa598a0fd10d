/* A result that no operator touches is still canonical, as it would be beside any other element. */
#include "../support/fixture.h"

// clang-format off
GPUC_MAP(plus, float, (in(float, x), in(float, y)), { return x + y; });
// clang-format on

static void tests(const char *name)
{
    gpuc_device *device = open_device(name, NULL);
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view view = new_view(device, GPUC_F32, 3), keys = new_view(device, GPUC_I32, 3);
    const gpuc_scan_options options = {.function = &plus};
    const gpuc_command commands[] = {gpuc_cmd_scan(view, view, &options),
                                     gpuc_cmd_scan_by_key(view, keys, view, &options)};
    NEED(gpuc_submit(stream, gpuc_cmd_sequence(keys, NULL)));
    for (size_t i = 0; i < LENGTH(commands); i++) {
        NEED(gpuc_submit(stream, gpuc_cmd_memset(view, 0xffc000d3, NULL)));
        NEED(gpuc_submit(stream, commands[i]));
        tap_ok(element(stream, view, 0) == GPUC_NAN_F32 &&
                   last_element(stream, view) == GPUC_NAN_F32,
               "a NaN that starts a %s", i ? "segment" : "scan");
    }
    gpuc_buffer_release(view.buffer);
    gpuc_buffer_release(keys.buffer);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
