/* cuGetProcAddress, which gives each function in the form that it had at a version of CUDA. */
#include "driver.h"

/* The older forms of what cuda.h now spells otherwise. */
#undef cuGraphAddDependencies
#undef cuGetProcAddress

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                size_t count)
{
    return cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies, size_t *count)
{
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, NULL, count);
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags)
{
    CUdriverProcAddressQueryResult found;
    TRY(cuGetProcAddress_v2(name, address, version, flags, &found));
    return found == CU_GET_PROC_ADDRESS_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* NVRTC asks for the driver's private tables, and carries on without them. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    (void)id;
    if (table)
        *table = NULL;
    return CUDA_ERROR_NOT_FOUND;
}

typedef void any_function(void);

typedef struct {
    const char *name;
    int since;
    any_function *function; /* NULL for a form that is not simulated */
} form;

/* A name's forms go from oldest to newest. cuda.h turns the plain name into the versioned one. */
#define SINCE(version, name)                 \
    {                                        \
#name, version, (any_function *)name \
    }
#define ALWAYS(name)                       \
    {                                      \
#name, 11000, (any_function *)name \
    }
#define FORM(version, name, function)            \
    {                                            \
#name, version, (any_function *)function \
    }

static const form forms[] = {
    ALWAYS(cuInit),
    ALWAYS(cuDriverGetVersion),
    ALWAYS(cuGetErrorName),
    ALWAYS(cuGetErrorString),
    ALWAYS(cuGetExportTable),
    SINCE(11030, cuGetProcAddress),
    FORM(12000, cuGetProcAddress, cuGetProcAddress_v2),
    ALWAYS(cuDeviceGet),
    ALWAYS(cuDeviceGetCount),
    ALWAYS(cuDeviceGetName),
    ALWAYS(cuDeviceTotalMem),
    ALWAYS(cuDeviceGetAttribute),
    ALWAYS(cuDeviceCanAccessPeer),

    ALWAYS(cuDevicePrimaryCtxRetain),
    ALWAYS(cuDevicePrimaryCtxRelease),
    ALWAYS(cuDevicePrimaryCtxReset),
    ALWAYS(cuDevicePrimaryCtxSetFlags),
    ALWAYS(cuDevicePrimaryCtxGetState),
    ALWAYS(cuCtxPushCurrent),
    ALWAYS(cuCtxPopCurrent),
    ALWAYS(cuCtxSetCurrent),
    ALWAYS(cuCtxGetCurrent),
    ALWAYS(cuCtxGetStreamPriorityRange),
    ALWAYS(cuCtxGetDevice),
    FORM(13000, cuCtxGetDevice, NULL),
    ALWAYS(cuCtxSynchronize),
    FORM(13000, cuCtxSynchronize, NULL),

    ALWAYS(cuMemGetInfo),
    ALWAYS(cuMemAlloc),
    ALWAYS(cuMemAllocPitch),
    ALWAYS(cuMemFree),
    ALWAYS(cuMemHostAlloc),
    ALWAYS(cuMemAllocHost),
    ALWAYS(cuMemFreeHost),
    ALWAYS(cuMemHostRegister),
    ALWAYS(cuMemHostUnregister),
    ALWAYS(cuMemHostGetDevicePointer),
    ALWAYS(cuMemGetAddressRange),
    ALWAYS(cuPointerGetAttribute),
    ALWAYS(cuPointerGetAttributes),

    ALWAYS(cuMemcpy),
    ALWAYS(cuMemcpyAsync),
    ALWAYS(cuMemcpyHtoD),
    ALWAYS(cuMemcpyHtoDAsync),
    ALWAYS(cuMemcpyDtoH),
    ALWAYS(cuMemcpyDtoHAsync),
    ALWAYS(cuMemcpyDtoD),
    ALWAYS(cuMemcpyDtoDAsync),
    ALWAYS(cuMemcpyPeerAsync),
    ALWAYS(cuMemcpy2D),
    ALWAYS(cuMemcpy2DUnaligned),
    ALWAYS(cuMemcpy2DAsync),
    ALWAYS(cuMemcpy3DAsync),
    ALWAYS(cuMemsetD8),
    ALWAYS(cuMemsetD16),
    ALWAYS(cuMemsetD32),
    ALWAYS(cuMemsetD8Async),
    ALWAYS(cuMemsetD16Async),
    ALWAYS(cuMemsetD32Async),
    ALWAYS(cuMemsetD2D8Async),
    ALWAYS(cuMemsetD2D16Async),
    ALWAYS(cuMemsetD2D32Async),

    ALWAYS(cuStreamCreate),
    ALWAYS(cuStreamCreateWithPriority),
    ALWAYS(cuStreamDestroy),
    ALWAYS(cuStreamSynchronize),
    ALWAYS(cuStreamQuery),
    ALWAYS(cuStreamWaitEvent),
    ALWAYS(cuStreamGetFlags),
    ALWAYS(cuStreamGetPriority),
    SINCE(12000, cuStreamGetId),
    ALWAYS(cuStreamGetCtx),
    FORM(12050, cuStreamGetCtx, NULL),
    ALWAYS(cuLaunchHostFunc),
    ALWAYS(cuEventCreate),
    ALWAYS(cuEventDestroy),
    ALWAYS(cuEventRecord),
    SINCE(11010, cuEventRecordWithFlags),
    ALWAYS(cuEventQuery),
    ALWAYS(cuEventSynchronize),
    ALWAYS(cuEventElapsedTime),

    ALWAYS(cuStreamBeginCapture),
    ALWAYS(cuStreamEndCapture),
    ALWAYS(cuStreamIsCapturing),
    ALWAYS(cuThreadExchangeStreamCaptureMode),
    FORM(11030, cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v2),
    FORM(12030, cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3),

    ALWAYS(cuModuleLoad),
    ALWAYS(cuModuleLoadData),
    ALWAYS(cuModuleLoadDataEx),
    ALWAYS(cuModuleUnload),
    ALWAYS(cuModuleGetFunction),
    ALWAYS(cuModuleGetGlobal),
    ALWAYS(cuFuncGetAttribute),
    ALWAYS(cuFuncSetAttribute),
    SINCE(12040, cuFuncGetParamInfo),
    ALWAYS(cuOccupancyMaxActiveBlocksPerMultiprocessor),
    ALWAYS(cuLaunchKernel),

    ALWAYS(cuGraphCreate),
    ALWAYS(cuGraphDestroy),
    ALWAYS(cuGraphClone),
    ALWAYS(cuGraphGetNodes),
    ALWAYS(cuGraphNodeGetType),
    SINCE(12000, cuGraphAddKernelNode),
    ALWAYS(cuGraphAddMemsetNode),
    ALWAYS(cuGraphAddMemcpyNode),
    ALWAYS(cuGraphAddHostNode),
    ALWAYS(cuGraphAddEmptyNode),
    ALWAYS(cuGraphAddChildGraphNode),
    SINCE(11010, cuGraphAddEventRecordNode),
    SINCE(11010, cuGraphAddEventWaitNode),
    FORM(12020, cuGraphAddNode, NULL),
    FORM(12030, cuGraphAddNode, cuGraphAddNode_v2),
    SINCE(12030, cuGraphConditionalHandleCreate),
    ALWAYS(cuGraphAddDependencies),
    FORM(12030, cuGraphAddDependencies, cuGraphAddDependencies_v2),
    SINCE(12000, cuGraphKernelNodeSetParams),
    ALWAYS(cuGraphMemsetNodeSetParams),
    ALWAYS(cuGraphMemsetNodeGetParams),
    ALWAYS(cuGraphMemcpyNodeSetParams),
    ALWAYS(cuGraphHostNodeSetParams),

    SINCE(11040, cuGraphInstantiateWithFlags),
    ALWAYS(cuGraphExecDestroy),
    ALWAYS(cuGraphLaunch),
    SINCE(11010, cuGraphUpload),
    SINCE(12000, cuGraphExecUpdate),
    SINCE(12000, cuGraphExecKernelNodeSetParams),
    ALWAYS(cuGraphExecMemsetNodeSetParams),
    ALWAYS(cuGraphExecMemcpyNodeSetParams),
    ALWAYS(cuGraphExecHostNodeSetParams),
    SINCE(11010, cuGraphExecChildGraphNodeSetParams),
    SINCE(11010, cuGraphExecEventRecordNodeSetEvent),
    SINCE(11010, cuGraphExecEventWaitNodeSetEvent),
    SINCE(11060, cuGraphNodeSetEnabled),
    SINCE(11060, cuGraphNodeGetEnabled),
};

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    ENTER(NOTHING);
    REQUIRE(name && address && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    REQUIRE(version <= driver_version());
    any_function *found = NULL;
    bool is_newer = false;
    for (const form *each = forms; each < forms + COUNT_OF(forms); each++) {
        if (strcmp(each->name, name) != 0)
            continue;
        is_newer = each->since > version;
        found = is_newer ? found : each->function;
    }
    memcpy(address, &found, sizeof found);
    if (status)
        *status = found      ? CU_GET_PROC_ADDRESS_SUCCESS
                  : is_newer ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                             : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
