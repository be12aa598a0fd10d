/* The causes in the simulated CUDA driver, and in the layer over OpenCL. */
#define _POSIX_C_SOURCE 200809L
#include "../cuda/card.h"
#include "../cuda/stamp.h"
#include "../opencl/layer.h"
#include "failing.h"

#include <cuda.h>
#include <dlfcn.h>

enum { OF_A_DRIVER = 1 << GPUC_ERROR_MEMORY | 1 << GPUC_ERROR_DEVICE };

static bool has_context(void)
{
    unsigned flags;
    int active;
    return !cuDevicePrimaryCtxGetState(0, &flags, &active) && active;
}

long cuda_objects(void)
{
    return (long)(totals().live_allocations + totals().live_objects) + has_context();
}

void reset_cuda(void)
{
    while (has_context())
        cuDevicePrimaryCtxRelease(0);
}

/* ---- Another user of the card, who acts before the Nth step */

static gpuc_device *neighbor;
static gpuc_buffer *hoard;

static void meet_neighbor(long nth, bool for_good)
{
    (void)for_good;
    gpuc_buffer_release(hoard);
    gpuc_device_release(neighbor);
    hoard = NULL;
    neighbor = nth ? open_card("cuda", NULL) : NULL;
}

static void fill_card(void)
{
    uint64_t available;
    if (!strikes(&full_card))
        return;
    gpuc_buffer_release(hoard);
    NEED(gpuc_device_memory(neighbor, &available, NULL));
    NEED(gpuc_buffer_create(neighbor, GPUC_U8, available,
                            &(gpuc_buffer_options){.uninitialized = 1}, &hoard));
}

const cause full_card = {"steps from which the card is full",
                         UNTIL_TOLD | FOR_GOOD,
                         1 << GPUC_ERROR_MEMORY,
                         "out_of_memory",
                         meet_neighbor,
                         .before_step = fill_card};

/* The kernel is told of more elements than its buffer has. */
static void fault_card(void)
{
    gpuc_kernel strayer = stamp_kernel;
    strayer.parameter = GPUC_U64;
    strayer.arguments[1] = (gpuc_kernel_argument){GPUC_PARAMETER, 0, 8};
    strayer.arguments[2] = (gpuc_kernel_argument){GPUC_PARAMETER, 0, 4};
    hoard = new_view(neighbor, GPUC_U32, 1).buffer;
    sim_set_quiet(true);
    NEED(
        gpuc_submit(gpuc_device_stream(neighbor), cmd_stamp(gpuc_buffer_view(hoard), &strayer, 2)));
    NEED(gpuc_stream_wait(gpuc_device_stream(neighbor)) != GPUC_ERROR_DEVICE);
    sim_set_quiet(false);
}

static void stray(void)
{
    if (strikes(&device_fault) && !hoard)
        fault_card();
}

const cause device_fault = {"steps before which the card faults",
                            FOR_GOOD,
                            1 << GPUC_ERROR_DEVICE,
                            "illegal_address",
                            meet_neighbor,
                            .before_step = stray,
                            .stays = true};

/* ---- CUDA's calls */

static uint64_t failing_call;

static void fail_cuda_call(long nth, bool for_good)
{
    sim_fail_call((uint64_t)nth, CUDA_ERROR_OUT_OF_MEMORY, for_good);
    failing_call = totals().calls + (uint64_t)nth;
    /* The call that gives the thread its own context back may be one that failed. */
    for (CUcontext left; !nth && !cuCtxPopCurrent(&left);) {
    }
}

/* A driver that has died never runs the work that it had been given. A fault sees to that. */
static void kill_driver(long nth, bool for_good)
{
    fail_cuda_call(nth, for_good);
    if (nth || !has_context())
        return;
    meet_neighbor(1, true);
    fault_card();
    meet_neighbor(0, true);
}

static bool has_failed_cuda_call(void)
{
    return totals().calls >= failing_call;
}

const cause cuda_calls = {
    "driver calls",       ONCE, OF_A_DRIVER, "cuda", fail_cuda_call, has_failed_cuda_call,
    .of_the_driver = true};
const cause dying_driver = {
    "driver calls",        FOR_GOOD,     OF_A_DRIVER, "cuda", kill_driver, has_failed_cuda_call,
    .of_the_driver = true, .stays = true};

/* ---- OpenCL's calls */

static layer_state *layer;

const cause opencl_calls = {"OpenCL calls", EVERY_SPAN, OF_A_DRIVER, "cl_out_of_host_memory",
                            .of_the_driver = true};

const cause opencl_thread_calls = {"OpenCL calls of the plugin's thread",
                                   ONCE | FOR_GOOD,
                                   OF_A_DRIVER,
                                   "host command was skipped|cl_out_of_host_memory",
                                   .of_the_driver = true,
                                   .stays = true};

static _Thread_local bool tells_stories;

static bool opencl_call_fails(void)
{
    return strikes(tells_stories ? &opencl_calls : &opencl_thread_calls);
}

void load_opencl_layer(void)
{
    setenv("OPENCL_LAYERS", LAYER_PATH, 1);
    void *library = dlopen(LAYER_PATH, RTLD_NOW);
    if (!library || !(layer = dlsym(library, "layer")))
        tap_give_up("the layer loads", dlerror());
    tells_stories = true;
    layer->fails = opencl_call_fails;
}

long opencl_objects(void)
{
    return layer->references;
}
