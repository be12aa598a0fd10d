/* Fails the Nth driver call, and then the Nth allocation, in the life of a graph of every node. */
#include "card.h"
#include "stamp.h"

#include <cuda.h>

static ledger book;

typedef struct scene {
    gpuc_device *device;
    gpuc_view left, sum, mark;
    gpuc_event *event;
    gpuc_graph *body, *graph;
    gpuc_node nodes[6];
    int calls;
} scene;

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void set_scene(scene *s)
{
    const gpuc_context_options options = counted_by(&book);
    s->device = open_device("cuda:0", &options);
    const gpuc_view words = new_view(s->device, GPUC_U32, 3);
    s->left = gpuc_view_slice(words, 0, 1);
    s->sum = gpuc_view_slice(words, 1, 1);
    s->mark = gpuc_view_slice(words, 2, 1);
    NEED(gpuc_event_create(s->device, NULL, &s->event));
    const gpuc_command round[] = {gpuc_cmd_copy(s->sum, s->left, NULL),
                                  gpuc_cmd_memset(s->left, 0, NULL)};
    s->body = new_chain(s->device, round, LENGTH(round), s->nodes);
    const gpuc_command commands[LENGTH(s->nodes)] = {gpuc_cmd_wait(s->event),
                                                     gpuc_cmd_memset(s->left, 3, NULL),
                                                     gpuc_cmd_while(s->left, s->body, NULL),
                                                     gpuc_cmd_host(count_call, &s->calls, NULL),
                                                     gpuc_cmd_memset(s->mark, 1, NULL),
                                                     gpuc_cmd_record(s->event)};
    s->graph = new_chain(s->device, commands, LENGTH(commands), s->nodes);
}

/* Each change that is refused must leave the exec as it was. */
static bool lives_soundly(scene *s, void (*fail_at)(long), long nth, bool *reached)
{
    gpuc_exec *exec = NULL;
    fail_at(nth);
    const long calls = (long)totals().calls, allocations = book.calls;
    const bool made = !gpuc_graph_instantiate(s->graph, &exec);
    const bool silenced = made && !gpuc_exec_enable(exec, s->nodes[3], false);
    const bool unrecorded = made && !gpuc_exec_enable(exec, s->nodes[5], false);
    const bool skipped = made && !gpuc_exec_enable(exec, s->nodes[2], false);
    const bool stamped =
        made && !gpuc_exec_set(exec, s->nodes[4], cmd_stamp(s->mark, &stamp_kernel, 2));
    *reached = nth <= (book.fail_at ? book.calls - allocations : (long)totals().calls - calls);
    fail_at(0);

    bool sound = *reached || (silenced && unrecorded && skipped && stamped);
    if (made) {
        gpuc_stream *stream = gpuc_device_stream(s->device);
        replay(s->device, exec);
        sound &= s->calls == !silenced && last_element(stream, s->sum) == (skipped ? 0 : 3) &&
                 last_element(stream, s->mark) == (stamped ? 2 : 1);
    }
    gpuc_exec_release(exec);
    return sound;
}

static void fail_call(long nth)
{
    sim_fail_call((uint64_t)nth, CUDA_ERROR_OUT_OF_MEMORY, false);
}

static void fail_allocation(long nth)
{
    book.fail_at = nth ? book.calls + nth : 0;
}

static void fail_each(const char *what, void (*fail_at)(long))
{
    long nth = 0;
    bool sound = true;
    for (bool reached = true; reached && sound;) {
        scene s = {0};
        set_scene(&s);
        sound = lives_soundly(&s, fail_at, ++nth, &reached);
        gpuc_graph_release(s.graph);
        gpuc_graph_release(s.body);
        gpuc_event_release(s.event);
        gpuc_buffer_release(s.left.buffer);
        gpuc_device_release(s.device);
        sound &= !book.live;
    }
    tap_ok(sound && nth > 10, "when any one of %ld %s fails, a change is whole or absent", nth - 1,
           what);
}

int main(void)
{
    fail_each("allocations", fail_allocation);
    check_nothing_is_left();
    /* A call that frees something may be the one that fails, so the driver is left with things. */
    fail_each("driver calls", fail_call);
    return tap_done();
}
