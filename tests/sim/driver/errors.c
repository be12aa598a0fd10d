/* The names and meanings of the errors that the simulator gives, and of a few that tests inject. */
#include "driver.h"

#define ERROR(name, meaning)                            \
    {                                                   \
        CUDA_ERROR_##name, "CUDA_ERROR_" #name, meaning \
    }

static const struct {
    CUresult code;
    const char *name, *meaning;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "initialization error"),
    ERROR(DEINITIALIZED, "driver shutting down"),
    ERROR(STUB_LIBRARY, "CUDA driver is a stub library"),
    ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_IMAGE, "device kernel image is invalid"),
    ERROR(INVALID_CONTEXT, "invalid device context"),
    ERROR(NO_BINARY_FOR_GPU, "no kernel image is available for the device"),
    ERROR(PEER_ACCESS_UNSUPPORTED, "peer access is not supported between these devices"),
    ERROR(INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(UNSUPPORTED_PTX_VERSION, "the PTX was compiled with an unsupported toolchain"),
    ERROR(OPERATING_SYSTEM, "an OS call failed"),
    ERROR(INVALID_HANDLE, "invalid resource handle"),
    ERROR(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR(NOT_FOUND, "named symbol not found"),
    ERROR(NOT_READY, "device not ready"),
    ERROR(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR(LAUNCH_TIMEOUT, "the launch timed out and was terminated"),
    ERROR(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR(ASSERT, "device-side assert triggered"),
    ERROR(HOST_MEMORY_ALREADY_REGISTERED, "the memory range is already mapped"),
    ERROR(HOST_MEMORY_NOT_REGISTERED, "the pointer is not to registered memory"),
    ERROR(MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(LAUNCH_FAILED, "unspecified launch failure"),
    ERROR(NOT_PERMITTED, "operation not permitted"),
    ERROR(NOT_SUPPORTED, "operation not supported"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR(STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture"),
    ERROR(STREAM_CAPTURE_MERGE, "the operation would merge two captures"),
    ERROR(STREAM_CAPTURE_UNMATCHED, "the capture did not begin in this stream"),
    ERROR(STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    ERROR(STREAM_CAPTURE_ISOLATION, "dependency created on uncaptured work"),
    ERROR(STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capturing stream"),
    ERROR(CAPTURED_EVENT, "the event was last recorded in a capturing stream"),
    ERROR(STREAM_CAPTURE_WRONG_THREAD, "the capture began in another thread"),
    ERROR(GRAPH_EXEC_UPDATE_FAILURE, "the instantiated graph cannot be updated in that way"),
    ERROR(UNKNOWN, "unknown error"),
};

static CUresult find_error(CUresult code, const char **text, bool wants_name)
{
    if (!text)
        return CUDA_ERROR_INVALID_VALUE;
    *text = NULL;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == code)
            *text = wants_name ? errors[i].name : errors[i].meaning;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult code, const char **name)
{
    return find_error(code, name, true);
}

CUresult cuGetErrorString(CUresult code, const char **meaning)
{
    return find_error(code, meaning, false);
}
