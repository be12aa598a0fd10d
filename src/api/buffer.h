#pragma once

#include "device.h"
#include "types.h"

/* ---- Buffers and views ----
 *
 * Every offset, count, stride, width and pitch is in elements. */

typedef struct gpuc_buffer gpuc_buffer;

typedef enum gpuc_memory {
    GPUC_MEMORY_DEVICE = 0,
    GPUC_MEMORY_HOST = 1 /* page-locked: both the host and the device can reach it */
} gpuc_memory;

typedef struct gpuc_buffer_options {
    gpuc_memory memory;
    uint32_t uninitialized; /* non-zero: do not zero it */
    /* Makes a pitched buffer: this many rows of `count` elements, each starting on a multiple of
     * 128 bytes. */
    uint64_t rows;
    /* The caller's own memory, used in place and not zeroed: a host address with GPUC_MEMORY_HOST,
     * else the device's native handle (an address, a CUdeviceptr, a cl_mem). Rows are not padded.
     */
    void *wrap;
    /* Called once when gpucore is done with `wrap`, unless creation fails. It runs inside a release
     * or a wait, and may not call gpucore. */
    void (*release)(void *user, void *wrap);
    void *user;
    uint64_t reserved[7];
} gpuc_buffer_options;

/* `count` may be 0. */
GPUC_API gpuc_status gpuc_buffer_create(gpuc_device *device, gpuc_type type, uint64_t count,
                                        const gpuc_buffer_options *options, gpuc_buffer **buffer);
GPUC_API void gpuc_buffer_retain(gpuc_buffer *buffer);
/* Memory that queued work uses is freed by a later wait for that work's stream. */
GPUC_API void gpuc_buffer_release(gpuc_buffer *buffer);

/* The address of a buffer that the host can reach, else NULL. Wait for the work that uses it. */
GPUC_API void *gpuc_buffer_host(const gpuc_buffer *buffer);
/* The address, CUdeviceptr or cl_mem. */
GPUC_API void *gpuc_buffer_native(const gpuc_buffer *buffer);
/* The distance between rows of a pitched buffer, else 0. */
GPUC_API uint64_t gpuc_buffer_pitch(const gpuc_buffer *buffer);

/* Some elements of a buffer. A view is a plain value and holds nothing. Making one never fails: a
 * bad view is refused where it is used. A zeroed view is absent. */
typedef struct gpuc_view {
    gpuc_buffer *buffer;
    uint64_t offset;
    uint64_t count;
    uint64_t stride; /* 0 means 1 */
    gpuc_type type;
    gpuc_buffer *count_buffer; /* see gpuc_view_counted */
    uint64_t count_offset;
    uint32_t flaw; /* non-zero when one of the functions below was misused */
    uint32_t reserved;
} gpuc_view;

/* The whole buffer; of a pitched one, its padding too. */
GPUC_API gpuc_view gpuc_buffer_view(gpuc_buffer *buffer);
/* `count` of the view's elements, from its element `offset`. */
GPUC_API gpuc_view gpuc_view_slice(gpuc_view view, uint64_t offset, uint64_t count);
/* Elements 0, `step`, 2 * `step` and so on. */
GPUC_API gpuc_view gpuc_view_every(gpuc_view view, uint64_t step);
/* The same bytes as another type. Between sizes, the view must be dense, and start and end on
 * whole elements. */
GPUC_API gpuc_view gpuc_view_as(gpuc_view view, gpuc_type type);
/* The view, cut short by the one GPUC_U64 in `count`, which is read on the device when a command
 * runs and is clamped to the view's own count. So a select feeds a scan with no wait between.
 * Slice first, then count. */
GPUC_API gpuc_view gpuc_view_counted(gpuc_view view, gpuc_view count);
