/* Chains and fans of a million nodes on the CPU, in a thread whose stack has no room for recursion.
 * Nothing is timed, but what took quadratic time would never get past the watchdog. */
#include "../support/fixture.h"

#include <malloc.h>
#include <pthread.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { NODES = 50000, STACK_BYTES = 2 << 20 };
#else
enum { NODES = 1000000, STACK_BYTES = 256 << 10 };
#endif

// clang-format off
GPUC_FOR_EACH(follow, (index(i), out(uint32_t, to), in(uint32_t, from)), { to[i] = from[i] + 1; });
// clang-format on

static atomic_size_t live_bytes, peak_bytes, allocations;

/* With malloc's header, or the padding that a large alignment may cost. */
static size_t cost(void *memory)
{
    return malloc_usable_size(memory) + ((uintptr_t)memory % 128 ? 8 : 128);
}

static void *allocate(void *user, size_t size, size_t alignment)
{
    (void)user;
    void *memory = aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
    live_bytes += cost(memory);
    const size_t now = live_bytes;
    peak_bytes = now > peak_bytes ? now : peak_bytes;
    allocations++;
    return memory;
}

static void release(void *user, void *memory)
{
    (void)user;
    live_bytes -= cost(memory);
    free(memory);
}

static gpuc_command cmd_follow(gpuc_view cells, uint64_t to, uint64_t from)
{
    const gpuc_view views[] = {gpuc_view_slice(cells, to, 1), gpuc_view_slice(cells, from, 1)};
    return gpuc_cmd_for_each(views, 2, &follow, NULL);
}

/* The chain is added from its end, so every edge goes against the order of the nodes. */
static void build_chain(gpuc_graph *graph, gpuc_view cells, gpuc_node *nodes)
{
    for (uint64_t i = NODES; i--;) {
        NEED(gpuc_graph_add(graph, cmd_follow(cells, i + 1, i), NULL, 0, &nodes[i]));
        if (i + 1 < NODES)
            NEED(gpuc_graph_add_edge(graph, nodes[i], nodes[i + 1]));
    }
}

static void build_fan(gpuc_graph *graph, gpuc_view cells, gpuc_node *nodes)
{
    NEED(gpuc_graph_add(graph, gpuc_cmd_fill(gpuc_view_slice(cells, 0, 1), gpuc_int(0)), NULL, 0,
                        nodes));
    for (uint64_t i = 1; i < NODES; i++)
        NEED(gpuc_graph_add(graph, cmd_follow(cells, i, 0), nodes, 1, &nodes[i]));
    NEED(gpuc_graph_add(
        graph,
        gpuc_cmd_reduce(gpuc_view_slice(cells, NODES, 1), gpuc_view_slice(cells, 0, NODES), NULL),
        nodes + 1, NODES - 1, NULL));
}

static void shape(const char *name, void (*build)(gpuc_graph *, gpuc_view, gpuc_node *),
                  uint64_t result)
{
    static gpuc_node nodes[NODES];
    gpuc_device *device =
        open_device("cpu", &(gpuc_context_options){.allocate = allocate, .free = release});
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view cells = new_view(device, GPUC_U32, NODES + 1);
    gpuc_graph *graph = new_chain(device, NULL, 0, NULL);
    const size_t before = live_bytes;
    peak_bytes = before;
    build(graph, cells, nodes);
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    tap_ok(last_element(stream, cells) == result, "a %s of %d nodes runs", name, NODES);
    const size_t each = (peak_bytes - before) / NODES, so_far = allocations;
    tap_ok(each < 2048, "in %zu bytes a node at the peak, with its graph", each);
    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_stream_wait(stream));
    tap_ok(allocations == so_far, "a launch allocates nothing");

    for (int i = 1; i < NODES; i += 10)
        NEED(gpuc_exec_enable(exec, nodes[i], false));
    NEED(gpuc_submit(stream, gpuc_cmd_fill(cells, gpuc_int(0))));
    NEED(gpuc_exec_launch(exec, stream));
    tap_ok(last_element(stream, cells) == (build == build_chain ? 8 : result - NODES / 10),
           "a tenth of its nodes are disabled one by one");
    tap_ok(!gpuc_graph_check(graph, NULL), "it has no hazard");
    NEED(gpuc_graph_remove_edge(graph, nodes[0], nodes[1]));
    FAILS(gpuc_graph_check(graph, NULL), GPUC_ERROR_HAZARD, "no path");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(cells.buffer);
    gpuc_device_release(device);
}

/* Sorts on one path share their scratch, and others do not. */
static void scratch(void)
{
    enum { SORTS = 8, KEYS = 100000 };
    gpuc_device *device =
        open_device("cpu", &(gpuc_context_options){.allocate = allocate, .free = release});
    const gpuc_view keys = new_view(device, GPUC_U32, KEYS);
    gpuc_command_info info;
    NEED(gpuc_command_check(device, gpuc_cmd_sort(keys, keys, NULL), &info));
    gpuc_graph *graph = new_chain(device, NULL, 0, NULL);
    gpuc_node nodes[SORTS];
    for (int i = 0; i < SORTS; i++)
        NEED(gpuc_graph_add(graph, gpuc_cmd_sort(keys, keys, NULL), nodes + (i < 2 ? 0 : i - 2),
                            i >= 2, &nodes[i]));
    const size_t before = live_bytes;
    gpuc_exec *exec = new_exec(graph);
    tap_ok((live_bytes - before) / info.scratch_bytes == 2,
           "two paths of sorts have two scratches");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(keys.buffer);
    gpuc_device_release(device);
}

static void *tests(void *unused)
{
    shape("chain", build_chain, NODES);
    shape("fan", build_fan, NODES - 1);
    scratch();
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, STACK_BYTES) ||
        pthread_create(&thread, &attributes, tests, NULL) || pthread_join(thread, NULL))
        tap_give_up("a thread with a small stack runs", "it could not be made");
    return tap_done();
}
