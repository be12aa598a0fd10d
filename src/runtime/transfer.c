/* ---- Blocking reads and writes ---- */
#include "stream.h"

static gpuc_status gpuc__foreign_stream(gpuc_device *device, void **stream)
{
    GPUC__TRY(gpuc__check_process(device->context));
    void *native;
    gpuc_status status = GPUC_OK;
    pthread_mutex_lock(&device->mutex);
    if (!device->foreign_stream) {
        status = device->table->stream_create(device->handle, NULL, stream, &native);
        device->foreign_stream = status ? NULL : *stream;
    }
    *stream = device->foreign_stream;
    pthread_mutex_unlock(&device->mutex);
    return status;
}

GPUC__SHARED gpuc_status gpuc__transfer(gpuc_stream *stream, const gpuc_buffer *buffer,
                                        gpuc_rows rows, void *host, bool to_host)
{
    gpuc_device *owner = buffer->device;
    void *handle = stream->handle;
    if (!rows.width)
        return GPUC_OK;
    if (owner != stream->device)
        GPUC__TRY(gpuc__foreign_stream(owner, &handle));
    return to_host ? owner->table->read(handle, host, &rows)
                   : owner->table->write(handle, &rows, host);
}

GPUC__SHARED gpuc_status gpuc__read_limit(gpuc_stream *stream, const gpuc_view *view,
                                          uint64_t *count)
{
    uint64_t limit = 0;
    if (!view->count_buffer)
        return GPUC_OK;
    GPUC__TRY(gpuc__transfer(stream, view->count_buffer, gpuc__count_rows(view), &limit, true));
    *count = gpuc__min(*count, limit);
    return GPUC_OK;
}

static gpuc_status gpuc__transfer_view(gpuc_stream *stream, const gpuc_view *view, void *host,
                                       size_t host_bytes, bool to_host)
{
    gpuc_operand operand = {.type = 0};
    gpuc_place limit;
    GPUC__TRY(gpuc__view_resolve(view, "view", stream->device, &operand, &limit));
    GPUC__TRY(gpuc__read_limit(stream, view, &operand.count));
    const uint64_t bytes = operand.count * GPUC_TYPE_SIZE(operand.type);
    if (bytes > host_bytes)
        return gpuc__refuse("host_bytes is %zu, and the view's %" PRIu64 " elements need %" PRIu64,
                            host_bytes, operand.count, bytes);
    if (bytes && !host)
        return gpuc__refuse("host is NULL");
    return gpuc__transfer(stream, view->buffer, gpuc__operand_rows(&operand, 1, operand.count),
                          host, to_host);
}

static gpuc_status gpuc__transfer_and_wait(gpuc_stream *stream, const gpuc_view *view, void *host,
                                           size_t host_bytes, bool to_host)
{
    GPUC__TRY(
        gpuc__require_uncaptured(stream, "a read or a write; copy through page-locked memory"));
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__transfer_view(stream, view, host, host_bytes, to_host);
    pthread_mutex_unlock(&stream->mutex);
    if (status)
        return gpuc__fail(status, "%s: %s", to_host ? "gpuc_read" : "gpuc_write",
                          gpuc_last_error());
    return gpuc_stream_wait(stream);
}

gpuc_status gpuc_read(gpuc_stream *stream, void *host, size_t host_bytes, gpuc_view view)
{
    GPUC__REQUIRE(stream);
    return gpuc__transfer_and_wait(stream, &view, host, host_bytes, true);
}

gpuc_status gpuc_write(gpuc_stream *stream, gpuc_view view, const void *host, size_t host_bytes)
{
    GPUC__REQUIRE(stream);
    return gpuc__transfer_and_wait(stream, &view, (void *)(uintptr_t)host, host_bytes, false);
}
