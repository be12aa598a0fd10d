/* Seeded random graphs of every kind of node, changed between launches that are still in flight,
 * against a scalar model that takes the same commands one by one.
 *
 * Memory is a few lanes. A node may write one lane and read another, whatever command it is given,
 * so its edges stay right through every change. */
#include "../support/fixture.h"

enum { LANES = 5, WIDTH = 48, DEPTH = 3, LANE_WORDS = WIDTH + DEPTH + 1, MOST = 24, EVENTS = 2 };

// clang-format off
GPUC_FOR_EACH(stir, (index(i), out(uint32_t, to), in(uint32_t, from), parameter(uint32_t, salt)), {
    to[i] = to[i] * 3 + from[i] + salt;
});
// clang-format on

#define STIR_BODY(index) "{ ulong i = " index "; if (i < n) to[i] = to[i] * 3 + from[i] + salt; }"
static const gpuc_kernel stir_kernel = {
    .name = "stir",
    .cuda =
        "typedef unsigned long ulong; extern \"C\" __global__ void stir(ulong n, unsigned *to, "
        "const unsigned *from, unsigned salt)" STIR_BODY("blockIdx.x * blockDim.x + threadIdx.x"),
    .opencl =
        "kernel void stir(ulong n, global uint *to, global const uint *from, uint salt)" STIR_BODY(
            "get_global_id(0)"),
    .twin = &stir,
    .parameter = GPUC_U32,
    .arguments = {{GPUC_TOTAL}, {GPUC_OUT}, {GPUC_IN}, {GPUC_PARAMETER}}};

static const gpuc_kind kinds[] = {GPUC_CMD_FILL, GPUC_CMD_MEMSET,   GPUC_CMD_COPY,   GPUC_CMD_SCAN,
                                  GPUC_CMD_SORT, GPUC_CMD_FOR_EACH, GPUC_CMD_KERNEL, GPUC_CMD_EMPTY,
                                  GPUC_CMD_HOST, GPUC_CMD_RECORD,   GPUC_CMD_WAIT,   GPUC_CMD_GRAPH,
                                  GPUC_CMD_IF,   GPUC_CMD_WHILE};

/* After its elements, a lane has a counter of rounds for each depth. A fill sets that of its own
 * depth, and a while's body counts it down. */
typedef struct operation {
    gpuc_kind kind;
    uint32_t to, from, salt, count, depth;
    struct plan *body;
} operation;

typedef struct plan {
    const operation *operations[MOST];
    uint32_t count;
} plan;

static gpuc_device *device;
static gpuc_event *events[EVENTS];
static gpuc_view pool;
static uint32_t (*memory)[LANE_WORDS], model[LANES][LANE_WORDS];
static uint64_t state, kinds_run, rounds_run;
static _Alignas(16) char arena[1 << 20];
static size_t arena_used;

static uint32_t below(uint32_t bound)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % bound;
}

static void *take(size_t size)
{
    if (arena_used + size > sizeof arena)
        tap_give_up("a trial fits its arena", "it is full");
    arena_used += (size + 15) / 16 * 16;
    return memset(arena + arena_used - (size + 15) / 16 * 16, 0, size);
}

/* ---- Making them up */

static const operation *random_operation(uint32_t to, uint32_t from, uint32_t depth, bool in_body);

/* A fill comes before each conditional, so that it is often true. */
static void add_operation(plan *list, const operation *next)
{
    if (next->kind == GPUC_CMD_IF || next->kind == GPUC_CMD_WHILE) {
        operation *fill = take(sizeof *fill);
        *fill = *next;
        fill->kind = GPUC_CMD_FILL;
        fill->body = NULL;
        list->operations[list->count++] = fill;
    }
    list->operations[list->count++] = next;
}

static const operation *random_operation(uint32_t to, uint32_t from, uint32_t depth, bool in_body)
{
    operation *made = take(sizeof *made);
    do
        made->kind = kinds[below(LENGTH(kinds))];
    while ((depth == DEPTH && made->kind >= GPUC_CMD_GRAPH) ||
           (in_body && made->kind >= GPUC_CMD_HOST && made->kind <= GPUC_CMD_WAIT &&
            made->kind != GPUC_CMD_EMPTY));
    made->to = to;
    made->from = from;
    made->salt = below(1000);
    made->count = below(3) ? WIDTH : below(WIDTH);
    made->depth = depth;
    if (made->kind < GPUC_CMD_GRAPH)
        return made;
    made->body = take(sizeof *made->body);
    for (uint32_t left = below(4); left; left--) {
        const uint32_t source = below(2) ? from : to;
        add_operation(made->body, random_operation(to, source, depth + 1,
                                                   in_body || made->kind != GPUC_CMD_GRAPH));
    }
    return made;
}

/* The same shape with other numbers, which an exec can take in place. */
static const operation *variation(const operation *old)
{
    operation *made = take(sizeof *made);
    *made = *old;
    made->salt = below(1000);
    if (old->body) {
        made->body = take(sizeof *made->body);
        for (; made->body->count < old->body->count; made->body->count++)
            made->body->operations[made->body->count] =
                variation(old->body->operations[made->body->count]);
    }
    return made;
}

static const operation *replacement(const operation *old)
{
    return below(2) ? variation(old) : random_operation(old->to, old->from, 0, false);
}

/* ---- The model */

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void on_host(uint32_t (*lanes)[LANE_WORDS], const operation *what)
{
    for (uint32_t i = 0; i < what->count; i++)
        lanes[what->to][i] ^= lanes[what->from][i] / 2 + what->salt;
}

static void run_model(const operation *what)
{
    uint32_t *to = model[what->to], *from = model[what->from], *rounds = &to[WIDTH + what->depth];
    kinds_run |= UINT64_C(1) << what->kind;
    for (uint32_t i = 0, sum = 0; i < what->count; i++) {
        if (what->kind == GPUC_CMD_MEMSET && i % 8 < 3 && i - i % 8 + 3 <= what->count)
            to[i] = what->salt;
        if (what->kind == GPUC_CMD_COPY || what->kind == GPUC_CMD_SORT)
            to[i] = from[i];
        if (what->kind == GPUC_CMD_SCAN)
            to[i] = what->salt + (sum += from[i]);
        if (what->kind == GPUC_CMD_FOR_EACH || what->kind == GPUC_CMD_KERNEL)
            to[i] = to[i] * 3 + from[i] + what->salt;
    }
    if (what->kind == GPUC_CMD_SORT)
        qsort(to, what->count, sizeof *to, ascending);
    if (what->kind == GPUC_CMD_FILL)
        *rounds = what->salt % 4;
    if (what->kind == GPUC_CMD_HOST)
        on_host(model, what);
    for (bool again = what->body; again && (what->kind == GPUC_CMD_GRAPH || *rounds);) {
        for (uint32_t i = 0; i < what->body->count; i++)
            run_model(what->body->operations[i]);
        again = what->kind == GPUC_CMD_WHILE;
        *rounds -= again;
        rounds_run += again;
    }
}

/* ---- The real thing */

static void call_back(void *what)
{
    on_host(memory, what);
}

static gpuc_graph *graph_of(const plan *list, gpuc_node *nodes);

/* The caller releases its graph. */
static gpuc_command command_of(const operation *what)
{
    const gpuc_view to = gpuc_view_slice(pool, what->to * LANE_WORDS, what->count);
    const gpuc_view from = gpuc_view_slice(pool, what->from * LANE_WORDS, what->count);
    const gpuc_view rounds = gpuc_view_slice(pool, what->to * LANE_WORDS + WIDTH + what->depth, 1);
    const gpuc_view both[] = {to, from};
    const gpuc_scalar salt = gpuc_int(what->salt);
    gpuc_node nodes[MOST];
    gpuc_graph *body = what->body ? graph_of(what->body, nodes) : NULL;
    switch (what->kind) {
    case GPUC_CMD_FILL:
        return gpuc_cmd_fill(rounds, gpuc_int(what->salt % 4));
    case GPUC_CMD_MEMSET:
        return gpuc_cmd_memset(gpuc_view_slice(to, 0, to.count < 3 ? 0 : to.count), what->salt,
                               &(gpuc_memset_options){.width = 3, .pitch = 8});
    case GPUC_CMD_COPY:
        return gpuc_cmd_copy(to, from, NULL);
    case GPUC_CMD_SCAN:
        return gpuc_cmd_scan(to, from, &(gpuc_scan_options){.initial = salt});
    case GPUC_CMD_SORT:
        return gpuc_cmd_sort(to, from, NULL);
    case GPUC_CMD_FOR_EACH:
        return gpuc_cmd_for_each(both, 2, &stir, &(gpuc_for_each_options){.parameter = salt});
    case GPUC_CMD_KERNEL:
        return gpuc_cmd_kernel(both, 2, &stir_kernel,
                               &(gpuc_kernel_options){.block = {32}, .parameter = salt});
    case GPUC_CMD_HOST:
        return gpuc_cmd_host(
            call_back, (void *)what,
            &(gpuc_host_options){.reads = &from, .read_count = 1, .writes = &to, .write_count = 1});
    case GPUC_CMD_RECORD:
        return gpuc_cmd_record(events[0]);
    case GPUC_CMD_WAIT:
        return gpuc_cmd_wait(events[1]);
    case GPUC_CMD_GRAPH:
        return gpuc_cmd_graph(body);
    case GPUC_CMD_IF:
        return gpuc_cmd_if(rounds, body, NULL);
    case GPUC_CMD_WHILE:
        NEED(gpuc_graph_add(body, cmd_add(rounds, -1), NULL, 0, NULL));
        return gpuc_cmd_while(rounds, body, NULL);
    default:
        return gpuc_cmd_empty();
    }
}

/* The nodes are added in a random order, and then the edges that the lanes call for. */
static gpuc_graph *graph_of(const plan *list, gpuc_node *nodes)
{
    gpuc_graph *graph;
    NEED(gpuc_graph_create(device, &graph));
    memset(nodes, 0, list->count * sizeof *nodes);
    const uint32_t turn = below(2) ? 0 : below(MOST);
    for (uint32_t added = 0; added < list->count; added++) {
        const uint32_t i = (added + turn) % list->count;
        const gpuc_command command = command_of(list->operations[i]);
        NEED(gpuc_graph_add(graph, command, NULL, 0, &nodes[i]));
        gpuc_graph_release(command.graph);
    }
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t j = 0; j < i; j++) {
            const operation *a = list->operations[j], *b = list->operations[i];
            if (a->to == b->to || a->to == b->from || a->from == b->to)
                NEED(gpuc_graph_add_edge(graph, nodes[j], nodes[i]));
        }
    return graph;
}

typedef struct trial {
    plan list;
    bool disabled[MOST];
    gpuc_node nodes[MOST];
    gpuc_graph *graph; /* it follows the exec's commands */
    gpuc_exec *exec;
} trial;

static void replace(trial *t, uint32_t i, bool in_exec)
{
    const gpuc_command command =
        command_of(t->list.operations[i] = replacement(t->list.operations[i]));
    NEED(gpuc_graph_set(t->graph, t->nodes[i], command));
    if (in_exec)
        NEED(gpuc_exec_set(t->exec, t->nodes[i], command));
    gpuc_graph_release(command.graph);
}

static void change(trial *t)
{
    const uint32_t how = below(3), i = below(t->list.count);
    if (how == 0) {
        replace(t, i, true);
    } else if (how == 1) {
        NEED(gpuc_exec_enable(t->exec, t->nodes[i], t->disabled[i]));
        t->disabled[i] = !t->disabled[i];
    } else {
        for (uint32_t left = below(4); left; left--)
            replace(t, below(t->list.count), false);
        NEED(gpuc_exec_update(t->exec, t->graph));
    }
}

static bool run_trial(gpuc_stream *const *streams)
{
    trial t = {.list.count = 0};
    for (uint32_t wanted = 1 + below(MOST - 2); t.list.count < wanted;) {
        const uint32_t to = below(LANES), from = below(LANES);
        add_operation(&t.list, random_operation(to, from, 0, false));
    }
    t.graph = graph_of(&t.list, t.nodes);
    t.exec = new_exec(t.graph);
    gpuc_stream *last = streams[0];
    for (int launch = 0; launch < 6; launch++) {
        last = streams[below(2)];
        NEED(gpuc_event_record(events[1], streams[below(2)]));
        NEED(gpuc_exec_launch(t.exec, last));
        for (uint32_t i = 0; i < t.list.count; i++)
            if (!t.disabled[i])
                run_model(t.list.operations[i]);
        for (uint32_t left = below(3); left; left--)
            change(&t);
    }
    const bool safe = !gpuc_graph_check(t.graph, NULL);
    gpuc_exec_release(t.exec);
    gpuc_graph_release(t.graph);
    NEED(gpuc_stream_wait(last));
    return safe && memcmp(memory, model, sizeof model) == 0;
}

static void trials(const char *name, const char *definitions, uint32_t count)
{
    device = open_device(
        name, &(gpuc_context_options){.devices_text = definitions, .forbid_staging = true});
    gpuc_stream *const streams[] = {new_stream(device), new_stream(device)};
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(device, GPUC_U32, LANES * LANE_WORDS,
                            &(gpuc_buffer_options){.memory = GPUC_MEMORY_HOST}, &buffer));
    pool = gpuc_buffer_view(buffer);
    memory = gpuc_buffer_host(buffer);
    memset(model, 0, sizeof model);
    for (int i = 0; i < EVENTS; i++)
        NEED(gpuc_event_create(device, NULL, &events[i]));

    uint32_t seed = 0;
    uint64_t every_kind = kinds_run = rounds_run = 0;
    do {
        state = ++seed;
        arena_used = 0;
    } while (run_trial(streams) && seed <= count);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        every_kind |= UINT64_C(1) << kinds[i];
    if (!tap_ok(seed > count, "%u random graphs, changed between launches, equal the model", count))
        tap_note("at seed %u: %s", seed, gpuc_last_error());
    tap_ok(kinds_run == every_kind && rounds_run > count, "they ran every kind of node, and loops");

    for (int i = 0; i < EVENTS; i++)
        gpuc_event_release(events[i]);
    gpuc_stream_release(streams[0]);
    gpuc_stream_release(streams[1]);
    gpuc_buffer_release(buffer);
    gpuc_device_release(device);
}

static void tests(const char *name)
{
    const bool cpu = strcmp(name, "cpu") == 0;
    trials(name, NULL, cpu ? 500 : 60);
    if (cpu)
        trials(name,
               "<devices version='1'><override><match attribute='NAME' glob='*'/>"
               "<define id='cpu.inline_bytes'>0</define><define id='cpu.threads'>5</define>"
               "</override></devices>",
               500);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
