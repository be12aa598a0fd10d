/* ---- GPUCORE_TRACE: what a stream ran, in the JSON that Perfetto opens ---- */
#pragma once

#include "stream.h"

/* Gives the stream a trace, if the environment asks for one. */
GPUC__SHARED gpuc_status gpuc__trace_open(gpuc_stream *stream);
GPUC__SHARED void gpuc__trace_close(gpuc_stream *stream);

/* These need the stream's mutex, and a trace. The first two surround the queuing of a task, or with
 * NULL of a graph of so many nodes. A trace that fails is a warning, and never fails the work. */
GPUC__SHARED void gpuc__trace_begin(gpuc_stream *stream);
GPUC__SHARED void gpuc__trace_end(gpuc_stream *stream, const gpuc_task *task, uint64_t nodes);
/* Waits for what has been noted, and writes it. */
GPUC__SHARED void gpuc__trace_flush(gpuc_stream *stream);
