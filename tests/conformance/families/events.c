/* Events as commands and as nodes, and timed ones. The work is fills, which most plugins take. */
#include "../conformance.h"

typedef enum passage { CALLS, COMMANDS, NODES } passage;

static void queue_pair(gpuc_stream *stream, passage how, gpuc_command first, gpuc_command second)
{
    const gpuc_command pair[] = {first, second};
    if (how == NODES) {
        gpuc_exec *exec = exec_of(pair, 2, NULL);
        MUST(gpuc_exec_launch(exec, stream));
        gpuc_exec_release(exec);
    }
    for (const gpuc_command *each = pair; each < pair + 2; each++) {
        if (how == CALLS && each->kind == GPUC_CMD_RECORD)
            MUST(gpuc_event_record(each->event, stream));
        else if (how == CALLS && each->kind == GPUC_CMD_WAIT)
            MUST(gpuc_stream_wait_event(stream, each->event));
        else if (how != NODES)
            MUST(gpuc_submit(stream, *each));
        if (each->kind == GPUC_CMD_FILL)
            expect(*each);
    }
}

/* Only the second stream is waited for, and its short fill would finish first if it could. */
static void hand_over(gpuc_stream *other, gpuc_event *event, passage how)
{
    const gpuc_view all = dense_operand(GPUC_U32, suite.budget->sampled);
    upload();
    queue_pair(other, how, gpuc_cmd_fill(all, gpuc_int(1)), gpuc_cmd_record(event));
    queue_pair(gpuc_device_stream(suite.device), how, gpuc_cmd_wait(event),
               gpuc_cmd_fill(gpuc_view_slice(all, all.count - 5, 5), gpuc_int(2)));
    compare();
    MUST(gpuc_stream_wait(other));
}

/* A plugin need not have timed events, but must say so. */
static void time_a_fill(gpuc_stream *stream)
{
    const gpuc_event_options timed = {.timed = 1};
    gpuc_event *start = NULL, *end = NULL;
    const gpuc_status status = gpuc_event_create(suite.device, &timed, &start);
    if (status != GPUC_ERROR_UNSUPPORTED && succeeded(status, "gpuc_event_create") &&
        MUST(gpuc_event_create(suite.device, &timed, &end))) {
        const gpuc_view view = dense_operand(GPUC_U32, suite.budget->sampled);
        double seconds = -1;
        upload();
        queue_pair(stream, CALLS, gpuc_cmd_record(start), gpuc_cmd_fill(view, gpuc_int(1)));
        require(gpuc_event_elapsed(start, end, &seconds) == GPUC_ERROR_ARGUMENT,
                "an event that was never recorded has a time");
        MUST(gpuc_event_record(end, stream));
        if (MUST(gpuc_event_elapsed(start, end, &seconds)))
            require(seconds >= 0, "the fill took %g seconds", seconds);
        compare();
    }
    gpuc_event_release(start);
    gpuc_event_release(end);
}

static void cases(void)
{
    static const char *const passages[] = {"calls", "commands", "nodes"};
    gpuc_stream *other;
    gpuc_event *event;
    NEED(gpuc_stream_create(suite.device, NULL, &other));
    NEED(gpuc_event_create(suite.device, NULL, &event));
    for (passage how = CALLS; how <= NODES; how++)
        SWEEP (ONCE, "an event hands a view to another stream, by %s", passages[how])
            hand_over(other, event, how);
    SWEEP (ONCE, "timed events are refused, or give a time once both are recorded")
        time_a_fill(other);
    gpuc_event_release(event);
    gpuc_stream_release(other);
}

FAMILY(events, 0, NULL, cases);
