/* What the examples share: each ends at its first failure. */
#ifndef EXAMPLES_EXAMPLE_H
#define EXAMPLES_EXAMPLE_H

#include "gpucore.h"

#include <stdio.h>
#include <stdlib.h>

#define TRY(call) ((call) ? fail(gpuc_last_error()) : (void)0)

static inline _Noreturn void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static inline gpuc_view new_view(gpuc_device *device, gpuc_type type, uint64_t count)
{
    gpuc_buffer *buffer;
    TRY(gpuc_buffer_create(device, type, count, NULL, &buffer));
    return gpuc_buffer_view(buffer);
}

static inline gpuc_view upload(gpuc_device *device, gpuc_type type, const void *host,
                               uint64_t count)
{
    const gpuc_view view = new_view(device, type, count);
    TRY(gpuc_write(gpuc_device_stream(device), view, host, count * GPUC_TYPE_SIZE(type)));
    return view;
}

static inline void *resize(void *memory, size_t bytes)
{
    void *resized = realloc(memory, bytes + 1);
    if (!resized)
        fail("out of memory");
    return resized;
}

/* Waits, and gives the view's elements. The caller frees them. */
static inline void *fetch(gpuc_stream *stream, gpuc_view view)
{
    const size_t bytes = view.count * GPUC_TYPE_SIZE(view.type);
    void *elements = resize(NULL, bytes);
    TRY(gpuc_read(stream, elements, bytes, view));
    return elements;
}

#endif
