/* Calls may come from any thread, and from many at once. */
#define _GNU_SOURCE
#include "../support/fixture.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 40, COUNT = 20000 };

static gpuc_context *context;
static gpuc_device *device;
static gpuc_view counter;
static gpuc_graph *graph;
static gpuc_exec *exec;
static gpuc_node node;
static gpuc_event *event;
static pthread_barrier_t barrier;
static const char *device_name;
static atomic_int mistakes;

static void *start(void *body)
{
    pthread_barrier_wait(&barrier);
    (*(void (**)(void))body)();
    return NULL;
}

/* Returns whether no thread saw a mistake. */
static bool together(void (*body)(void))
{
    pthread_t threads[THREADS];
    mistakes = 0;
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, start, &body))
            tap_give_up("threads start", "pthread_create failed");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return !mistakes;
}

static uint64_t take_counter(void)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const uint64_t value = element(stream, counter, 0);
    NEED(gpuc_write(stream, counter, &(uint64_t){0}, sizeof value));
    return value;
}

static void share_a_stream(void)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    uint64_t seen = 0;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        bool done;
        NEED(gpuc_submit(stream, cmd_add(counter, 1)));
        NEED(gpuc_event_record(event, stream));
        NEED(round % 2 ? gpuc_stream_poll(stream, &done) : gpuc_event_poll(event, &done));
        if (round % 8 == 0) {
            NEED(gpuc_event_wait(event));
            const uint64_t now = element(stream, counter, 0);
            mistakes += now < seen + 8;
            seen = now;
        }
    }
}

static void work_alone(gpuc_device *on)
{
    gpuc_stream *stream = new_stream(on);
    for (uint64_t round = 1; round <= 3; round++) {
        const gpuc_view view = new_view(on, GPUC_U64, round * COUNT);
        NEED(gpuc_submit(stream, gpuc_cmd_fill(view, gpuc_uint(round))));
        NEED(gpuc_submit(stream, gpuc_cmd_scan(view, view, NULL)));
        mistakes += last_element(stream, view) != round * view.count;
        NEED(gpuc_submit(stream, gpuc_cmd_fill(view, gpuc_int(0))));
        gpuc_buffer_release(view.buffer);
    }
    gpuc_stream_release(stream);
}

static void share_a_device(void)
{
    work_alone(device);
}

static void share_a_context(void)
{
    gpuc_device *own;
    NEED(gpuc_device_open(context, device_name, &own));
    work_alone(own);
    gpuc_device_release(own);
}

static void share_an_exec(void)
{
    gpuc_stream *stream = new_stream(device);
    for (int round = 0; round < ROUNDS; round++) {
        NEED(gpuc_exec_launch(exec, stream));
        if (round % 4 == 0)
            NEED(gpuc_exec_set(exec, node, cmd_add(counter, 1)));
    }
    gpuc_stream_release(stream);
}

static gpuc_view cells;
static atomic_uint next_cell;

static void share_a_graph(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const gpuc_view cell = gpuc_view_slice(cells, next_cell++, 1);
        gpuc_command found;
        gpuc_node added;
        NEED(gpuc_graph_add(graph, gpuc_cmd_memset(cell, 1, NULL), &node, 1, &added));
        NEED(gpuc_graph_get(graph, added, &found));
        mistakes += found.views[GPUC_DESTINATION].offset != cell.offset;
        if (round == ROUNDS / 2)
            gpuc_exec_release(new_exec(graph));
    }
}

static void fail_differently(void)
{
    static atomic_int next = 1000;
    const int mine = next++;
    char words[20];
    snprintf(words, sizeof words, "%d", mine);
    const gpuc_status status =
        gpuc_command_check(device, (gpuc_command){.kind = (gpuc_kind)mine}, NULL);
    pthread_barrier_wait(&barrier);
    mistakes += !failed_with(status, GPUC_ERROR_ARGUMENT, words);
}

static void tests(const char *name)
{
    ledger book = {0};
    gpuc_context_options options = counted_by(&book);
    options.devices_text = NOTHING_INLINE;
    device_name = name;
    NEED(gpuc_context_create(&options, &context));
    tap_ok(together(share_a_context), "threads open devices of one context, and use them");

    NEED(gpuc_device_open(context, name, &device));
    tap_ok(together(share_a_device), "threads use streams and buffers of one device");
    gpuc_stream *stream = gpuc_device_stream(device);
    NEED(gpuc_event_create(device, NULL, &event));
    counter = new_view(device, GPUC_U64, 1);
    tap_ok(together(share_a_stream) && take_counter() == THREADS * ROUNDS,
           "a stream orders the threads that reach it");

    const gpuc_command add = cmd_add(counter, 1);
    graph = new_chain(device, &add, 1, &node);
    exec = new_exec(graph);
    tap_ok(together(share_an_exec) && take_counter() == THREADS * ROUNDS,
           "threads set and launch one exec");
    gpuc_exec_release(exec);

    cells = new_view(device, GPUC_U32, THREADS * ROUNDS);
    next_cell = 0;
    const bool added = together(share_a_graph);
    exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_submit(stream, gpuc_cmd_reduce(counter, cells, NULL)));
    tap_ok(added && take_counter() == THREADS * ROUNDS, "threads add to one graph");
    tap_ok(together(fail_differently), "each thread has its own message");

    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_event_release(event);
    gpuc_buffer_release(cells.buffer);
    gpuc_buffer_release(counter.buffer);
    gpuc_device_release(device);
    gpuc_context_release(context);
    tap_ok(!book.live, "and nothing leaks");
}

int main(int count, char **arguments)
{
    pthread_barrier_init(&barrier, NULL, THREADS);
    return for_each_device(count, arguments, tests);
}
