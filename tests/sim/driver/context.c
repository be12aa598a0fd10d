/* Each card's primary context, and each thread's stack of current ones. */
#include "queue.h"

static _Thread_local CUcontext stack[MOST_NESTED_CONTEXTS];
static _Thread_local int depth;

CUcontext current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

bool is_active_context(CUcontext context)
{
    for (int i = 0; i < driver.card_count; i++)
        if (context == &driver.contexts[i])
            return context->references > 0;
    return false;
}

CUresult finish_context(CUcontext context)
{
    /* The lock is let go while a host function runs, so the lists are read first. */
    task_list tails = context->orphans;
    context->orphans = (task_list){0};
    for (size_t i = 0; i < context->streams.count; i++)
        PUSH(tails, context->streams.items[i]->tail);
    for (size_t i = 0; i < tails.count; i++)
        queue_finish(tails.items[i]);
    free(tails.items);
    return context->fault;
}

static void sweep(CUcontext context)
{
    finish_context(context);
    uint64_t *leaks = &driver.totals.leaks;
    while (context->streams.count) {
        *leaks += !is_own_stream(context->streams.items[0]);
        destroy_stream(context->streams.items[0]);
    }
    for (CUevent event; (event = any_handle_of(context, HANDLE_EVENT)); ++*leaks)
        destroy_event(event);
    for (CUmodule module; (module = any_handle_of(context, HANDLE_MODULE)); ++*leaks)
        destroy_module(module);
    for (region *memory; (memory = region_of_card(context->ordinal)); ++*leaks)
        free_region(memory);
    context->fault = CUDA_SUCCESS;
}

static void open_context(CUcontext context)
{
    context->legacy = create_own_stream(context);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(INIT);
    REQUIRE(context);
    TRY(check_device(device));
    *context = &driver.contexts[device];
    if (!(*context)->references++)
        open_context(*context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(INIT);
    TRY(check_device(device));
    CUcontext context = &driver.contexts[device];
    if (context->references == 1)
        finish_context(context);
    REQUIRE_OR(INVALID_CONTEXT, context->references > 0);
    if (!--context->references)
        sweep(context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER(INIT);
    TRY(check_device(device));
    if (driver.contexts[device].references) {
        sweep(&driver.contexts[device]);
        open_context(&driver.contexts[device]);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    ENTER(INIT);
    TRY(check_device(device));
    REQUIRE(!(flags & ~(unsigned)CU_CTX_FLAGS_MASK));
    driver.contexts[device].flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(INIT);
    TRY(check_device(device));
    REQUIRE(flags && active);
    *flags = driver.contexts[device].flags;
    *active = driver.contexts[device].references > 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(INIT);
    REQUIRE_OR(INVALID_CONTEXT, is_active_context(context));
    REQUIRE_OR(OUT_OF_MEMORY, depth < MOST_NESTED_CONTEXTS);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER(INIT);
    REQUIRE_OR(INVALID_CONTEXT, depth > 0);
    if (context)
        *context = current_context();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(INIT);
    REQUIRE_OR(INVALID_CONTEXT, !context || is_active_context(context));
    depth -= depth > 0;
    if (context)
        stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(INIT);
    REQUIRE(context);
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(CONTEXT);
    REQUIRE(device);
    *device = current_context()->ordinal;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER(CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(CONTEXT);
    CUcontext context = current_context();
    for (size_t i = 0; i < context->streams.count; i++)
        TRY(forbid_capture(context->streams.items[i]));
    return finish_context(context);
}
