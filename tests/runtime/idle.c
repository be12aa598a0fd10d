/* An idle device uses no processor time: its threads go to sleep, and nothing wakes them. */
#define _GNU_SOURCE
#include "../support/fixture.h"

#include <glob.h>
#include <pthread.h>
#include <semaphore.h>

enum { LOOK_MICROSECONDS = 50000, MOST_LOOKS = 1200 };

typedef struct activity {
    size_t threads, awake; /* besides this one */
    unsigned long long sleeps;
} activity;

static activity look(void)
{
    activity seen = {0};
    char own[64], line[256];
    glob_t tasks;
    snprintf(own, sizeof own, "/proc/self/task/%d/status", (int)getpid());
    NEED(glob("/proc/self/task/*/status", 0, NULL, &tasks));
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        FILE *file = strcmp(tasks.gl_pathv[i], own) != 0 ? fopen(tasks.gl_pathv[i], "r") : NULL;
        if (!file)
            continue;
        seen.threads++;
        while (fgets(line, sizeof line, file)) {
            static const char sleeps[] = "voluntary_ctxt_switches:";
            seen.awake += !strncmp(line, "State:", 6) && !strstr(line, "sleeping");
            if (!strncmp(line, sleeps, strlen(sleeps)))
                seen.sleeps += strtoull(line + strlen(sleeps), NULL, 10);
        }
        fclose(file);
    }
    globfree(&tasks);
    return seen;
}

/* A thread that is asleep at two looks, and has not gone to sleep again, has not run between. */
static bool falls_quiet(int looks)
{
    for (activity before = look(), after; looks--; before = after) {
        usleep(LOOK_MICROSECONDS);
        after = look();
        if (!before.awake && !after.awake && before.threads == after.threads &&
            before.sleeps == after.sleeps)
            return true;
    }
    return false;
}

static void pass_gate(void *gate)
{
    sem_wait(gate);
}

static void do_nothing(void *user)
{
    (void)user;
}

static void tests(const char *name)
{
    const bool on_cpu = !strcmp(name, "cpu");
    gpuc_device *device =
        open_device(name, &(gpuc_context_options){.devices_text = DEFINE_EVERYWHERE(
                                                      "<define id='cpu.threads'>4</define>")});
    gpuc_stream *stream = gpuc_device_stream(device), *follower = new_stream(device);
    const gpuc_view view = new_view(device, GPUC_U32, on_cpu ? 12 << 20 : 100);
    const gpuc_command commands[] = {gpuc_cmd_scan(view, view, NULL),
                                     gpuc_cmd_host(do_nothing, NULL, NULL)};
    gpuc_graph *graph;
    NEED(gpuc_graph_create(device, &graph));
    for (size_t i = 0; i < LENGTH(commands); i++)
        NEED(gpuc_submit(stream, commands[i]) || gpuc_graph_add(graph, commands[i], NULL, 0, NULL));
    NEED(gpuc_submit(stream, gpuc_cmd_graph(graph)));
    tap_ok(falls_quiet(MOST_LOOKS), "after work that nothing waits for, every thread sleeps");
    NEED(gpuc_stream_wait(stream));
    tap_ok(falls_quiet(MOST_LOOKS) && (!on_cpu || look().threads >= 4), "and after a wait");

    sem_t gate;
    gpuc_event *event;
    NEED(sem_init(&gate, 0, 0) || gpuc_event_create(device, NULL, &event));
    NEED(gpuc_submit(stream, gpuc_cmd_host(pass_gate, &gate, NULL)));
    NEED(gpuc_event_record(event, stream) || gpuc_stream_wait_event(follower, event));
    NEED(gpuc_submit(follower, commands[0]));
    tap_ok(falls_quiet(MOST_LOOKS), "and while a stream waits for another's callback");
    NEED(sem_post(&gate) || gpuc_stream_wait(follower) || sem_destroy(&gate));

    gpuc_event_release(event);
    gpuc_graph_release(graph);
    gpuc_buffer_release(view.buffer);
    gpuc_stream_release(follower);
    gpuc_device_release(device);
}

static void *spin(void *stop)
{
    while (!*(atomic_bool *)stop) {
    }
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t spinner;
    atomic_bool stop = false;
    NEED(pthread_create(&spinner, NULL, spin, &stop));
    const bool missed = falls_quiet(1);
    stop = true;
    tap_ok(!pthread_join(spinner, NULL) && !missed, "a thread that spins is seen");
    return for_each_device(count, arguments, tests);
}
