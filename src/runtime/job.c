#include "graphs/graph.h"

/* Only a copy gets this far with such a buffer. */
static bool gpuc__names_another_device(const gpuc_device *device, const gpuc_command *command)
{
    for (int slot = GPUC_DESTINATION; command->kind == GPUC_CMD_COPY && slot <= GPUC_SOURCE;
         slot++) {
        const gpuc_view *view = &command->views[slot];
        if (view->buffer->device != device ||
            (view->count_buffer && view->count_buffer->device != device))
            return true;
    }
    return false;
}

GPUC__SHARED gpuc_status gpuc__job_prepare(gpuc_device *device, const gpuc_command *command,
                                           gpuc__job *job)
{
    GPUC__TRY(gpuc__check_process(device->context));
    GPUC__TRY(gpuc__command_resolve(device, command, &job->task));
    job->runner = NULL;
    memset(&job->plan, 0, sizeof job->plan);
    if (gpuc__names_another_device(device, command))
        return gpuc__set_error(GPUC_OK, "a copy between devices passes through the host");

    if (command->kind >= GPUC_CMD_EMPTY && command->kind <= GPUC_CMD_WHILE) {
        job->runner = &device->runners[device->root];
        return GPUC_OK;
    }
    for (uint32_t i = 0; i <= device->root; i++) {
        const gpuc__runner *runner = &device->runners[i];
        const gpuc_status status = runner->table->plan(runner->state, &job->task, &job->plan);
        if (status != GPUC_ERROR_UNSUPPORTED) {
            job->runner = runner;
            return status;
        }
        memset(&job->plan, 0, sizeof job->plan);
    }
    const char *id = device->choice->info.id, *kind = gpuc__kind_name(command->kind);
    if (job->task.kernel && !job->task.function)
        return gpuc__fail(GPUC_ERROR_UNSUPPORTED,
                          "%s declines the kernel %s, which has no twin: %s", id,
                          job->task.kernel->name, gpuc_last_error());
    if (device->context->forbid_staging)
        return gpuc__fail(GPUC_ERROR_UNSUPPORTED,
                          "%s declines this %s, and staging is forbidden: %s", id, kind,
                          gpuc_last_error());
    gpuc__log(device->host, GPUC_LOG_WARNING,
              "%s declines a %s, so it is staged through the CPU: %s", id, kind, gpuc_last_error());
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__job_run(gpuc_stream *stream, const gpuc_command *command,
                                       const gpuc__job *job, gpuc_place scratch,
                                       gpuc_buffer *error_word)
{
    const gpuc__runner *runner = job->runner;
    if (!runner)
        return gpuc__stage(stream, command, &job->task, error_word);
    const gpuc_work work = gpuc__job_work(job, scratch, error_word);
    const gpuc_device *device = stream->device;
    if (job->task.kind == GPUC_CMD_EMPTY)
        return GPUC_OK;
    if (job->task.kind == GPUC_CMD_RECORD)
        return device->table->event_record(job->task.event, stream->handle);
    if (job->task.kind == GPUC_CMD_WAIT)
        return device->table->stream_wait_event(stream->handle, job->task.event);
    if (runner == &device->runners[device->root])
        return runner->table->run(runner->state, stream->handle, &work);
    if (device->table->begin_run)
        GPUC__TRY(device->table->begin_run(stream->handle, work.task));
    const gpuc_status status = runner->table->run(runner->state, stream->native, &work);
    return device->table->end_run ? device->table->end_run(stream->handle, work.task, status)
                                  : status;
}

gpuc_status gpuc_command_check(gpuc_device *device, gpuc_command command, gpuc_command_info *info)
{
    GPUC__REQUIRE(device);
    gpuc__job job;
    GPUC__TRY(gpuc__job_prepare(device, &command, &job));
    if (command.graph) {
        gpuc__step *step;
        GPUC__TRY(gpuc__step_create(device, &command, &step));
        gpuc__release(step);
    }
    if (info) {
        memset(info, 0, sizeof *info);
        info->scratch_bytes = job.plan.scratch_bytes;
        info->staged = !job.runner;
        if (!job.runner)
            snprintf(info->reason, sizeof info->reason, "%.255s", gpuc_last_error());
    }
    return GPUC_OK;
}
