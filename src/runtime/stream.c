#include "stream.h"

/* The work that they were for has finished. */
static void gpuc__drop_holds(gpuc_stream *stream, uint64_t until)
{
    for (; stream->first_hold < until; stream->first_hold++)
        gpuc__discard(stream->device, stream->holds[stream->first_hold % GPUC__HOLDS]);
}

GPUC__SHARED gpuc_status gpuc__stream_make_room(gpuc_stream *stream)
{
    const gpuc_device_table *table = stream->device->table;
    const uint64_t recent =
        stream->next_hold - gpuc__max(stream->first_hold, stream->checkpoint_at);
    if (recent + GPUC__HOLDS_AT_ONCE <= GPUC__HOLDS / 2)
        return GPUC_OK;
    if (stream->first_hold < stream->checkpoint_at)
        GPUC__TRY(table->event_wait(stream->checkpoint, NULL));
    gpuc__drop_holds(stream, stream->checkpoint_at);
    GPUC__TRY(table->event_record(stream->checkpoint, stream->handle));
    stream->checkpoint_at = stream->next_hold;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__stream_hold(gpuc_stream *stream, void *object)
{
    if (!object)
        return;
    gpuc__retain(object);
    stream->holds[stream->next_hold % GPUC__HOLDS] = object;
    gpuc__store(&stream->next_hold, stream->next_hold + 1);
}

/* Waits, or polls if `done` is given. Other threads may submit meanwhile. */
static gpuc_status gpuc__stream_settle(gpuc_stream *stream, bool *done)
{
    GPUC__TRY(gpuc__check_process(stream->device->context));
    const uint64_t queued = gpuc__load(&stream->next_hold);
    const gpuc_status status = stream->device->table->stream_wait(stream->handle, done);
    if (done ? status || !*done || pthread_mutex_trylock(&stream->mutex)
             : pthread_mutex_lock(&stream->mutex))
        return status;
    gpuc__drop_holds(stream, queued);
    pthread_mutex_unlock(&stream->mutex);
    gpuc__collect(stream->device);
    return status;
}

gpuc_status gpuc_stream_wait(gpuc_stream *stream)
{
    GPUC__REQUIRE(stream);
    return gpuc__stream_settle(stream, NULL);
}

gpuc_status gpuc_stream_poll(gpuc_stream *stream, bool *done)
{
    GPUC__REQUIRE(stream);
    GPUC__REQUIRE(done);
    return gpuc__stream_settle(stream, done);
}

static void gpuc__stream_destroy(gpuc__object *object)
{
    gpuc_stream *stream = (gpuc_stream *)object;
    gpuc_device *device = stream->device;
    if (gpuc__stream_settle(stream, NULL))
        gpuc__log(device->host, GPUC_LOG_WARNING,
                  "a stream was released with a failure unreported: %s", gpuc_last_error());
    gpuc__release(stream->scratch);
    device->table->event_destroy(stream->checkpoint);
    device->table->stream_destroy(stream->handle);
    pthread_mutex_destroy(&stream->mutex);
    gpuc__free_child(device, stream);
}

gpuc_status gpuc_stream_create(gpuc_device *device, const gpuc_stream_options *options,
                               gpuc_stream **stream)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(stream);
    GPUC__DEFAULTS(gpuc_stream_options, options);
    GPUC__REQUIRE_RESERVED(options);
    GPUC__TRY(gpuc__check_process(device->context));
    gpuc_stream *made = GPUC__NEW(device->host, gpuc_stream, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;

    const gpuc_device_table *table = device->table;
    gpuc_status status = table->event_create(device->handle, &made->checkpoint);
    if (!status) {
        status = table->stream_create(device->handle, options->wrap, &made->handle, &made->native);
        if (status)
            table->event_destroy(made->checkpoint);
    }
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__stream_destroy);
    gpuc__retain(device);
    made->device = device;
    pthread_mutex_init(&made->mutex, NULL);
    *stream = made;
    return GPUC_OK;
}

void gpuc_stream_retain(gpuc_stream *stream)
{
    gpuc__retain(stream);
}

void gpuc_stream_release(gpuc_stream *stream)
{
    if (stream)
        gpuc__release_in(stream->device, stream);
}

void *gpuc_stream_native(const gpuc_stream *stream)
{
    return stream ? stream->native : NULL;
}

static gpuc_status gpuc__stream_reserve(gpuc_stream *stream, uint64_t bytes)
{
    const uint64_t have = stream->scratch ? stream->scratch->allocation.bytes : 0;
    if (bytes <= have)
        return GPUC_OK;
    /* Growing by half bounds what slowly growing commands leave behind until the next wait. */
    gpuc_buffer *larger;
    GPUC__TRY(gpuc__scratch_create(stream->device, gpuc__max(bytes, have + have / 2), &larger));
    gpuc__discard(stream->device, stream->scratch);
    stream->scratch = larger;
    return GPUC_OK;
}

static gpuc_status gpuc__stream_queue(gpuc_stream *stream, const gpuc_command *command,
                                      const gpuc__job *job)
{
    GPUC__TRY(gpuc__stream_make_room(stream));
    GPUC__TRY(gpuc__stream_reserve(stream, job->plan.scratch_bytes));
    gpuc_buffer *scratch = job->plan.scratch_bytes ? stream->scratch : NULL;
    const gpuc_place place = {scratch ? scratch->allocation.memory : NULL, 0};
    /* A failure may have queued part of the work, so its buffers are held all the same. */
    const gpuc_status status = gpuc__job_run(stream, command, job, place);
    gpuc__stream_hold(stream, scratch);
    for (int slot = 0; job->runner && slot < GPUC_MAX_VIEWS; slot++) {
        gpuc__stream_hold(stream, command->views[slot].buffer);
        gpuc__stream_hold(stream, command->views[slot].count_buffer);
    }
    return status;
}

gpuc_status gpuc_submit(gpuc_stream *stream, gpuc_command command)
{
    GPUC__REQUIRE(stream);
    gpuc__job job;
    GPUC__TRY(gpuc__job_prepare(stream->device, &command, &job));
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__stream_queue(stream, &command, &job);
    pthread_mutex_unlock(&stream->mutex);
    return status;
}
