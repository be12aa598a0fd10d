/* ---- A stream whose native handle the caller is capturing ----
 *
 * The caller's graph runs when gpucore cannot see it. So nothing is held or traced for it, and it
 * is given no memory that the stream might later replace. Every refusal comes before the first
 * call that would spoil the capture. */
#include "stream.h"

static gpuc_status gpuc__refuse_native(const char *what)
{
    return gpuc__refuse("the stream is in the caller's own capture. End that first: it cannot "
                        "record %s",
                        what);
}

GPUC__SHARED gpuc_status gpuc__refuse_in_native_capture(gpuc_stream *stream, const char *what)
{
    bool captured;
    GPUC__TRY(gpuc__natively_captured(stream, &captured));
    return captured ? gpuc__refuse_native(what) : GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__require_uncaptured(gpuc_stream *stream, const char *what)
{
    GPUC__TRY(gpuc__require_running(stream, what));
    return gpuc__refuse_in_native_capture(stream, what);
}

static gpuc_status gpuc__record_job(gpuc_stream *stream, const gpuc_command *command,
                                    const gpuc__job *job)
{
    if (job->plan.scratch_bytes && !stream->scratch_supplied)
        return gpuc__refuse("this %s needs %" PRIu64 " bytes of scratch, which the caller's own "
                            "capture cannot take from the stream; give them with "
                            "gpuc_stream_set_scratch",
                            gpuc__kind_name(command->kind), job->plan.scratch_bytes);
    GPUC__TRY(gpuc__stream_provide(stream, command, job));
    if (job->task.uses & GPUC_USES_FAULT)
        stream->lent_error_word = true;
    return gpuc__job_run(stream, command, job, stream->scratch_range.start, stream->error_word);
}

GPUC__SHARED gpuc_status gpuc__record_natively(gpuc_stream *stream, const gpuc_command *command,
                                               const gpuc__job *job)
{
    if (command->graph)
        return gpuc__refuse_native(GPUC__NATIVE_GRAPH);
    if (command->event)
        return gpuc__refuse_native(GPUC__NATIVE_EVENT);
    if (!job->runner)
        return gpuc__refuse("this %s is staged, so submit it outside the caller's own capture: %s",
                            gpuc__kind_name(command->kind), gpuc_last_error());
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__record_job(stream, command, job);
    pthread_mutex_unlock(&stream->mutex);
    return status;
}
