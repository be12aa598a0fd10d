/* The CPU device's streams and threads. A gate is a command that runs until the test opens it, so
 * what has and has not happened is known without a clock. */
#define _GNU_SOURCE
#include "../support/fixture.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>

/* Far above the size of command that may run in the caller. */
enum { LARGE = 48 << 20 }; /* over cpu.inline_bytes */

static atomic_bool gate_open, gate_reached;
static gpuc_device *device;
static gpuc_view large;

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void gate_loop(const gpuc_span *span)
{
    if (span->first)
        return;
    gate_reached = true;
    while (!gate_open)
        pause_briefly();
}

/* Filled in by hand, as a binding would: no text, and the portable loop alone. */
static gpuc_function over_bytes(gpuc_loop *loop)
{
    static const gpuc_argument arguments[] = {{.role = GPUC_IN, .name = "x", .type = GPUC_U8}, {0}};
    return (gpuc_function){.name = "by_hand", .arguments = arguments, .loops = {loop}};
}

static void block(gpuc_stream *stream)
{
    static gpuc_function gate;
    gate = over_bytes(gate_loop);
    gate_open = gate_reached = false;
    NEED(gpuc_submit(stream, gpuc_cmd_for_each(&large, 1, &gate, NULL)));
    while (!gate_reached)
        pause_briefly();
}

static bool stream_done(gpuc_stream *stream)
{
    bool done;
    NEED(gpuc_stream_poll(stream, &done));
    return done;
}

static bool event_done(gpuc_event *event)
{
    bool done;
    NEED(gpuc_event_poll(event, &done));
    return done;
}

/* Gives work that wrongly could run the chance to do so. */
static bool stays_busy(gpuc_stream *stream)
{
    for (int i = 0; i < 30; i++)
        pause_briefly();
    return !stream_done(stream);
}

static uint64_t peek(gpuc_view counter)
{
    return *(const uint64_t *)gpuc_buffer_host(counter.buffer);
}

static pthread_t worker;

static void note_thread(const gpuc_span *span)
{
    (void)span;
    worker = pthread_self();
}

static bool runs_in_caller(const char *templates)
{
    gpuc_device *cpu = open_device("cpu", &(gpuc_context_options){.devices_text = templates});
    const gpuc_function function = over_bytes(note_thread);
    const gpuc_view byte = new_view(cpu, GPUC_U8, 1);
    NEED(gpuc_submit(gpuc_device_stream(cpu), gpuc_cmd_for_each(&byte, 1, &function, NULL)));
    while (!stream_done(gpuc_device_stream(cpu)))
        pause_briefly();
    gpuc_buffer_release(byte.buffer);
    gpuc_device_release(cpu);
    return pthread_equal(worker, pthread_self());
}

static void asynchrony(gpuc_stream *first, gpuc_stream *second)
{
    const gpuc_view counter = new_view(device, GPUC_U64, 1), apart = new_view(device, GPUC_U64, 1);
    NEED(gpuc_submit(first, cmd_add(counter, 1)));
    tap_ok(peek(counter) == 1, "a small command runs in the caller when its stream is idle");

    block(first);
    tap_ok(!stream_done(first), "a large one runs while the caller goes on");
    NEED(gpuc_submit(first, cmd_add(counter, 1)));
    tap_ok(stays_busy(first) && peek(counter) == 1, "a small one waits its turn behind it");
    NEED(gpuc_submit(
        second, gpuc_cmd_reduce(apart, large, &(gpuc_reduce_options){.initial = gpuc_int(5)})));
    tap_ok(element(second, apart, 0) == 5 && !stream_done(first),
           "another stream finishes a large command meanwhile");

    const gpuc_command add = cmd_add(counter, 1);
    gpuc_node node;
    gpuc_graph *graph = new_chain(device, &add, 1, &node);
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, first));
    NEED(gpuc_exec_set(exec, node, cmd_add(counter, 10)));
    NEED(gpuc_exec_launch(exec, second));
    tap_ok(stays_busy(second) && peek(counter) == 1,
           "a launch waits for the exec's earlier one on another stream");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);

    gate_open = true;
    while (!stream_done(second))
        pause_briefly();
    tap_ok(peek(counter) == 13, "a poll says done once all of it has run");
    NEED(gpuc_stream_wait(first));
    gpuc_buffer_release(counter.buffer);
    gpuc_buffer_release(apart.buffer);
}

static void events(gpuc_stream *first, gpuc_stream *second)
{
    const gpuc_view counter = new_view(device, GPUC_U64, 1);
    gpuc_stream *idle = new_stream(device);
    gpuc_event *before, *after;
    NEED(gpuc_event_create(device, NULL, &before));
    NEED(gpuc_event_create(device, NULL, &after));
    NEED(gpuc_event_record(before, first));
    block(first);
    NEED(gpuc_submit(first, gpuc_cmd_fill(counter, gpuc_int(100))));
    NEED(gpuc_event_record(after, first));
    tap_ok(event_done(before) && !event_done(after), "an event marks its place in the stream");

    NEED(gpuc_stream_wait_event(second, after));
    NEED(gpuc_submit(second, cmd_add(counter, 1)));
    tap_ok(stays_busy(second) && peek(counter) == 0,
           "a stream waits for it, and the caller does not");
    NEED(gpuc_event_record(after, idle));
    NEED(gpuc_event_wait(after));
    tap_ok(stays_busy(second), "recording it again does not free a stream that already waits");
    gpuc_event_release(after);
    gate_open = true;
    tap_ok(element(second, counter, 0) == 101, "which goes on when the first place is reached");
    NEED(gpuc_stream_wait(first));
    gpuc_event_release(before);
    gpuc_stream_release(idle);
    gpuc_buffer_release(counter.buffer);
}

enum { FLOOD = 100000 };
static atomic_int submitted;

static void *flood(void *counter)
{
    for (; submitted < FLOOD; submitted++)
        NEED(gpuc_submit(gpuc_device_stream(device), cmd_add(*(gpuc_view *)counter, 1)));
    return NULL;
}

static void bounded_queue(gpuc_stream *stream)
{
    gpuc_view counter = new_view(device, GPUC_U64, 1);
    pthread_t thread;
    block(stream);
    pthread_create(&thread, NULL, flood, &counter);
    int seen = 0;
    while (stays_busy(stream) && (!seen || seen != submitted))
        seen = submitted;
    tap_ok(seen > 0 && seen < FLOOD, "a full queue blocks its submitter, and not a poll");
    gate_open = true;
    pthread_join(thread, NULL);
    tap_ok(element(stream, counter, 0) == FLOOD, "and loses nothing");
    gpuc_buffer_release(counter.buffer);
}

static cpu_set_t allowed;
static atomic_int spans, strays;

static void note_processor(const gpuc_span *span)
{
    cpu_set_t mask;
    (void)span;
    spans++;
    strays += sched_getaffinity(0, sizeof mask, &mask) != 0 || !CPU_EQUAL(&mask, &allowed);
}

static int64_t thread_attribute(gpuc_device *of)
{
    gpuc_attribute threads;
    NEED(gpuc_device_attribute(of, "THREADS", &threads));
    return threads.number;
}

static void affinity(void)
{
    cpu_set_t original;
    const gpuc_function noting = over_bytes(note_processor);
    sched_getaffinity(0, sizeof original, &original);
    CPU_SET((size_t)sched_getcpu(), &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    gpuc_device *narrow = open_device("cpu", NULL);
    tap_ok(thread_attribute(narrow) == 1, "a mask of one processor gives one thread");
    gpuc_device_release(narrow);

    setenv("GPUCORE_CPU_THREADS", "4", 1);
    narrow = open_device("cpu", NULL);
    const gpuc_view view = new_view(narrow, GPUC_U8, LARGE);
    NEED(gpuc_submit(gpuc_device_stream(narrow), gpuc_cmd_for_each(&view, 1, &noting, NULL)));
    NEED(gpuc_stream_wait(gpuc_device_stream(narrow)));
    tap_ok(thread_attribute(narrow) == 4 && spans && !strays, "more, if forced, stay inside it");
    gpuc_buffer_release(view.buffer);
    gpuc_device_release(narrow);
    sched_setaffinity(0, sizeof original, &original);
}

static int threads_alive(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    if (!tasks)
        tap_give_up("threads can be counted", "/proc/self/task does not open");
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static atomic_int inside;

/* Returns only when three threads are here at once. */
static void meet(const gpuc_span *span)
{
    (void)span;
    for (inside++; inside < 3;)
        pause_briefly();
}

static void thread_pool(void)
{
    const gpuc_function meeting = over_bytes(meet);
    setenv("GPUCORE_CPU_THREADS", "3", 1);
    const int before = threads_alive();
    gpuc_device *three = open_device("cpu", NULL);
    const gpuc_view view = new_view(three, GPUC_U8, LARGE);
    NEED(gpuc_submit(gpuc_device_stream(three), gpuc_cmd_for_each(&view, 1, &meeting, NULL)));
    NEED(gpuc_stream_wait(gpuc_device_stream(three)));
    tap_ok(inside >= 3, "three threads work on one command at once");
    gpuc_buffer_release(view.buffer);
    gpuc_device_release(three);
    /* The kernel lists a thread for a moment after it has been joined. */
    for (int i = 0; i < 5000 && threads_alive() > before; i++)
        pause_briefly();
    tap_ok(threads_alive() <= before, "and end with their device");
}

static void bad_setting(const char *variable, const char *value)
{
    gpuc_device *none = NULL;
    setenv(variable, value, 1);
    tap_ok(gpuc_device_open(NULL, "cpu", &none) && mentions(gpuc_last_error(), variable) &&
               mentions(gpuc_last_error(), value) && !none,
           "%s=%s is refused by name", variable, value);
    unsetenv(variable);
}

/* Threads share out elements and segments together, by some power of two. Which of them takes each
 * piece of a long segment changes where its start and its number add up to a multiple of that. */
static void long_segments(gpuc_stream *stream)
{
    enum { LONG = 1 << 18, MOST_SHIFT = 16, AROUND = 4 };
    const gpuc_view terms = new_view(device, GPUC_U32, 2 * (uint64_t)LONG);
    const gpuc_view offsets = new_view(device, GPUC_U32, 3), sums = new_view(device, GPUC_U32, 2);
    uint32_t term = 0;
    bool right = true;
    for (uint32_t power = AROUND; power <= 1u << MOST_SHIFT; power *= 2) {
        for (uint32_t start = power - AROUND; start <= power + AROUND; start++) {
            const uint32_t bounds[] = {0, start, start + LONG};
            NEED(gpuc_write(stream, offsets, bounds, sizeof bounds));
            NEED(gpuc_submit(stream, gpuc_cmd_fill(terms, gpuc_uint(++term))));
            NEED(gpuc_submit(stream, gpuc_cmd_reduce_segments(sums, terms, offsets, NULL)));
            right &= element(stream, sums, 0) == (uint64_t)term * start;
            right &= element(stream, sums, 1) == (uint64_t)term * LONG;
        }
    }
    tap_ok(right, "a long segment is summed whole wherever it starts");
    gpuc_buffer_release(terms.buffer);
    gpuc_buffer_release(offsets.buffer);
    gpuc_buffer_release(sums.buffer);
}

int main(void)
{
    unsetenv("GPUCORE_CPU_THREADS");
    device = open_device("cpu", NULL);
    large = new_view(device, GPUC_U8, LARGE);
    gpuc_stream *first = gpuc_device_stream(device), *second = new_stream(device);
    asynchrony(first, second);
    events(first, second);
    bounded_queue(first);
    long_segments(first);
    gpuc_stream_release(second);
    gpuc_buffer_release(large.buffer);
    gpuc_device_release(device);

    affinity();
    thread_pool();
    tap_ok(runs_in_caller(NULL) && !runs_in_caller(NOTHING_INLINE),
           "cpu.inline_bytes decides whether a command runs in the caller");
    bad_setting("GPUCORE_CPU_THREADS", "0");
    bad_setting("GPUCORE_CPU_THREADS", "2x");
    bad_setting("GPUCORE_CPU_THREADS", "99999999999");
    bad_setting("GPUCORE_CPU_WIDTH", "mmx");
    return tap_done();
}
