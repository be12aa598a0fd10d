/* ---- Events ---- */
#include "stream.h"

struct gpuc_event {
    gpuc__object object;
    gpuc_device *device;
    void *handle;
};

static void gpuc__event_destroy(gpuc__object *object)
{
    gpuc_event *event = (gpuc_event *)object;
    event->device->table->event_destroy(event->handle);
    gpuc__free_child(event->device, event);
}

gpuc_status gpuc_event_create(gpuc_device *device, gpuc_event **event)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(event);
    GPUC__TRY(gpuc__check_process(device->context));
    gpuc_event *made = GPUC__NEW(device->host, gpuc_event, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    const gpuc_status status = device->table->event_create(device->handle, &made->handle);
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__event_destroy);
    gpuc__retain(device);
    made->device = device;
    *event = made;
    return GPUC_OK;
}

void gpuc_event_retain(gpuc_event *event)
{
    gpuc__retain(event);
}

void gpuc_event_release(gpuc_event *event)
{
    if (event)
        gpuc__release_in(event->device, event);
}

static gpuc_status gpuc__queue_event(gpuc_stream *stream, gpuc_event *event, bool record)
{
    const gpuc_device_table *table = stream->device->table;
    GPUC__TRY(gpuc__check_process(stream->device->context));
    pthread_mutex_lock(&stream->mutex);
    gpuc_status status = gpuc__stream_make_room(stream);
    if (!status) {
        status = record ? table->event_record(event->handle, stream->handle)
                        : table->stream_wait_event(stream->handle, event->handle);
        gpuc__stream_hold(stream, event);
    }
    pthread_mutex_unlock(&stream->mutex);
    return status;
}

gpuc_status gpuc_event_record(gpuc_event *event, gpuc_stream *stream)
{
    GPUC__REQUIRE(event);
    GPUC__REQUIRE(stream);
    if (event->device != stream->device)
        return gpuc__refuse("%s: stream is on another device than event", __func__);
    return gpuc__queue_event(stream, event, true);
}

gpuc_status gpuc_stream_wait_event(gpuc_stream *stream, gpuc_event *event)
{
    GPUC__REQUIRE(stream);
    GPUC__REQUIRE(event);
    if (event->device != stream->device)
        return gpuc_event_wait(event);
    return gpuc__queue_event(stream, event, false);
}

gpuc_status gpuc_event_wait(gpuc_event *event)
{
    GPUC__REQUIRE(event);
    GPUC__TRY(gpuc__check_process(event->device->context));
    return event->device->table->event_wait(event->handle, NULL);
}

gpuc_status gpuc_event_poll(gpuc_event *event, bool *done)
{
    GPUC__REQUIRE(event);
    GPUC__REQUIRE(done);
    GPUC__TRY(gpuc__check_process(event->device->context));
    return event->device->table->event_wait(event->handle, done);
}
