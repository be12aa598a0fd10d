/* Graphs of several nodes. Every family's trials already pass through graphs of one. */
#include "../conformance.h"

enum { VIEWS = 6, NODES = 12, LAUNCHES = 4 };

/* A node of a random graph writes one of the views, and may read another. */
typedef struct step {
    size_t to, from;
    gpuc_command command;
    gpuc_node node;
} step;

/* Any kind, over any part of the views. */
static gpuc_command random_command(gpuc_view to, gpuc_view from, gpuc_view kept)
{
    const uint64_t count = one_in(8) ? 0 : one_in(2) ? to.count : pick(to.count);
    const uint64_t offset = pick(to.count - count + 1);
    const gpuc_view part = gpuc_view_slice(to, offset, count);
    const gpuc_view source = gpuc_view_slice(from, offset, count);
    const gpuc_memset_options rows = {.width = 5, .pitch = 8};
    switch (pick(11)) {
    case 0:
        return gpuc_cmd_memset(part, (uint32_t)pick(3), count >= rows.width ? &rows : NULL);
    case 1:
        return gpuc_cmd_copy(part, source, NULL);
    case 2:
        return gpuc_cmd_sequence(part, &(gpuc_sequence_options){.period = 1 + pick(9)});
    case 3:
        return gpuc_cmd_reduce(kept, source, NULL);
    case 4:
        return gpuc_cmd_select(part, kept, source, NULL);
    case 5:
        return gpuc_cmd_unique(gpuc_view_as(part, GPUC_F32), kept, gpuc_view_as(source, GPUC_F32),
                               NULL);
    case 6:
        return gpuc_cmd_sort(gpuc_view_as(part, GPUC_I32), gpuc_view_as(source, GPUC_I32), NULL);
    case 7:
        return gpuc_cmd_random(gpuc_view_as(part, GPUC_F32), count, NULL);
    default:
        return gpuc_cmd_scan(part, source, &(gpuc_scan_options){.exclusive = one_in(2)});
    }
}

/* Each node depends on just those that it conflicts with, so the rest may run at once. */
static void add_step(gpuc_graph *graph, step *steps, size_t index)
{
    step *next = &steps[index];
    gpuc_node dependencies[NODES];
    size_t count = 0;
    for (const step *earlier = steps; earlier < next; earlier++)
        if (earlier->to == next->to || earlier->to == next->from || earlier->from == next->to)
            dependencies[count++] = earlier->node;
    NEED(gpuc_graph_add(graph, next->command, dependencies, count, &next->node));
}

/* Launches on two streams with no wait between, and sets nodes while launches are in flight. */
static void random_graph(gpuc_stream *const streams[2])
{
    const uint64_t count = trial.count / 8;
    const gpuc_view counts = dense_operand(GPUC_U64, NODES);
    gpuc_view views[VIEWS];
    step steps[NODES];
    gpuc_graph *graph;
    gpuc_exec *exec;
    for (size_t i = 0; i < VIEWS; i++)
        views[i] = dense_operand(GPUC_U32, count);
    NEED(gpuc_graph_create(suite.device, &graph));
    for (size_t i = 0; i < NODES; i++) {
        step *next = &steps[i];
        next->to = pick(VIEWS);
        next->from = pick(VIEWS);
        next->command =
            random_command(views[next->to], views[next->from], gpuc_view_slice(counts, i, 1));
        add_step(graph, steps, i);
    }
    NEED(gpuc_graph_instantiate(graph, &exec));
    gpuc_graph_release(graph);

    upload();
    for (int launch = 0; launch < LAUNCHES; launch++) {
        MUST(gpuc_exec_launch(exec, streams[pick(2)]));
        for (size_t i = 0; i < NODES; i++)
            expect(steps[i].command);
        for (uint64_t changes = pick(4); changes; changes--) {
            const size_t i = pick(NODES);
            steps[i].command = random_command(views[steps[i].to], views[steps[i].from],
                                              gpuc_view_slice(counts, i, 1));
            MUST(gpuc_exec_set(exec, steps[i].node, steps[i].command));
        }
    }
    gpuc_exec_release(exec);
    MUST(gpuc_stream_wait(streams[1]));
    compare();
}

/* The same launch finds its own scratch, as it left it, under new data. */
static void replay_pipeline(gpuc_stream *stream)
{
    const uint64_t count = trial.count / 2;
    const gpuc_view source = operand(GPUC_I32, count), kept = operand(GPUC_I32, count);
    const gpuc_view how_many = dense_operand(GPUC_U64, 1);
    const gpuc_view selected = gpuc_view_counted(kept, how_many);
    const gpuc_command commands[] = {
        gpuc_cmd_select(kept, how_many, source, NULL),
        gpuc_cmd_scan(selected, selected, NULL),
        gpuc_cmd_reduce(dense_operand(GPUC_I64, 1), selected, NULL),
    };
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = exec_of(commands, LENGTH(commands), nodes);
    for (int launch = 0; launch < 3; launch++) {
        generate_flags(source);
        upload();
        MUST(gpuc_exec_launch(exec, stream));
        for (size_t i = 0; i < LENGTH(commands); i++)
            expect(commands[i]);
        compare();
    }
    gpuc_exec_release(exec);
}

/* Puts each command in turn over the one node of an exec, and launches it, without a wait. */
static void launch_in_turn(gpuc_stream *stream, const gpuc_command *commands, size_t count)
{
    gpuc_node node;
    gpuc_exec *exec = exec_of(commands, 1, &node);
    upload();
    for (size_t i = 0; i < count; i++) {
        MUST(gpuc_exec_set(exec, node, commands[i]));
        MUST(gpuc_exec_launch(exec, stream));
        expect(commands[i]);
    }
    compare();
    gpuc_exec_release(exec);
}

static void resize_scan(gpuc_stream *stream)
{
    const uint64_t most = suite.budget->many_tiles;
    const uint64_t counts[] = {0, 5, most / 20, 0, most, 1, most / 3};
    const gpuc_view view = dense_operand(GPUC_U32, most);
    gpuc_command commands[LENGTH(counts)];
    for (size_t i = 0; i < LENGTH(counts); i++) {
        const gpuc_view part = gpuc_view_slice(view, 0, counts[i]);
        commands[i] = gpuc_cmd_scan(part, part, NULL);
    }
    launch_in_turn(stream, commands, LENGTH(commands));
}

/* A driver may refuse to update a memset node in any of these ways. */
static void reshape_memset(gpuc_stream *stream)
{
    static const gpuc_type types[] = {GPUC_U8, GPUC_U16, GPUC_U32};
    gpuc_command commands[24];
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const gpuc_type type = types[i / 2 % 3];
        const gpuc_memset_options rows = {.width = 1 + pick(40), .height = 1 + pick(9)};
        const gpuc_view view = pitched_operand(type, rows.width, rows.height);
        const uint32_t value = (uint32_t)pick(256);
        commands[i] = one_in(2)   ? gpuc_cmd_memset(view, value, &rows)
                      : one_in(4) ? gpuc_cmd_memset(gpuc_view_slice(view, 0, 0), value, NULL)
                                  : gpuc_cmd_memset(view, value, NULL);
    }
    launch_in_turn(stream, commands, LENGTH(commands));
}

static void cases(void)
{
    gpuc_stream *streams[] = {gpuc_device_stream(suite.device), NULL};
    NEED(gpuc_stream_create(suite.device, NULL, &streams[1]));
    SWEEP (SAMPLED, "random graphs, set and launched on two streams without a wait")
        random_graph(streams);
    SWEEP (SAMPLED, "a graph of select, scan and reduce, replayed over new data")
        replay_pipeline(streams[0]);
    SWEEP (ONCE, "a scan node grows, shrinks and empties, with launches in flight")
        resize_scan(streams[0]);
    SWEEP (ONCE, "a memset node changes its size, pitch and element, with launches in flight")
        reshape_memset(streams[0]);
    SWEEP (ONCE, "an empty graph launches") {
        gpuc_exec *exec = exec_of(NULL, 0, NULL);
        MUST(gpuc_exec_launch(exec, streams[1]));
        MUST(gpuc_stream_wait(streams[1]));
        gpuc_exec_release(exec);
    }
    gpuc_stream_release(streams[1]);
}

FAMILY(graphs, 0, NULL, cases);
