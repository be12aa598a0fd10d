/* A fresh context with two streams and three arrays, for the tests of streams and graphs. */
#ifndef SIM_CHECKS_SCENE_H
#define SIM_CHECKS_SCENE_H

#include "harness.h"

enum { WORDS = 64, BYTES = WORDS * sizeof(unsigned) };

typedef struct {
    CUcontext context;
    CUmodule module;
    CUfunction add, count;
    CUstream first, second;
    CUevent event;
    CUdeviceptr a, b, c; /* zeroed */
    unsigned *locked;    /* page-locked, and zeroed */
} scene;

static inline scene new_scene(void)
{
    scene s;
    MUST(cuDevicePrimaryCtxReset(0));
    MUST(cuCtxGetCurrent(&s.context));
    s.module = load_built_module("work.ptx");
    s.add = kernel_named(s.module, "add");
    s.count = kernel_named(s.module, "count");
    MUST(cuStreamCreate(&s.first, CU_STREAM_NON_BLOCKING));
    MUST(cuStreamCreate(&s.second, CU_STREAM_NON_BLOCKING));
    MUST(cuEventCreate(&s.event, CU_EVENT_DISABLE_TIMING));
    s.a = on_card(NULL, BYTES);
    s.b = on_card(NULL, BYTES);
    s.c = on_card(NULL, BYTES);
    MUST(cuMemHostAlloc((void **)&s.locked, BYTES, 0));
    memset(s.locked, 0, BYTES);
    return s;
}

static inline void queue_add(const scene *s, CUstream stream, CUdeviceptr to, CUdeviceptr from,
                             unsigned amount)
{
    MUST(cuLaunchKernel(s->add, 1, 1, 1, WORDS, 1, 1, 0, stream, (void *[]){&to, &from, &amount},
                        NULL));
}

/* Waits for everything, and reads a word. UINT32_MAX after a fault. */
static inline unsigned settled_word(CUdeviceptr address)
{
    unsigned word;
    return cuCtxSynchronize() || cuMemcpyDtoH(&word, address, sizeof word) ? UINT32_MAX : word;
}

static inline bool finds_unordered_work(void)
{
    return cuCtxSynchronize() == CUDA_ERROR_LAUNCH_FAILED && reported("unordered work");
}

#endif
