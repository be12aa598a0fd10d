/* The hazard check, on cases by hand and against a search of every pair of nodes. */
#include "../support/fixture.h"

enum { WORDS = 64, NODES = 14 };

static gpuc_device *device;
static gpuc_view pool;
static gpuc_node nodes[NODES];
static gpuc_hazard hazard;

static gpuc_view part(uint64_t offset, uint64_t count)
{
    return gpuc_view_slice(pool, offset, count);
}

static gpuc_command clear(gpuc_view view)
{
    return gpuc_cmd_fill(view, gpuc_int(0));
}

static gpuc_status side_by_side(gpuc_command first, gpuc_command second)
{
    gpuc_graph *graph = new_chain(device, &first, 1, nodes);
    NEED(gpuc_graph_add(graph, second, NULL, 0, &nodes[1]));
    NEED(gpuc_graph_set_label(graph, nodes[1], "second"));
    const gpuc_status status = gpuc_graph_check(graph, &hazard);
    gpuc_graph_release(graph);
    return status;
}

static void ignore(void *user)
{
    (void)user;
}

#define RACES(first, second, words) FAILS(side_by_side(first, second), GPUC_ERROR_HAZARD, words)
#define SAFE(first, second) tap_ok(!side_by_side(first, second), "safe: %s, %s", #first, #second)

static void by_hand(void)
{
    RACES(gpuc_cmd_copy(part(0, 8), part(10, 8), NULL), clear(part(16, 8)),
          "node 1 (fill \"second\") writes, and node 0 (copy) reads, bytes 128 to 143");
    tap_ok(hazard.writer == nodes[1] && hazard.other == nodes[0] && hazard.buffer == pool.buffer &&
               hazard.offset == 128 && hazard.bytes == 16,
           "the report has both nodes and the range");
    SAFE(clear(part(0, 8)), clear(part(8, 8)));
    SAFE(clear(part(4, 0)), clear(part(0, 8)));
    SAFE(gpuc_cmd_copy(part(0, 8), part(16, 8), NULL),
         gpuc_cmd_copy(part(8, 8), part(16, 8), NULL));
    SAFE(clear(gpuc_view_every(pool, 2)), clear(gpuc_view_every(part(1, WORDS - 1), 2)));
    RACES(clear(gpuc_view_counted(part(0, 8), part(20, 1))), clear(part(20, 1)),
          "reads, bytes 160 to 167");

    const gpuc_view words = gpuc_view_as(pool, GPUC_U32), first = part(0, 1);
    const gpuc_memset_options rows = {.width = 4, .pitch = 8};
    SAFE(gpuc_cmd_memset(words, 1, &rows),
         gpuc_cmd_memset(gpuc_view_slice(words, 4, 60), 2, &rows));
    RACES(gpuc_cmd_memset(words, 1, &rows),
          gpuc_cmd_memset(gpuc_view_slice(words, 3, 60), 2, &rows), "memset");
    RACES(gpuc_cmd_host(ignore, NULL, &(gpuc_host_options){.reads = &first, .read_count = 1}),
          clear(pool), "node 0 (host) reads");

    gpuc_node inner;
    const gpuc_command write = clear(part(5, 1));
    gpuc_graph *body = new_chain(device, &write, 1, &inner);
    SAFE(gpuc_cmd_while(part(5, 1), body, NULL), clear(first));
    RACES(gpuc_cmd_while(first, body, NULL), clear(first), "node 0 (while) reads");
    RACES(gpuc_cmd_copy(first, part(5, 1), NULL), gpuc_cmd_if(part(9, 1), body, NULL),
          "node 1 (if \"second\") > node 0 (fill) writes");
    tap_ok(hazard.writer == nodes[1], "a node in a body is reported as the one that has it");
    NEED(gpuc_graph_add(body, write, NULL, 0, NULL));
    RACES(gpuc_cmd_graph(body), gpuc_cmd_empty(),
          "(graph) > node 0 (fill)|(graph) > node 1 (fill)");
    gpuc_graph_release(body);

    gpuc_buffer *twin;
    NEED(gpuc_buffer_create(
        device, GPUC_U64, 2,
        &(gpuc_buffer_options){.wrap = (char *)gpuc_buffer_host(pool.buffer) + 80}, &twin));
    RACES(clear(gpuc_buffer_view(twin)), clear(part(11, 4)), "writes");
    gpuc_buffer_release(twin);
}

static uint64_t state;

static uint32_t below(uint32_t bound)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % bound;
}

/* A few ranges that often repeat and overlap, with a bit for each word. */
static gpuc_view random_range(uint64_t *words)
{
    const uint32_t offset = 4 * below(14), count = 4 + 4 * below(2);
    *words = ((UINT64_C(1) << count) - 1) << offset;
    return part(offset, count);
}

/* Returns whether the check is right, and counts the graphs that have a hazard. */
static bool random_graph(int *unsafe)
{
    uint64_t reads[NODES], writes[NODES];
    uint32_t before[NODES], racing[NODES] = {0};
    bool races = false;
    gpuc_graph *graph = new_chain(device, NULL, 0, NULL);
    const uint32_t density = 2 + below(8);
    for (uint32_t i = 0; i < NODES; i++) {
        const gpuc_view read = random_range(&reads[i]), written = random_range(&writes[i]);
        writes[i] = below(3) ? 0 : writes[i];
        reads[i] = below(2) || reads[i] & writes[i] ? 0 : reads[i];
        const gpuc_host_options options = {.reads = &read,
                                           .writes = &written,
                                           .read_count = reads[i] != 0,
                                           .write_count = writes[i] != 0};
        NEED(gpuc_graph_add(graph, gpuc_cmd_host(ignore, NULL, &options), NULL, 0, &nodes[i]));
        before[i] = 0;
        for (uint32_t j = i; j--;) {
            const bool conflict = writes[i] & (reads[j] | writes[j]) || reads[i] & writes[j];
            if (!below(density) || (conflict && !(before[i] >> j & 1) && below(4))) {
                NEED(gpuc_graph_add_edge(graph, nodes[j], nodes[i]));
                before[i] |= before[j] | 1U << j;
            }
            racing[i] |= (uint32_t)(conflict && !(before[i] >> j & 1)) << j;
        }
        races |= racing[i] != 0;
    }
    const gpuc_status status = gpuc_graph_check(graph, &hazard);
    gpuc_graph_release(graph);
    *unsafe += races;
    if (!races || status != GPUC_ERROR_HAZARD)
        return !races && !status;
    uint32_t writer = 0, other = 0;
    for (uint32_t i = 0; i < NODES; i++) {
        writer = nodes[i] == hazard.writer ? i : writer;
        other = nodes[i] == hazard.other ? i : other;
    }
    const uint64_t range = ((UINT64_C(1) << hazard.bytes / 8) - 1) << hazard.offset / 8;
    return (racing[writer] >> other & 1 || racing[other] >> writer & 1) && range &&
           !(range & ~(writes[writer] & (reads[other] | writes[other])));
}

int main(void)
{
    enum { GRAPHS = 5000 };
    device = open_device("cpu", NULL);
    pool = new_view(device, GPUC_U64, WORDS);
    by_hand();
    int seed = 0, unsafe = 0;
    do
        state = (uint64_t)++seed;
    while (random_graph(&unsafe) && seed <= GRAPHS);
    if (!tap_ok(seed > GRAPHS && unsafe > GRAPHS / 5 && unsafe < GRAPHS * 4 / 5,
                "it agrees with a search of every pair, on %d graphs of which %d race", GRAPHS,
                unsafe))
        tap_note("at seed %d", seed);
    gpuc_buffer_release(pool.buffer);
    gpuc_device_release(device);
    return tap_done();
}
