/* The nodes that hold a graph, and disabling. The work is fills wherever it can be, so that a
 * plugin that takes few commands still gets these graphs whole. */
#include "../conformance.h"

static gpuc_command fill(gpuc_view view, uint64_t value)
{
    return gpuc_cmd_fill(view, gpuc_uint(value));
}

static void launch_and_compare(gpuc_exec *exec)
{
    MUST(gpuc_exec_launch(exec, gpuc_device_stream(suite.device)));
    compare();
}

/* Each fill is shorter than the one before, so all show, and only in their order. */
static void child_and_disabling(void)
{
    const gpuc_view all = dense_operand(GPUC_U32, 400);
    gpuc_command fills[4];
    for (uint64_t i = 0; i < LENGTH(fills); i++)
        fills[i] = fill(gpuc_view_slice(all, 0, all.count - 100 * i), i);
    gpuc_graph *child = chain_of(fills + 1, 2, NULL);
    const gpuc_command commands[] = {fills[0], gpuc_cmd_empty(), gpuc_cmd_graph(child), fills[3]};
    static const size_t node_of[LENGTH(fills)] = {0, 2, 2, 3};
    static const unsigned enabled[] = {0xf, 0xb, 0x6, 0x0, 0xd, 0xf}; /* a bit for each node */
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = exec_of(commands, LENGTH(commands), nodes);
    gpuc_graph_release(child);
    for (size_t round = 0; round < LENGTH(enabled); round++) {
        random_bytes(mirror(all).first, 4 * all.count);
        upload();
        for (size_t i = 0; i < LENGTH(nodes); i++)
            MUST(gpuc_exec_enable(exec, nodes[i], enabled[round] >> i & 1));
        for (size_t i = 0; i < LENGTH(fills); i++)
            if (enabled[round] >> node_of[i] & 1)
                expect(fills[i]);
        launch_and_compare(exec);
    }
    gpuc_exec_release(exec);
}

/* Only the top bit of the condition is ever set, and its neighbours are random. */
static void condition_of(gpuc_type type, bool loops)
{
    const gpuc_view condition = dense_operand(type, 1), words = dense_operand(GPUC_U32, 100);
    gpuc_node node;
    gpuc_exec *exec = NULL;
    for (uint64_t round = 0; round < 5; round++) {
        const bool holds = round != 1, enabled = round != 3;
        const gpuc_command commands[] = {fill(words, round), fill(condition, 0)};
        gpuc_graph *body = chain_of(commands, LENGTH(commands), NULL);
        const gpuc_command command = (loops ? gpuc_cmd_while : gpuc_cmd_if)(condition, body, NULL);
        if (exec)
            MUST(gpuc_exec_set(exec, node, command));
        else
            exec = exec_of(&command, 1, &node);
        gpuc_graph_release(body);
        MUST(gpuc_exec_enable(exec, node, enabled));
        put(mirror(condition), 0, (number){(uint64_t)holds << (8 * size_of(type) - 1)});
        upload();
        for (size_t i = 0; holds && enabled && i < LENGTH(commands); i++)
            expect(commands[i]);
        launch_and_compare(exec);
    }
    gpuc_exec_release(exec);
}

/* The if holds only in the second round, and ends the loop. */
static void two_rounds(void)
{
    const gpuc_view going = dense_operand(GPUC_U32, 1), again = dense_operand(GPUC_U32, 1);
    const gpuc_command last[] = {fill(dense_operand(GPUC_U32, 100), 1), fill(going, 0)};
    gpuc_graph *inner = chain_of(last, LENGTH(last), NULL);
    const gpuc_command each[] = {gpuc_cmd_if(again, inner, NULL), fill(again, 1)};
    gpuc_graph *body = chain_of(each, LENGTH(each), NULL);
    const gpuc_command commands[] = {fill(going, 1), fill(again, 0),
                                     gpuc_cmd_while(going, body, NULL)};
    gpuc_exec *exec = exec_of(commands, LENGTH(commands), NULL);
    gpuc_graph_release(inner);
    gpuc_graph_release(body);
    upload();
    expect(last[0]);
    expect(last[1]);
    expect(each[1]);
    launch_and_compare(exec);
    gpuc_exec_release(exec);
}

/* Each round finds the scratch of the one before. */
static void count_down(uint64_t rounds)
{
    const gpuc_view left = dense_operand(GPUC_I32, 1),
                    words = dense_operand(GPUC_U32, suite.budget->sampled);
    const gpuc_command each[] = {
        gpuc_cmd_scan(words, words, NULL),
        gpuc_cmd_scan(left, left, &(gpuc_scan_options){.initial = gpuc_int(-1)})};
    gpuc_graph *body = chain_of(each, LENGTH(each), NULL);
    gpuc_exec *exec = exec_of((gpuc_command[]){gpuc_cmd_while(left, body, NULL)}, 1, NULL);
    gpuc_graph_release(body);
    put(mirror(left), 0, (number){rounds});
    upload();
    for (uint64_t i = 0; i < rounds * LENGTH(each); i++)
        expect(each[i % LENGTH(each)]);
    launch_and_compare(exec);
    gpuc_exec_release(exec);
}

static void cases(void)
{
    static const gpuc_type types[] = {GPUC_U8, GPUC_U32, GPUC_U64};
    SWEEP (ONCE, "a child and an empty node keep the order, and any node can be disabled")
        child_and_disabling();
    for (size_t i = 0; i < LENGTH(types); i++)
        for (int loops = 0; loops < 2; loops++)
            SWEEP (ONCE, "%s node on %s, set and disabled", loops ? "a while" : "an if",
                   name_of(types[i]))
                condition_of(types[i], loops);
    SWEEP (ONCE, "a while node runs two rounds, with an if inside")
        two_rounds();
    SWEEP (ONCE, "a while node counts down, and scans in each round")
        count_down(2 + pick(3));
}

FAMILY(nodes, 0, NULL, cases);
