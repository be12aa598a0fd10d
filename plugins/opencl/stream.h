/* The device table's slots for streams and events. A stream is an in-order command queue. */
#pragma once

#include "caller.h"
#include "mirror.h"

typedef struct opencl_stream {
    opencl_device *device;
    cl_command_queue queue;
    bool wrapped;
    opencl_mark end; /* after all that gpucore has queued: OpenCL cannot poll a queue itself */
    opencl_mirror_set mirrors; /* of the task between its begin and its end */
    opencl_caller caller;
} opencl_stream;

gpuc_status opencl_stream_create(void *device, void *wrap, void **stream, void **native);
void opencl_stream_destroy(void *stream);
gpuc_status opencl_stream_wait(void *stream, bool *done);
gpuc_status opencl_read(void *stream, void *host, const gpuc_rows *rows);
gpuc_status opencl_write(void *stream, const gpuc_rows *rows, const void *host);

/* These stand round every task's launches. The second must follow whenever the first succeeds, and
 * takes and passes on the status of the launches. */
gpuc_status opencl_begin_run(void *stream, const gpuc_task *task);
gpuc_status opencl_end_run(void *stream, const gpuc_task *task, gpuc_status status);

/* A host command. The host's bytes are the master copy of host memory, so it needs no mirrors. */
gpuc_status opencl_run_callback(opencl_stream *stream, const gpuc_task *task);

/* Any event will do for timing, since the queues are profiled. */
extern const gpuc_timing_table opencl_timing_table;

gpuc_status opencl_event_create(void *device, void **created);
void opencl_event_destroy(void *event);
gpuc_status opencl_event_wait(void *event, bool *done);
gpuc_status opencl_event_record(void *event, void *stream);
gpuc_status opencl_stream_wait_event(void *stream, void *event);
