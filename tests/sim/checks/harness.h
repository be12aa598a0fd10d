/* What the simulator's own tests share. They link against it, and run from the repository's root.
 */
#ifndef SIM_HARNESS_H
#define SIM_HARNESS_H

#define _GNU_SOURCE 1
#include "../../support/tap.h"
#include "../sim.h"

#include <cuda.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* For a call that only sets the scene. */
#define MUST(call) must(call, #call)
/* One test: the call returns this CUDA_ERROR_. */
#define REFUSED(error, call, name) gives(call, CUDA_ERROR_##error, name)

static inline void must(CUresult status, const char *call)
{
    if (!status)
        return;
    tap_note("status %d; last report: %s", (int)status, sim_last_report());
    tap_give_up(call, sim_last_refusal());
}

static inline void gives(CUresult status, CUresult expected, const char *name)
{
    if (!tap_ok(status == expected, "%s", name))
        tap_note("got %d, expected %d; %s; %s", (int)status, (int)expected, sim_last_refusal(),
                 sim_last_report());
}

/* Makes the first of these cards current, whatever the environment asked for. */
static inline CUcontext open_cards(const char *cards)
{
    CUcontext context;
    setenv("GPUCORE_SIM_CARDS", cards, 1);
    unsetenv("GPUCORE_SIM_DRIVER");
    sim_set_quiet(true);
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

/* The caller frees it. */
static inline char *read_built_file(const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "build/sim/checks/%s", name);
    FILE *file = fopen(path, "rb");
    long bytes = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
    char *image = bytes > 0 ? calloc((size_t)bytes + 1, 1) : NULL;
    if (!image || fseek(file, 0, SEEK_SET) || !fread(image, (size_t)bytes, 1, file))
        tap_give_up("read a module", path);
    fclose(file);
    return image;
}

static inline CUmodule load_built_module(const char *name)
{
    CUmodule module;
    char *image = read_built_file(name);
    MUST(cuModuleLoadData(&module, image));
    free(image);
    return module;
}

static inline CUfunction kernel_named(CUmodule module, const char *name)
{
    CUfunction function;
    must(cuModuleGetFunction(&function, module, name), name);
    return function;
}

/* With no `data`, the memory is zeroed. */
static inline CUdeviceptr on_card(const void *data, size_t bytes)
{
    CUdeviceptr address;
    MUST(cuMemAlloc(&address, bytes));
    MUST(data ? cuMemcpyHtoD(address, data, bytes) : cuMemsetD8(address, 0, bytes));
    MUST(cuCtxSynchronize());
    return address;
}

static inline CUresult launch_and_wait(CUfunction function, unsigned blocks, unsigned threads,
                                       void **parameters)
{
    MUST(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, NULL, parameters, NULL));
    return cuCtxSynchronize();
}

static inline bool reported(const char *words)
{
    return strstr(sim_last_report(), words);
}

static inline sim_launch last_launch(void)
{
    sim_launch launch;
    if (!sim_launch_get(sim_launch_count() - 1, &launch))
        tap_give_up("read a launch's record", "there is none");
    return launch;
}

#endif
