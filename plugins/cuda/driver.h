/* The CUDA driver's entry points, at one pinned version, and the plugin's device. */
#pragma once

#include "../gpu/programs.h"
#include "../gpu/user_kernel.h"
#include "nvrtc.h"

#include <cuda.h>
#include <cudaTypedefs.h>

/* Each function without its "cu", and the version that gave it the signature it has in 12.0. */
#define CUDA_FUNCTIONS(X)                      \
    X(Init, 2000)                              \
    X(GetErrorName, 6000)                      \
    X(DeviceGet, 2000)                         \
    X(DeviceGetAttribute, 2000)                \
    X(DevicePrimaryCtxRetain, 7000)            \
    X(DevicePrimaryCtxRelease, 11000)          \
    X(CtxGetCurrent, 4000)                     \
    X(CtxPushCurrent, 4000)                    \
    X(CtxPopCurrent, 4000)                     \
    X(MemGetInfo, 3020)                        \
    X(MemAlloc, 3020)                          \
    X(MemFree, 3020)                           \
    X(MemHostAlloc, 2020)                      \
    X(MemFreeHost, 2000)                       \
    X(MemHostRegister, 6050)                   \
    X(MemHostUnregister, 4000)                 \
    X(MemHostGetDevicePointer, 3020)           \
    X(PointerGetAttribute, 4000)               \
    X(MemcpyAsync, 4000)                       \
    X(Memcpy2DAsync, 3020)                     \
    X(MemsetD8Async, 3020)                     \
    X(MemsetD16Async, 3020)                    \
    X(MemsetD32Async, 3020)                    \
    X(MemsetD2D8Async, 3020)                   \
    X(MemsetD2D16Async, 3020)                  \
    X(MemsetD2D32Async, 3020)                  \
    X(StreamBeginCapture, 10010)               \
    X(StreamEndCapture, 10000)                 \
    X(StreamIsCapturing, 10000)                \
    X(ThreadExchangeStreamCaptureMode, 10010)  \
    X(StreamCreate, 2000)                      \
    X(StreamDestroy, 4000)                     \
    X(StreamGetCtx, 9020)                      \
    X(StreamQuery, 2000)                       \
    X(StreamSynchronize, 2000)                 \
    X(StreamWaitEvent, 3020)                   \
    X(EventCreate, 2000)                       \
    X(EventDestroy, 4000)                      \
    X(EventElapsedTime, 2000)                  \
    X(EventQuery, 2000)                        \
    X(EventRecord, 2000)                       \
    X(EventSynchronize, 2000)                  \
    X(ModuleLoadData, 2000)                    \
    X(ModuleLoadDataEx, 2010)                  \
    X(ModuleUnload, 2000)                      \
    X(ModuleGetFunction, 2000)                 \
    X(FuncGetAttribute, 2020)                  \
    X(FuncSetAttribute, 9000)                  \
    X(LaunchHostFunc, 10000)                   \
    X(LaunchKernel, 4000)                      \
    X(GraphCreate, 10000)                      \
    X(GraphDestroy, 10000)                     \
    X(GraphAddChildGraphNode, 10000)           \
    X(GraphAddEmptyNode, 10000)                \
    X(GraphAddEventRecordNode, 11010)          \
    X(GraphAddEventWaitNode, 11010)            \
    X(GraphAddHostNode, 10000)                 \
    X(GraphAddKernelNode, 12000)               \
    X(GraphAddMemcpyNode, 10000)               \
    X(GraphAddMemsetNode, 10000)               \
    X(GraphInstantiateWithFlags, 11040)        \
    X(GraphExecDestroy, 10000)                 \
    X(GraphExecChildGraphNodeSetParams, 11010) \
    X(GraphExecEventRecordNodeSetEvent, 11010) \
    X(GraphExecEventWaitNodeSetEvent, 11010)   \
    X(GraphExecHostNodeSetParams, 10020)       \
    X(GraphExecKernelNodeSetParams, 12000)     \
    X(GraphExecMemcpyNodeSetParams, 10020)     \
    X(GraphExecMemsetNodeSetParams, 10020)     \
    X(GraphNodeSetEnabled, 11060)              \
    X(GraphLaunch, 10000)

/* These are NULL with a driver older than CUDA_LATER_VERSION. */
enum { CUDA_LATER_VERSION = 12040 };
#define CUDA_LATER_FUNCTIONS(X) \
    X(FuncGetParamInfo, 12040)  \
    X(GraphAddNode, 12030)      \
    X(GraphConditionalHandleCreate, 12030)

typedef struct cuda_driver {
#define CUDA_FIELD(name, version) PFN_cu##name##_v##version name;
    CUDA_FUNCTIONS(CUDA_FIELD)
    CUDA_LATER_FUNCTIONS(CUDA_FIELD)
} cuda_driver;

typedef struct cuda_device {
    const gpuc_host *host;
    cuda_driver driver;
    CUdevice card;
    CUcontext context; /* the primary one */
    CUstream zeroing;  /* for new buffers, which belong to no stream yet */
    gpu_limits limits; /* of any kernel */

    /* The rest changes only under the programs' lock. */
    gpu_programs programs;
    cuda_nvrtc nvrtc;
    struct cuda_kernel *kernels; /* the prebuilt ones in use */
    CUfunction condition;        /* or NULL until it is needed */
    CUmodule modules[];          /* for each of cuda_modules, or NULL until it is needed */
} cuda_device;

typedef struct cuda_stream {
    const cuda_device *device;
    CUstream native;
    bool wrapped;
    pthread_t creator;
} cuda_stream;

typedef struct cuda_event {
    const cuda_device *device;
    CUevent native;
} cuda_event;

gpuc_status cuda_bind(const gpuc_host *host, cuda_driver *driver, int *version);

/* Turns a result into a status, and a failure into a message that names `call`. */
gpuc_status cuda_check(const cuda_device *device, const char *call, CUresult result);

/* A call that has made or queued something has succeeded, whatever comes of the pop. */
static inline void cuda_leave(const cuda_device *device)
{
    CUcontext ours;
    (void)device->driver.CtxPopCurrent(&ours);
}

/* Calls the driver in the device's context. The caller's own is current again afterwards. A program
 * that uses the CUDA runtime has ours current already, and is spared the push and the pop. */
#define CUDA_IN_CONTEXT(device, call)                                      \
    __extension__({                                                        \
        CUcontext callers_ = NULL;                                         \
        CUresult outcome_ = (device)->driver.CtxGetCurrent(&callers_);     \
        const bool switches_ = callers_ != (device)->context;              \
        if (!outcome_ && switches_)                                        \
            outcome_ = (device)->driver.CtxPushCurrent((device)->context); \
        if (!outcome_) {                                                   \
            outcome_ = call;                                               \
            if (switches_)                                                 \
                cuda_leave(device);                                        \
        }                                                                  \
        outcome_;                                                          \
    })

/* For a call that only puts work on a stream, which no capture of another stream minds. */
#define CUDA_QUEUE_RESULT(device, name, ...) \
    CUDA_IN_CONTEXT(device, (device)->driver.name(__VA_ARGS__))
#define CUDA_QUEUE(device, name, ...) \
    cuda_check(device, "cu" #name, CUDA_QUEUE_RESULT(device, name, __VA_ARGS__))

/* For any other. Allocating, freeing or waiting would spoil a capture that the caller has open,
 * even on another stream or thread, unless the thread is in the relaxed mode meanwhile. */
#define CUDA_RESULT(device, name, ...)                                                      \
    CUDA_IN_CONTEXT(device, __extension__({                                                 \
                        CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;         \
                        CUresult result_ =                                                  \
                            (device)->driver.ThreadExchangeStreamCaptureMode(&mode_);       \
                        if (!result_) {                                                     \
                            result_ = (device)->driver.name(__VA_ARGS__);                   \
                            (void)(device)->driver.ThreadExchangeStreamCaptureMode(&mode_); \
                        }                                                                   \
                        result_;                                                            \
                    }))
#define CUDA_CALL(device, name, ...) \
    cuda_check(device, "cu" #name, CUDA_RESULT(device, name, __VA_ARGS__))

/* Memory is freed after a wait, even one that has failed. A fault has ended the stream's work, but
 * after any other failure that may still run, so there is a second wait. */
static inline gpuc_status cuda_finish(const cuda_device *device, CUstream stream)
{
    const CUresult result = CUDA_RESULT(device, StreamSynchronize, stream);
    if (result)
        (void)CUDA_RESULT(device, StreamSynchronize, stream);
    return cuda_check(device, "cuStreamSynchronize", result);
}

/* A memory handle is the device's address of the allocation. */
static inline CUdeviceptr cuda_address(void *memory, uint64_t offset)
{
    return (uintptr_t)memory + offset;
}
