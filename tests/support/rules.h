/* For tests of the rules for commands. A command that breaks one is refused in the same words
 * wherever it is used, and changes nothing. */
#ifndef TESTS_RULES_H
#define TESTS_RULES_H

#include "fixture.h"

#include <math.h>

enum { COUNT = 64, POOL_BYTES = 8192 };

// clang-format off
GPUC_MAP(negate, int32_t, (in(int32_t, x)), { return -x; });
GPUC_MAP(scaled_sum, int32_t, (in(int32_t, x), in(int32_t, y), parameter(int16_t, a)), {
    return a * x + y;
});
GPUC_MAP(add, int32_t, (in(int32_t, x), in(int32_t, y)), { return x + y; });
GPUC_MAP(is_odd, bool, (in(int32_t, x)), { return x & 1; });
GPUC_MAP(is_less, bool, (in(int32_t, x), in(int32_t, y)), { return x < y; });
GPUC_FOR_EACH(assign, (index(i), out(int32_t, to), in(int32_t, from)), { to[i] = from[i]; });
// clang-format on

static gpuc_device *device;
static gpuc_stream *stream;
static gpuc_graph *graph;
static gpuc_exec *exec;
static gpuc_node node;

/* All but `foreign` are parts of the pool that do not overlap. */
static gpuc_view pool, a, b, c, floats, bytes, longs, one, another, triples, foreign;
static const gpuc_view absent;

static gpuc_view carve(gpuc_type type, uint64_t count)
{
    static uint64_t used;
    used += 768;
    return gpuc_view_as(gpuc_view_slice(pool, used - 768, count * GPUC_TYPE_SIZE(type)), type);
}

static gpuc_view part(gpuc_view view, uint64_t offset, uint64_t count)
{
    return gpuc_view_slice(view, offset, count);
}

static void bad(const char *name, const char *words, gpuc_command command)
{
    const gpuc_status wanted = GPUC_ERROR_ARGUMENT;
    gpuc_node added = 0;
    tap_ok(failed_with(gpuc_submit(stream, command), wanted, words) &&
               failed_with(gpuc_command_check(device, command, NULL), wanted, words) &&
               failed_with(gpuc_graph_add(graph, command, NULL, 0, &added), wanted, words) &&
               failed_with(gpuc_exec_set(exec, node, command), wanted, words) && !added,
           "refused: %s", name);
}

static inline void good(const char *name, gpuc_command command)
{
    if (!tap_ok(!gpuc_command_check(device, command, NULL), "accepted: %s", name))
        tap_note("%s", gpuc_last_error());
}

/* The words that the message must have, then the command. */
#define BAD(words, ...) bad(#__VA_ARGS__, words, __VA_ARGS__)
#define GOOD(...) good(#__VA_ARGS__, __VA_ARGS__)
#define WITH(kind, ...) (&(gpuc_##kind##_options){__VA_ARGS__})
/* A good command with one field changed. */
#define SPOILT(words, good_command, change)        \
    do {                                           \
        gpuc_command spoilt = good_command;        \
        spoilt.change;                             \
        bad(#good_command #change, words, spoilt); \
    } while (0)

/* Sets the scene for `rules`, and returns the exit status. */
static int check_rules(void (*rules)(void))
{
    static uint8_t before[POOL_BYTES], after[POOL_BYTES];
    gpuc_device *other = open_device("cpu", NULL);
    device = open_device("cpu", NULL);
    stream = gpuc_device_stream(device);
    pool = new_view(device, GPUC_U8, POOL_BYTES);
    foreign = new_view(other, GPUC_I32, COUNT);
    a = carve(GPUC_I32, COUNT);
    b = carve(GPUC_I32, COUNT);
    c = carve(GPUC_I32, COUNT);
    floats = carve(GPUC_F32, COUNT);
    bytes = carve(GPUC_U8, COUNT);
    longs = carve(GPUC_U64, COUNT);
    one = carve(GPUC_U64, 1);
    another = carve(GPUC_U64, 1);
    triples = carve(GPUC_BYTES(3), COUNT);
    for (size_t i = 0; i < POOL_BYTES; i++)
        before[i] = (uint8_t)(i % 251 + 1);
    NEED(gpuc_write(stream, pool, before, POOL_BYTES));

    const gpuc_view launches = new_view(device, GPUC_U64, 1);
    const gpuc_command count_launch = cmd_add(launches, 1);
    graph = new_chain(device, &count_launch, 1, &node);
    exec = new_exec(graph);

    rules();

    gpuc_exec *afresh = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_exec_launch(afresh, stream));
    NEED(gpuc_read(stream, after, POOL_BYTES, pool));
    tap_ok(element(stream, launches, 0) == 2, "the graph and the exec are as they were");
    tap_ok(memcmp(before, after, POOL_BYTES) == 0, "no refused or merely checked command wrote");

    gpuc_exec_release(afresh);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(launches.buffer);
    gpuc_buffer_release(pool.buffer);
    gpuc_buffer_release(foreign.buffer);
    gpuc_device_release(other);
    gpuc_device_release(device);
    return tap_done();
}

#endif
