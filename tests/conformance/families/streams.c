/* The order of work within a stream, and between streams. */
#include "../conformance.h"

#include <threads.h>

enum { STREAMS = 3 };

static gpuc_stream *streams[STREAMS];
static gpuc_event *event;

static void queue(gpuc_stream *stream, gpuc_command command)
{
    MUST(gpuc_submit(stream, command));
    expect(command);
}

static void queue_scan(gpuc_stream *stream, gpuc_view view)
{
    queue(stream, gpuc_cmd_scan(view, view, NULL));
}

/* Each command finds the scratch of another kind and size, and none waits for the one before. */
static void mixed_queue(gpuc_stream *stream)
{
    const gpuc_view words = operand(GPUC_U32, trial.count / 2);
    const gpuc_view sums = operand(GPUC_U64, words.count);
    const gpuc_view kept = dense_operand(GPUC_U64, 1), left = dense_operand(GPUC_U64, 1);
    const gpuc_view selected = gpuc_view_counted(words, kept);
    const gpuc_reduce_options lowest = {.op = GPUC_MIN};
    generate_flags(words);
    const gpuc_view result = dense_operand(GPUC_U32, 1), distinct = operand(GPUC_U32, words.count);
    upload();
    queue_scan(stream, gpuc_view_slice(sums, 0, sums.count / 50));
    queue(stream, gpuc_cmd_select(words, kept, words, NULL));
    queue(stream, gpuc_cmd_scan(sums, selected, NULL));
    queue(stream, gpuc_cmd_unique(distinct, left, selected, NULL));
    queue(stream, gpuc_cmd_reduce(result, gpuc_view_counted(distinct, left), &lowest));
    queue_scan(stream, words);
    MUST(gpuc_stream_wait(stream));
    compare();
}

/* One event, recorded again and again, hands a view from stream to stream. */
static void relay(void)
{
    const gpuc_view view = operand(GPUC_U32, trial.count / 2);
    upload();
    for (size_t leg = 0; leg < 2 * STREAMS; leg++) {
        gpuc_stream *stream = streams[leg % STREAMS];
        MUST(gpuc_stream_wait_event(stream, event));
        queue_scan(stream, view);
        MUST(gpuc_event_record(event, stream));
    }
    MUST(gpuc_event_wait(event));
    compare();
}

static void side_by_side(void)
{
    gpuc_view views[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        views[i] = operand(GPUC_U64, trial.count / 2);
    upload();
    for (size_t i = 0; i < 2 * STREAMS; i++)
        queue_scan(streams[i % STREAMS], views[i % STREAMS]);
    for (size_t i = 0; i < STREAMS; i++)
        MUST(gpuc_stream_wait(streams[i]));
    compare();
}

/* Polling alone must get the work done, and make its results safe to read. */
static void poll_until_done(bool by_event)
{
    const gpuc_view view = dense_operand(GPUC_U32, suite.budget->sampled);
    upload();
    queue_scan(streams[0], view);
    if (by_event)
        MUST(gpuc_event_record(event, streams[0]));
    bool done = false;
    while (MUST(by_event ? gpuc_event_poll(event, &done) : gpuc_stream_poll(streams[0], &done)) &&
           !done)
        thrd_yield();
    compare();
}

static void cases(void)
{
    NEED(gpuc_event_create(suite.device, NULL, &event));
    for (size_t i = 0; i < STREAMS; i++)
        NEED(gpuc_stream_create(suite.device, NULL, &streams[i]));

    SWEEP (ONCE, "a new stream and a new event are done") {
        bool done[] = {false, false};
        MUST(gpuc_stream_poll(streams[0], &done[0]));
        MUST(gpuc_event_poll(event, &done[1]));
        MUST(gpuc_event_wait(event));
        require(done[0] && done[1], "the stream says %d, and the event %d", done[0], done[1]);
    }
    SWEEP (SAMPLED, "a stream feeds each command from the last, with counts on the device")
        mixed_queue(streams[0]);
    SWEEP (SAMPLED, "an event orders three streams")
        relay();
    SWEEP (SAMPLED, "three streams work side by side")
        side_by_side();
    SWEEP (ONCE, "polling a stream")
        poll_until_done(false);
    SWEEP (ONCE, "polling an event")
        poll_until_done(true);
    SWEEP (ONCE, "the last release of a stream waits for it") {
        const gpuc_view view = dense_operand(GPUC_U32, suite.budget->sampled);
        gpuc_stream *stream;
        NEED(gpuc_stream_create(suite.device, NULL, &stream));
        upload();
        queue_scan(stream, view);
        gpuc_stream_release(stream);
        compare();
    }

    for (size_t i = 0; i < STREAMS; i++)
        gpuc_stream_release(streams[i]);
    gpuc_event_release(event);
}

FAMILY(streams, 0, NULL, cases);
