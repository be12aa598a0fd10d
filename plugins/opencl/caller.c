#define _POSIX_C_SOURCE 200809L
#include "caller.h"

#include <signal.h>
#include <time.h>

enum { MOST_WAITS = 10 };

void opencl_caller_init(opencl_caller *caller, opencl_device *device)
{
    caller->device = device;
    caller->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    caller->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void opencl_caller_destroy(opencl_caller *caller)
{
    pthread_mutex_lock(&caller->lock);
    caller->stopping = true;
    pthread_cond_broadcast(&caller->changed);
    pthread_mutex_unlock(&caller->lock);
    if (caller->started)
        pthread_join(caller->thread, NULL);
    pthread_cond_destroy(&caller->changed);
    pthread_mutex_destroy(&caller->lock);
}

static void post(opencl_caller *caller, opencl_call call)
{
    pthread_mutex_lock(&caller->lock);
    while (caller->posted - caller->taken == OPENCL_MOST_CALLS)
        pthread_cond_wait(&caller->changed, &caller->lock);
    caller->calls[caller->posted++ % OPENCL_MOST_CALLS] = call;
    pthread_cond_broadcast(&caller->changed);
    pthread_mutex_unlock(&caller->lock);
}

/* False when the stream is going, and none is left. */
static bool take(opencl_caller *caller, opencl_call *call)
{
    pthread_mutex_lock(&caller->lock);
    while (caller->taken == caller->posted && !caller->stopping)
        pthread_cond_wait(&caller->changed, &caller->lock);
    const bool any = caller->taken != caller->posted;
    if (any)
        *call = caller->calls[caller->taken++ % OPENCL_MOST_CALLS];
    pthread_cond_broadcast(&caller->changed);
    pthread_mutex_unlock(&caller->lock);
    return any;
}

/* Pauses, if the driver lacks something that it may soon have again. */
static bool worth_retrying(cl_int result)
{
    if (result != CL_OUT_OF_HOST_MEMORY && result != CL_OUT_OF_RESOURCES)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return true;
}

/* Nothing else can free the queue, so this never gives up. */
static void end_call(const opencl_call *call)
{
    if (call->before)
        cl.ReleaseEvent(call->before);
    if (!call->after)
        return;
    while (worth_retrying(cl.SetUserEventStatus(call->after, CL_COMPLETE))) {
    }
    cl.ReleaseEvent(call->after);
}

/* A callback is skipped unless the work before it is known to be done. The user event could pass
 * that on, but then what its queue does is up to the driver, and PoCL 3.1 aborts. */
static void *make_calls(void *state)
{
    opencl_caller *caller = state;
    for (opencl_call call; take(caller, &call);) {
        cl_int result = cl.WaitForEvents(1, &call.before);
        for (int waits = 1; waits < MOST_WAITS && worth_retrying(result); waits++)
            result = cl.WaitForEvents(1, &call.before);
        if (result != CL_SUCCESS)
            caller->device->skipped_call = result;
        if (!caller->device->skipped_call)
            call.callback(call.user);
        end_call(&call);
    }
    return NULL;
}

gpuc_status opencl_check_calls(opencl_device *device)
{
    return opencl_check(device->host, "a host command was skipped, because clWaitForEvents",
                        device->skipped_call);
}

/* The program's signals are for its own threads, but a fault in a callback must reach its handler.
 */
static gpuc_status start(opencl_caller *caller, const gpuc_host *host)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const int error = pthread_create(&caller->thread, NULL, make_calls, caller);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    caller->started = !error;
    return error ? host->fail(GPUC_ERROR_SYSTEM,
                              "cannot start a thread for host commands (error %d)", error)
                 : GPUC_OK;
}

gpuc_status opencl_caller_enqueue(opencl_caller *caller, cl_command_queue queue,
                                  const gpuc_task *task)
{
    const gpuc_host *host = caller->device->host;
    gpuc_status status = caller->started ? GPUC_OK : start(caller, host);
    if (status)
        return status;
    cl_int result;
    opencl_call call = {NULL, cl.CreateUserEvent(caller->device->context, &result), task->callback,
                        task->user};
    if ((status = opencl_check(host, "clCreateUserEvent", result)) ||
        (status = OPENCL_CALL(host, EnqueueMarkerWithWaitList, queue, 0, NULL, &call.before)) ||
        (status = OPENCL_CALL(host, Flush, queue)) ||
        (status = OPENCL_CALL(host, EnqueueBarrierWithWaitList, queue, 1, &call.after, NULL)))
        end_call(&call);
    else
        post(caller, call);
    return status;
}
