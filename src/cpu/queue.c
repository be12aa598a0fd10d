#include "queue.h"

#include "../base/object.h"

enum { GPUC__QUEUE_DEPTH = 64 };

typedef struct gpuc__queue gpuc__queue;

/* An errand if it has a `run`, or else a task. */
typedef struct gpuc__entry {
    gpuc__errand errand;
    gpuc_task task;
    gpuc_plan plan;
    gpuc_place scratch, fault;
} gpuc__entry;

/* The queue has a thread, from the first entry on. But a thread that waits runs the entries itself
 * if no other is doing so, which saves two wake-ups when a wait follows a submit. It leaves those
 * that call back. */
struct gpuc__queue {
    gpuc__object object;
    gpuc__cpu *cpu;
    pthread_t thread;
    bool started;
    pthread_mutex_t mutex; /* guards changes to the next four */
    uint64_t queued, finished;
    bool running, stopping;
    pthread_cond_t added, advanced;
    gpuc__entry entries[GPUC__QUEUE_DEPTH];
    __attribute__((aligned(64))) gpuc__workspace workspace;
};

/* Needs the mutex, and lets go of it meanwhile. */
static void gpuc__run_entry(gpuc__queue *queue)
{
    const gpuc__entry *entry = &queue->entries[queue->finished % GPUC__QUEUE_DEPTH];
    queue->running = true;
    pthread_mutex_unlock(&queue->mutex);
    if (entry->errand.run) {
        entry->errand.run(entry->errand.first, entry->errand.second, &queue->workspace);
    } else {
        const gpuc_work work = {.task = &entry->task,
                                .plan = &entry->plan,
                                .scratch = entry->scratch,
                                .fault = entry->fault};
        gpuc__cpu_execute(queue->cpu, &work, &queue->workspace);
    }
    pthread_mutex_lock(&queue->mutex);
    queue->running = false;
    gpuc__store(&queue->finished, queue->finished + 1);
    pthread_cond_broadcast(&queue->advanced);
}

static void gpuc__await(gpuc__queue *queue, uint64_t entries)
{
    if (gpuc__load(&queue->finished) >= entries)
        return;
    pthread_mutex_lock(&queue->mutex);
    while (queue->finished < entries) {
        if (!queue->running &&
            !queue->entries[queue->finished % GPUC__QUEUE_DEPTH].errand.calls_back) {
            gpuc__run_entry(queue);
            continue;
        }
        if (!queue->running)
            pthread_cond_signal(&queue->added);
        pthread_cond_wait(&queue->advanced, &queue->mutex);
    }
    if (queue->finished < queue->queued)
        pthread_cond_signal(&queue->added);
    pthread_mutex_unlock(&queue->mutex);
}

static void *gpuc__serve(void *argument)
{
    gpuc__queue *queue = (gpuc__queue *)argument;
    pthread_mutex_lock(&queue->mutex);
    while (!queue->stopping) {
        if (queue->running || queue->finished == queue->queued)
            pthread_cond_wait(&queue->added, &queue->mutex);
        else
            gpuc__run_entry(queue);
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

static bool gpuc__idle(gpuc__queue *queue)
{
    return gpuc__load(&queue->finished) == queue->queued;
}

/* The next free entry, to fill and then push; or NULL if the thread cannot start. Calls that queue
 * come one at a time. */
static gpuc__entry *gpuc__free_entry(gpuc__queue *queue)
{
    if (!queue->started && gpuc__thread_start(&queue->thread, gpuc__serve, queue))
        return NULL;
    queue->started = true;
    if (queue->queued - gpuc__load(&queue->finished) == GPUC__QUEUE_DEPTH)
        gpuc__await(queue, queue->queued - GPUC__QUEUE_DEPTH / 2);
    return &queue->entries[queue->queued % GPUC__QUEUE_DEPTH];
}

static void gpuc__push_entry(gpuc__queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    gpuc__store(&queue->queued, queue->queued + 1);
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->added);
}

GPUC__SHARED gpuc_status gpuc__queue_errand(void *stream, const gpuc__errand *errand)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    if (!errand->calls_back && errand->bytes < queue->cpu->inline_bytes && gpuc__idle(queue)) {
        errand->run(errand->first, errand->second, &queue->workspace);
        return GPUC_OK;
    }
    gpuc__entry *entry = gpuc__free_entry(queue);
    if (!entry)
        return GPUC_ERROR_SYSTEM;
    entry->errand = *errand;
    gpuc__push_entry(queue);
    return GPUC_OK;
}

static void gpuc__call_back(void *callback, void *user, gpuc__workspace *workspace)
{
    (void)workspace;
    ((gpuc_callback *)(uintptr_t)callback)(user);
}

GPUC__SHARED gpuc_status gpuc__queue_run(void *device, void *stream, const gpuc_work *work)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    gpuc__queue *queue = (gpuc__queue *)stream;
    if (work->task->callback) {
        const gpuc__errand errand = {gpuc__call_back, (void *)(uintptr_t)work->task->callback,
                                     work->task->user, 0, true};
        return gpuc__queue_errand(stream, &errand);
    }
    if (work->plan->state[GPUC__PLAN_BYTES] < cpu->inline_bytes && gpuc__idle(queue)) {
        gpuc__cpu_execute(cpu, work, &queue->workspace);
        return GPUC_OK;
    }
    gpuc__entry *entry = gpuc__free_entry(queue);
    if (!entry)
        return GPUC_ERROR_SYSTEM;
    memset(&entry->errand, 0, sizeof entry->errand);
    entry->task = *work->task;
    entry->plan = *work->plan;
    entry->scratch = work->scratch;
    entry->fault = work->fault;
    gpuc__push_entry(queue);
    return GPUC_OK;
}

GPUC__SHARED void gpuc__reach(gpuc__position position, bool *done)
{
    if (done)
        *done = !position.queue || gpuc__load(&position.queue->finished) >= position.entries;
    else if (position.queue)
        gpuc__await(position.queue, position.entries);
}

GPUC__SHARED gpuc__position gpuc__queue_end(void *stream)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    const gpuc__position end = {gpuc__idle(queue) ? NULL : queue, queue->queued};
    gpuc__retain(end.queue);
    return end;
}

static void gpuc__await_other(void *queue, void *entries, gpuc__workspace *workspace)
{
    (void)workspace;
    gpuc__await((gpuc__queue *)queue, (uintptr_t)entries);
    gpuc__release(queue);
}

GPUC__SHARED gpuc_status gpuc__queue_follow(void *stream, gpuc__position position)
{
    const gpuc__errand wait = {gpuc__await_other, position.queue,
                               (void *)(uintptr_t)position.entries, UINT64_MAX, false};
    bool reached = true;
    if (position.queue != stream)
        gpuc__reach(position, &reached);
    const gpuc_status status = reached ? GPUC_OK : gpuc__queue_errand(stream, &wait);
    if (reached || status)
        gpuc__release(position.queue);
    return status;
}

GPUC__SHARED gpuc_status gpuc__queue_wait(void *stream, bool *done)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    const gpuc__position end = {queue, gpuc__load(&queue->queued)};
    gpuc__reach(end, done);
    return GPUC_OK;
}

static void gpuc__queue_free(gpuc__object *object)
{
    gpuc__queue *queue = (gpuc__queue *)object;
    pthread_cond_destroy(&queue->added);
    pthread_cond_destroy(&queue->advanced);
    pthread_mutex_destroy(&queue->mutex);
    gpuc__free(queue->cpu->host, queue);
}

GPUC__SHARED gpuc_status gpuc__queue_create(void *device, void *wrap, void **stream, void **native)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    if (wrap)
        return gpuc__refuse("options->wrap is set, but the CPU has no native streams to wrap");
    gpuc__queue *queue = (gpuc__queue *)gpuc__allocate_dirty(cpu->host, sizeof *queue);
    if (!queue)
        return GPUC_ERROR_MEMORY;
    memset(queue, 0, offsetof(gpuc__queue, entries));
    gpuc__object_init(&queue->object, gpuc__queue_free);
    queue->cpu = cpu;
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->added, NULL);
    pthread_cond_init(&queue->advanced, NULL);
    *stream = queue;
    *native = NULL;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__queue_destroy(void *stream)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    pthread_mutex_lock(&queue->mutex);
    queue->stopping = true;
    pthread_cond_signal(&queue->added);
    pthread_mutex_unlock(&queue->mutex);
    if (queue->started)
        pthread_join(queue->thread, NULL);
    gpuc__release(queue);
}
