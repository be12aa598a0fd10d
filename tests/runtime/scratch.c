/* Scratch that is reserved or given, after which submitting allocates nothing. */
#include "../support/fixture.h"

enum { COUNT = 200000, SHORT = 40, REPEATS = 10000 };

static uint64_t scratch_of(gpuc_device *device, gpuc_command command)
{
    gpuc_command_info info;
    NEED(gpuc_command_check(device, command, &info));
    return info.scratch_bytes;
}

static gpuc_command cmd_count_down(gpuc_view view)
{
    const gpuc_sequence_options options = {.start = gpuc_uint(view.count - 1),
                                           .step = gpuc_int(-1)};
    return gpuc_cmd_sequence(view, &options);
}

/* The sort and the gather have never run, so even their first submits must allocate nothing. */
static void built_once(const char *name, uint64_t count, int repeats)
{
    ledger book = {0};
    gpuc_context_options options = counted_by(&book);
    options.devices_text = NOTHING_INLINE;
    gpuc_device *device = open_device(name, &options);
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view all = new_view(device, GPUC_U32, 3 * count);
    const gpuc_view keys = gpuc_view_slice(all, 0, count),
                    sorted = gpuc_view_slice(all, count, count);
    const gpuc_view gathered = gpuc_view_slice(all, 2 * count, count);
    const gpuc_command commands[] = {gpuc_cmd_sort(sorted, keys, NULL),
                                     gpuc_cmd_gather(gathered, sorted, keys, NULL)};
    NEED(gpuc_submit(stream, cmd_count_down(keys)));
    for (size_t i = 0; i < LENGTH(commands); i++)
        NEED(gpuc_stream_reserve(stream, scratch_of(device, commands[i])));

    const long before = book.calls;
    for (size_t i = 0; i < LENGTH(commands); i++)
        for (int repeat = 0; repeat < repeats; repeat++)
            NEED(gpuc_submit(stream, commands[i]));
    const long during = book.calls - before;
    tap_ok(before && !during && last_element(stream, sorted) == count - 1 &&
               element(stream, gathered, 1) == count - 2,
           "after a check and a reserve, %d sorts and gathers of %d keys make %ld allocations",
           repeats, (int)count, during);
    gpuc_buffer_release(all.buffer);
    gpuc_device_release(device);
}

static void refusals(gpuc_device *device, gpuc_stream *stream, gpuc_view bytes)
{
    gpuc_device *other = open_device("cpu", NULL);
    const gpuc_view foreign = new_view(other, GPUC_U8, 64), held = new_view(device, GPUC_U64, 1);
    gpuc_buffer *locked;
    NEED(gpuc_buffer_create(device, GPUC_U8, 64, &(gpuc_buffer_options){.memory = GPUC_MEMORY_HOST},
                            &locked));
    REFUSED(gpuc_stream_reserve(NULL, 1), "stream");
    REFUSED(gpuc_stream_reserve(stream, UINT64_MAX), "bytes|18446744073709551615");
    FAILS(gpuc_stream_reserve(stream, UINT64_C(1) << 62), GPUC_ERROR_MEMORY, "");
    REFUSED(gpuc_stream_set_scratch(NULL, bytes), "stream");
    REFUSED(gpuc_stream_set_scratch(stream, gpuc_view_slice(bytes, 32, 64)), "scratch|64");
    REFUSED(gpuc_stream_set_scratch(stream, gpuc_view_every(bytes, 2)), "scratch|dense");
    REFUSED(gpuc_stream_set_scratch(stream, gpuc_view_counted(bytes, held)), "scratch|count");
    REFUSED(gpuc_stream_set_scratch(stream, gpuc_view_slice(bytes, 64, bytes.count)),
            "scratch|past");
    REFUSED(gpuc_stream_set_scratch(stream, gpuc_buffer_view(locked)), "scratch|device memory");
    REFUSED(gpuc_stream_set_scratch(stream, foreign), "scratch|device");
    gpuc_buffer_release(locked);
    gpuc_buffer_release(held.buffer);
    gpuc_buffer_release(foreign.buffer);
    gpuc_device_release(other);
}

static void given(const char *name)
{
    ledger book = {0};
    const gpuc_context_options options = counted_by(&book);
    gpuc_device *device = open_device(name, &options);
    gpuc_stream *stream = new_stream(device);
    const gpuc_view keys = new_view(device, GPUC_U32, COUNT);
    const gpuc_command sort = gpuc_cmd_sort(keys, keys, NULL);
    const uint64_t needed = scratch_of(device, sort);
    const gpuc_view bytes = new_view(device, GPUC_U8, needed + 128);
    const gpuc_view outside = gpuc_view_slice(bytes, 0, 64);
    refusals(device, stream, bytes);
    NEED(gpuc_submit(stream, cmd_count_down(keys)));

    NEED(gpuc_stream_set_scratch(stream, gpuc_view_slice(bytes, 64, needed - 1)));
    REFUSED(gpuc_submit(stream, sort), "scratch|needed|given");
    REFUSED(gpuc_stream_reserve(stream, needed), "scratch|needed|given");
    tap_ok(element(stream, keys, 0) == COUNT - 1 && last_element(stream, keys) == 0,
           "a sort that is a byte short of scratch changes nothing");
    REFUSED(gpuc_submit(stream, gpuc_cmd_memset(gpuc_view_slice(bytes, 0, 65), 1, NULL)),
            "overlaps|scratch");
    tap_ok(!gpuc_submit(stream, gpuc_cmd_memset(outside, 1, NULL)) && last_element(stream, outside),
           "the rest of the scratch's buffer may be used");

    NEED(gpuc_stream_set_scratch(stream, gpuc_view_slice(bytes, 64, needed)));
    gpuc_buffer_release(bytes.buffer);
    const long before = book.calls;
    NEED(gpuc_submit(stream, sort));
    const long during = book.calls - before;
    NEED(gpuc_stream_set_scratch(stream, (gpuc_view){0}));
    tap_ok(!during && element(stream, keys, 0) == 0 && last_element(stream, keys) == COUNT - 1,
           "with just enough it allocates nothing, and holds the scratch until it is done");

    NEED(gpuc_submit(stream, gpuc_cmd_sort(keys, keys, &(gpuc_sort_options){.descending = 1})));
    tap_ok(element(stream, keys, 0) == COUNT - 1, "an absent view gives the stream its own again");
    gpuc_buffer_release(keys.buffer);
    gpuc_stream_release(stream);
    gpuc_device_release(device);
    tap_ok(!book.live, "nothing leaks");
}

/* Paths that nothing orders run together, so they must not share scratch. */
static void unordered_paths(const char *name, uint64_t count)
{
    enum { PATHS = 3 };
    gpuc_device *device = open_device(name, NULL);
    gpuc_stream *stream = gpuc_device_stream(device);
    gpuc_graph *graph = new_chain(device, NULL, 0, NULL);
    const gpuc_view all = new_view(device, GPUC_U32, PATHS * count);
    uint32_t *sorted = malloc(all.count * sizeof *sorted);
    for (uint64_t path = 0; path < PATHS; path++) {
        const gpuc_view keys = gpuc_view_slice(all, path * count, count);
        const gpuc_sequence_options down = {.start = gpuc_uint((path + 1) * count - 1),
                                            .step = gpuc_int(-1)};
        gpuc_node filled;
        NEED(gpuc_graph_add(graph, gpuc_cmd_sequence(keys, &down), NULL, 0, &filled));
        NEED(gpuc_graph_add(graph, gpuc_cmd_sort(keys, keys, NULL), &filled, 1, NULL));
    }
    gpuc_exec *exec = new_exec(graph);
    uint64_t wrong = 0;
    for (int launch = 0; launch < 3; launch++) {
        NEED(gpuc_exec_launch(exec, stream));
        NEED(gpuc_read(stream, sorted, all.count * sizeof *sorted, all));
        for (uint64_t i = 0; i < all.count; i++)
            wrong += sorted[i] != i;
    }
    tap_ok(!wrong, "sorts on unordered paths of a graph leave each other's keys alone");
    free(sorted);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(all.buffer);
    gpuc_device_release(device);
}

static void tests(const char *name)
{
    /* Simulating a sort's launches takes long however few its keys, so a slow run asks for all. */
    const bool cpu = strcmp(name, "cpu") == 0;
    built_once(name, SHORT, cpu || getenv("EVERY_REPEAT") ? REPEATS : REPEATS / 30);
    built_once(name, cpu ? 10 * COUNT : COUNT / 10, 2);
    given(name);
    unordered_paths(name, cpu ? COUNT : COUNT / 10);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
