/* Work whose result depends on order: between threads, between tiles and between streams. It is
 * also the witness that seeded.t runs on faulty copies of the plugin. */
#include "card.h"

enum { COUNT = 70 * 4096 + 77 };

static uint32_t values[COUNT];

static void test_order(gpuc_device *device, unsigned resident)
{
    gpuc_stream *first = gpuc_device_stream(device), *second = new_stream(device);
    const gpuc_view view = new_view(device, GPUC_U32, COUNT), count = new_view(device, GPUC_U64, 1);
    gpuc_event *event;
    NEED(gpuc_event_create(device, NULL, &event));
    sim_set_seed(resident);
    sim_set_resident(resident);

    /* 0 1 0 1 ..., scanned on another stream to 0 1 1 2 2 ... */
    NEED(gpuc_submit(first, gpuc_cmd_sequence(view, &(gpuc_sequence_options){.period = 2})));
    NEED(gpuc_event_record(event, first));
    NEED(gpuc_stream_wait_event(second, event));
    NEED(gpuc_submit(second, gpuc_cmd_scan(view, view, NULL)));
    NEED(gpuc_read(second, values, sizeof values, view));
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        wrong += values[i] != (i + 1) / 2;
    tap_ok(!wrong, "a scan after an event, with %u blocks resident", resident);

    NEED(gpuc_submit(second, gpuc_cmd_unique(view, count, view, NULL)));
    NEED(gpuc_read(second, values, sizeof values, view));
    wrong = element(second, count, 0) != COUNT / 2 + 1;
    for (uint32_t i = 0; i < COUNT; i++)
        wrong += values[i] != (i <= COUNT / 2 ? i : (i + 1) / 2);
    tap_ok(!wrong, "unique in place");

    gpuc_event_release(event);
    gpuc_stream_release(second);
    gpuc_buffer_release(view.buffer);
    gpuc_buffer_release(count.buffer);
}

int main(void)
{
    gpuc_device *device = open_card("cuda:0", NULL);
    test_order(device, 2);
    test_order(device, 64);
    gpuc_device_release(device);
    return tap_done();
}
