#define _GNU_SOURCE 1
#include "queue.h"

#include <stdio.h>
#include <time.h>

enum { POLL_NANOSECONDS = 2000000 };

static LIST(task *) tasks; /* from `first_id` on; the first `retired` of them are gone */
static size_t retired;
static task_id first_id = 1, first_undone = 1;
static uint64_t visits;
static pthread_cond_t callback_ended = PTHREAD_COND_INITIALIZER;

static task_id next_id(void)
{
    return first_id + tasks.count;
}

task *queue_find(task_id id)
{
    return id < first_id + retired ? NULL : tasks.items[id - first_id];
}

task *queue_add(work next, CUstream stream)
{
    task made = {.id = next_id(), .work = next, .stream = stream->id, .launch = next_id()};
    PUSH(tasks, duplicate(&made, sizeof made));
    return tasks.items[tasks.count - 1];
}

void queue_depend(task *later, task_id earlier)
{
    if (queue_find(earlier))
        PUSH(later->after, earlier);
}

static bool is_done(task_id id)
{
    return !queue_find(id) || queue_find(id)->state == TASK_DONE;
}

static void retire(void)
{
    while (first_undone < next_id() && is_done(first_undone))
        first_undone++;
    for (; retired < tasks.count; retired++) {
        task *oldest = tasks.items[retired];
        if (!oldest->seen_before || oldest->seen_before > first_undone)
            break;
        free(oldest->after.items);
        free(oldest->touched.items);
        free(oldest);
    }
    if (retired > tasks.count / 2) {
        tasks.count -= retired;
        memmove(tasks.items, tasks.items + retired, tasks.count * sizeof *tasks.items);
        first_id += retired;
        retired = 0;
    }
}

typedef enum { FOLLOW_ALL, FOLLOW_UNDONE, FOLLOW_UNSEEN } following;

/* A task and those that it depends on, from `oldest` on. Each gets a new `visit`. */
static task_list ancestry(task_id id, task_id oldest, following which)
{
    task_list found = {0};
    PUSH(found, id);
    queue_find(id)->visit = ++visits;
    for (size_t i = 0; i < found.count; i++) {
        const task_list *after = &queue_find(found.items[i])->after;
        for (size_t j = 0; j < after->count; j++) {
            task *each = queue_find(after->items[j]);
            if (!each || each->id < oldest || each->visit == visits ||
                (which == FOLLOW_UNDONE && each->state == TASK_DONE) ||
                (which == FOLLOW_UNSEEN && each->seen_before))
                continue;
            each->visit = visits;
            PUSH(found, each->id);
        }
    }
    return found;
}

uint64_t queue_mark_ancestors(task *later, task_id oldest)
{
    free(ancestry(later->id, oldest, FOLLOW_ALL).items);
    return visits;
}

/* The host now knows that a task is done, so whatever it queues next comes after. */
static void observe(task_id id)
{
    if (!queue_find(id) || queue_find(id)->seen_before)
        return;
    task_list seen = ancestry(id, 0, FOLLOW_UNSEEN);
    for (size_t i = 0; i < seen.count; i++)
        queue_find(seen.items[i])->seen_before = next_id();
    free(seen.items);
}

static void *run_callback(void *argument)
{
    task *running = argument;
    mark_callback_thread();
    running->work.host.fn(running->work.host.userData);
    LOCK();
    running->state = TASK_DONE;
    note_host_function();
    pthread_cond_broadcast(&callback_ended);
    return NULL;
}

/* A host function gets a thread of its own, as on a card. It may tell the host of what came before
 * it in ways that the driver cannot see. */
static CUresult start_callback(task *next)
{
    pthread_t thread;
    for (size_t i = 0; i < next->after.count; i++)
        observe(next->after.items[i]);
    if (pthread_create(&thread, NULL, run_callback, next))
        return CUDA_ERROR_OPERATING_SYSTEM;
    pthread_detach(thread);
    next->state = TASK_RUNNING;
    note_host_function();
    return CUDA_SUCCESS;
}

CUresult queue_run_work(task *next)
{
    const work *job = &next->work;
    switch (job->kind) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        if (!is_live(job->launch.function, HANDLE_FUNCTION)) {
            report("a kernel ran after its module was unloaded");
            return CUDA_ERROR_ILLEGAL_ADDRESS;
        }
        snprintf(next->name, sizeof next->name, "kernel %s", job->launch.function->kernel->name);
        return run_launch(job, (graph_run){next->root ? next->launch : 0, next->root},
                          &next->touched);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        strcpy(next->name, "a copy");
        return run_copy(job, &next->touched);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        strcpy(next->name, "a memset");
        return run_fill(job, &next->touched);
    case CU_GRAPH_NODE_TYPE_HOST:
        return start_callback(next);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return run_conditional(next);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        stamp_event(job->event, next->id);
        return CUDA_SUCCESS;
    default:
        return CUDA_SUCCESS;
    }
}

/* After a fault, a context's work is skipped. */
static void run_task(task *next)
{
    CUcontext context = next->work.context;
    next->state = TASK_DONE;
    if (!context->fault)
        context->fault = queue_run_work(next);
    if (!context->fault && has_hazard(next))
        context->fault = CUDA_ERROR_LAUNCH_FAILED;
    work_free(&next->work);
}

static bool await_callback(task_id id, const struct timespec *deadline)
{
    while (!is_done(id)) {
        if (!deadline)
            pthread_cond_wait(&callback_ended, &driver_lock);
        else if (pthread_cond_timedwait(&callback_ended, &driver_lock, deadline))
            return false;
    }
    return true;
}

static int ascending(const void *a, const void *b)
{
    task_id first = *(const task_id *)a, second = *(const task_id *)b;
    return (first > second) - (first < second);
}

static void run_through(task_id id, const struct timespec *deadline)
{
    task_list needed = ancestry(id, 0, FOLLOW_UNDONE);
    qsort(needed.items, needed.count, sizeof *needed.items, ascending);
    for (size_t i = 0; i < needed.count; i++) {
        task *next = queue_find(needed.items[i]);
        if (next && next->state == TASK_QUEUED)
            run_task(next);
        if (!await_callback(needed.items[i], deadline))
            break;
    }
    free(needed.items);
}

void queue_finish(task_id id)
{
    if (!is_done(id))
        run_through(id, NULL);
    observe(id);
    retire();
}

bool queue_poll(task_id id)
{
    if (is_done(id)) {
        queue_finish(id);
        return true;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += POLL_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    run_through(id, &deadline);
    return false;
}
