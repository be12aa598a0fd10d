#include "buffer.h"

enum { GPUC__ROW_ALIGNMENT = 128 };

static void gpuc__buffer_destroy(gpuc__object *object)
{
    gpuc_buffer *buffer = (gpuc_buffer *)object;
    gpuc_device *device = buffer->device;
    if (buffer->allocation.bytes)
        device->table->free(device->handle, &buffer->allocation);
    if (buffer->release)
        buffer->release(buffer->user, buffer->allocation.wrap);
    gpuc__free_child(device, buffer);
}

GPUC__SHARED gpuc_status gpuc__buffer_allocate(gpuc_device *device, gpuc_type type,
                                               const gpuc_allocation *request, gpuc_buffer **buffer)
{
    gpuc_buffer *made = GPUC__NEW(device->host, gpuc_buffer, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    made->allocation = *request;
    const gpuc_status status =
        request->bytes ? device->table->allocate(device->handle, &made->allocation) : GPUC_OK;
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__buffer_destroy);
    gpuc__retain(device);
    made->device = device;
    made->type = type;
    *buffer = made;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__scratch_create(gpuc_device *device, uint64_t bytes,
                                              gpuc_buffer **scratch)
{
    const gpuc_allocation request = {.bytes = bytes};
    return gpuc__buffer_allocate(device, GPUC_U8, &request, scratch);
}

static gpuc_status gpuc__check_buffer_options(gpuc_type type, const gpuc_buffer_options *options)
{
    if (!gpuc_type_name(type))
        return gpuc__refuse("type is %s, and must be such as GPUC_I32, GPUC_F64, or GPUC_TYPE_OF a "
                            "struct of 1 to %d bytes",
                            gpuc__label(type).text, GPUC_MAX_ELEMENT);
    if ((uint32_t)options->memory > GPUC_MEMORY_HOST)
        return gpuc__refuse("options->memory is %d, which is no gpuc_memory", (int)options->memory);
    if (options->release && !options->wrap)
        return gpuc__refuse("options->release is set, but options->wrap is NULL");
    if (gpuc__is_number(type) && (uintptr_t)options->wrap % GPUC_TYPE_SIZE(type))
        return gpuc__refuse("options->wrap is %p, which is not aligned for %s", options->wrap,
                            gpuc_type_name(type));
    return GPUC_OK;
}

gpuc_status gpuc_buffer_create(gpuc_device *device, gpuc_type type, uint64_t count,
                               const gpuc_buffer_options *options, gpuc_buffer **buffer)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(buffer);
    GPUC__DEFAULTS(gpuc_buffer_options, options);
    GPUC__REQUIRE_RESERVED(options);
    GPUC__TRY(gpuc__check_process(device->context));
    if (gpuc__check_buffer_options(type, options))
        return gpuc__refuse("%s: %s", __func__, gpuc_last_error());

    /* A pitch is whole elements too, so it steps by the least common multiple. */
    const uint64_t size = GPUC_TYPE_SIZE(type);
    const uint64_t step =
        options->rows && !options->wrap ? GPUC__ROW_ALIGNMENT / (size & -size) : 1;
    const uint64_t row = gpuc__extent(gpuc__divide_up(count, step), step * size, 0);
    const gpuc_allocation request = {.bytes = gpuc__extent(row, gpuc__max(options->rows, 1), 0),
                                     .kind = options->memory,
                                     .zeroed = !options->uninitialized && !options->wrap,
                                     .wrap = options->wrap};
    if (request.bytes > INT64_MAX)
        return gpuc__refuse("%s: count %" PRIu64 " and rows %" PRIu64 " of %s are over 2^63 bytes",
                            __func__, count, options->rows, gpuc__label(type).text);

    gpuc__collect(device);
    GPUC__TRY(gpuc__buffer_allocate(device, type, &request, buffer));
    (*buffer)->pitch = options->rows ? row : 0;
    (*buffer)->release = options->release;
    (*buffer)->user = options->user;
    return GPUC_OK;
}

void gpuc_buffer_retain(gpuc_buffer *buffer)
{
    gpuc__retain(buffer);
}

void gpuc_buffer_release(gpuc_buffer *buffer)
{
    if (buffer)
        gpuc__release_in(buffer->device, buffer);
}

void *gpuc_buffer_host(const gpuc_buffer *buffer)
{
    return buffer ? buffer->allocation.address : NULL;
}

void *gpuc_buffer_native(const gpuc_buffer *buffer)
{
    return buffer ? buffer->allocation.native : NULL;
}

uint64_t gpuc_buffer_pitch(const gpuc_buffer *buffer)
{
    return buffer ? buffer->pitch / GPUC_TYPE_SIZE(buffer->type) : 0;
}
