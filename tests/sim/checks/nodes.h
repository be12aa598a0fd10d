/* What the tests of graphs build them from. */
#ifndef SIM_CHECKS_NODES_H
#define SIM_CHECKS_NODES_H

#include "scene.h"

/* The result points into this function, and lasts until the next call. */
static inline const CUDA_KERNEL_NODE_PARAMS *adding(const scene *s, CUdeviceptr to,
                                                    CUdeviceptr from, unsigned amount)
{
    static uint64_t values[3];
    static void *parameters[] = {values, values + 1, values + 2};
    static CUDA_KERNEL_NODE_PARAMS node;
    memcpy(values, (uint64_t[]){to, from, amount}, sizeof values);
    node = (CUDA_KERNEL_NODE_PARAMS){s->add, 1, 1, 1, WORDS, 1, 1, .kernelParams = parameters};
    return &node;
}

#define SETTING(to, value, width, height) \
    (&(CUDA_MEMSET_NODE_PARAMS){to, 64, value, 4, width, height})

static inline CUDA_MEMCPY3D copying(CUdeviceptr to, CUdeviceptr from, size_t height)
{
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = from,
                           .srcPitch = 64,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = to,
                           .dstPitch = 64,
                           .WidthInBytes = 16,
                           .Height = height,
                           .Depth = 1};
}

static inline CUgraph new_graph(void)
{
    CUgraph graph;
    MUST(cuGraphCreate(&graph, 0));
    return graph;
}

static inline CUgraphExec launched(CUgraph graph, CUstream stream)
{
    CUgraphExec exec;
    MUST(cuGraphInstantiate(&exec, graph, 0));
    MUST(cuGraphLaunch(exec, stream));
    return exec;
}

#endif
