/* ---- The CPU's events ---- */
#include "../base/object.h"
#include "../base/system.h"
#include "queue.h"

typedef struct gpuc__mark {
    const gpuc_host *host;
    bool timed;
    pthread_mutex_t mutex; /* guards the rest */
    gpuc__position position;
    uintptr_t records; /* of a timed one, so far */
    uint64_t nanoseconds;
} gpuc__mark;

GPUC__SHARED gpuc_status gpuc__mark_create(void *device, void **event)
{
    const gpuc_host *host = ((gpuc__cpu *)device)->host;
    gpuc__mark *mark = GPUC__NEW(host, gpuc__mark, 1);
    if (!mark)
        return GPUC_ERROR_MEMORY;
    mark->host = host;
    pthread_mutex_init(&mark->mutex, NULL);
    *event = mark;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__mark_destroy(void *event)
{
    gpuc__mark *mark = (gpuc__mark *)event;
    gpuc__release(mark->position.queue);
    pthread_mutex_destroy(&mark->mutex);
    gpuc__free(mark->host, mark);
}

/* An earlier record may be reached later, on another stream. */
static void gpuc__stamp(void *event, void *record, gpuc__workspace *workspace)
{
    gpuc__mark *mark = (gpuc__mark *)event;
    (void)workspace;
    pthread_mutex_lock(&mark->mutex);
    if ((uintptr_t)record == gpuc__load(&mark->records))
        mark->nanoseconds = gpuc__nanoseconds();
    pthread_mutex_unlock(&mark->mutex);
}

GPUC__SHARED gpuc_status gpuc__mark_record(void *event, void *stream)
{
    gpuc__mark *mark = (gpuc__mark *)event;
    if (mark->timed) {
        const uintptr_t record = __atomic_add_fetch(&mark->records, 1, __ATOMIC_RELAXED);
        const gpuc__errand stamp = {gpuc__stamp, mark, (void *)record, 0, false};
        GPUC__TRY(gpuc__queue_errand(stream, &stamp));
    }
    const gpuc__position end = gpuc__queue_end(stream);
    /* One that has been reached, and stays so, needs no lock. */
    if (!end.queue && !gpuc__load(&mark->position.queue))
        return GPUC_OK;
    pthread_mutex_lock(&mark->mutex);
    void *former = mark->position.queue;
    gpuc__store(&mark->position.queue, end.queue);
    mark->position.entries = end.entries;
    pthread_mutex_unlock(&mark->mutex);
    gpuc__release(former);
    return GPUC_OK;
}

/* The caller releases the position's queue. */
static gpuc__position gpuc__marked(gpuc__mark *mark)
{
    pthread_mutex_lock(&mark->mutex);
    const gpuc__position position = mark->position;
    gpuc__retain(position.queue);
    pthread_mutex_unlock(&mark->mutex);
    return position;
}

GPUC__SHARED gpuc_status gpuc__mark_wait(void *event, bool *done)
{
    const gpuc__position position = gpuc__marked((gpuc__mark *)event);
    gpuc__reach(position, done);
    gpuc__release(position.queue);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__queue_wait_mark(void *stream, void *event)
{
    return gpuc__queue_follow(stream, gpuc__marked((gpuc__mark *)event));
}

static gpuc_status gpuc__timed_mark_create(void *device, void **event)
{
    GPUC__TRY(gpuc__mark_create(device, event));
    ((gpuc__mark *)*event)->timed = true;
    return GPUC_OK;
}

static gpuc_status gpuc__marks_elapsed(void *from, void *to, double *seconds)
{
    uint64_t times[2];
    for (int i = 0; i < 2; i++) {
        gpuc__mark *mark = (gpuc__mark *)(i ? to : from);
        if (!gpuc__load(&mark->records))
            return gpuc__refuse("%s has never been recorded", i ? "to" : "from");
        pthread_mutex_lock(&mark->mutex);
        times[i] = mark->nanoseconds;
        pthread_mutex_unlock(&mark->mutex);
    }
    *seconds = (double)(int64_t)(times[1] - times[0]) / 1e9;
    return GPUC_OK;
}

GPUC__SHARED const gpuc_timing_table *gpuc__cpu_timing(void)
{
    static const gpuc_timing_table table = {sizeof table, GPUC_ABI_VERSION, gpuc__timed_mark_create,
                                            gpuc__marks_elapsed};
    return &table;
}
