/* Device memory, page-locked memory, and the caller's own of either kind. */
#include "parts.h"

#include <inttypes.h>
#include <string.h>

/* The driver page-locks a range only once, but several buffers may wrap it. */
typedef struct cuda_registration {
    struct cuda_registration *next;
    char *start, *end;
    size_t users;
} cuda_registration;

gpuc_status cuda_memory(void *state, uint64_t *available, uint64_t *total)
{
    const cuda_device *device = state;
    size_t free_bytes = 0, total_bytes = 0;
    const gpuc_status status = CUDA_CALL(device, MemGetInfo, &free_bytes, &total_bytes);
    *available = free_bytes;
    *total = total_bytes;
    return status;
}

static bool is_reachable(const cuda_device *device, const void *start, uint64_t bytes)
{
    const CUpointer_attribute mapped = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    CUdeviceptr address;
    return !CUDA_RESULT(device, PointerGetAttribute, &address, mapped, (uintptr_t)start) &&
           !CUDA_RESULT(device, PointerGetAttribute, &address, mapped,
                        (uintptr_t)start + bytes - 1);
}

static gpuc_status register_anew(cuda_device *device, gpuc_allocation *allocation)
{
    cuda_registration *added = device->host->allocate(device->host, sizeof *added);
    if (!added)
        return GPUC_ERROR_MEMORY;
    char *start = allocation->wrap;
    const CUresult result = CUDA_RESULT(device, MemHostRegister, start, allocation->bytes,
                                        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result) {
        device->host->free(device->host, added);
        /* The caller may have page-locked it already, and then stays in charge of that. */
        const bool locked = result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED ||
                            result == CUDA_ERROR_INVALID_VALUE;
        return locked && is_reachable(device, start, allocation->bytes)
                   ? GPUC_OK
                   : cuda_check(device, "cuMemHostRegister", result);
    }
    *added = (cuda_registration){device->registrations, start, start + allocation->bytes, 1};
    allocation->state = device->registrations = added;
    return GPUC_OK;
}

static gpuc_status register_range(cuda_device *device, gpuc_allocation *allocation)
{
    const char *start = allocation->wrap, *end = start + allocation->bytes;
    gpuc_status status = GPUC_OK;
    pthread_mutex_lock(&device->registering);
    cuda_registration *found = device->registrations;
    while (found && (found->end <= start || end <= found->start))
        found = found->next;
    if (!found) {
        status = register_anew(device, allocation);
    } else if (start < found->start || found->end < end) {
        status = device->host->fail(GPUC_ERROR_ARGUMENT,
                                    "wrap %p lies partly in the memory of another buffer; CUDA "
                                    "needs it wholly inside or wholly outside",
                                    allocation->wrap);
    } else {
        found->users++;
        allocation->state = found;
    }
    pthread_mutex_unlock(&device->registering);
    return status;
}

static void unregister_range(cuda_device *device, cuda_registration *registration)
{
    pthread_mutex_lock(&device->registering);
    if (--registration->users == 0) {
        cuda_registration **link = &device->registrations;
        while (*link != registration)
            link = &(*link)->next;
        *link = registration->next;
        (void)CUDA_RESULT(device, MemHostUnregister, registration->start);
        device->host->free(device->host, registration);
    }
    pthread_mutex_unlock(&device->registering);
}

static gpuc_status allocate_host(cuda_device *device, gpuc_allocation *allocation,
                                 CUdeviceptr *address)
{
    allocation->address = allocation->wrap;
    const gpuc_status status =
        allocation->wrap ? register_range(device, allocation)
                         : CUDA_CALL(device, MemHostAlloc, &allocation->address, allocation->bytes,
                                     CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (status)
        return status;
    if (allocation->zeroed && allocation->address != allocation->wrap)
        memset(allocation->address, 0, allocation->bytes);
    return CUDA_CALL(device, MemHostGetDevicePointer, address, allocation->address, 0);
}

static gpuc_status allocate_device(const cuda_device *device, const gpuc_allocation *allocation,
                                   CUdeviceptr *address)
{
    if (allocation->wrap) {
        *address = (uintptr_t)allocation->wrap;
        if (is_reachable(device, allocation->wrap, allocation->bytes))
            return GPUC_OK;
        return device->host->fail(GPUC_ERROR_ARGUMENT,
                                  "wrap %p is not %" PRIu64 " bytes that the card can reach",
                                  allocation->wrap, allocation->bytes);
    }
    gpuc_status status = CUDA_CALL(device, MemAlloc, address, allocation->bytes);
    if (status || !allocation->zeroed)
        return status;
    status = CUDA_CALL(device, MemsetD8Async, *address, 0, allocation->bytes, device->zeroing);
    return status ? status : CUDA_CALL(device, StreamSynchronize, device->zeroing);
}

gpuc_status cuda_allocate(void *device, gpuc_allocation *allocation)
{
    CUdeviceptr address = 0;
    allocation->address = allocation->state = NULL;
    const gpuc_status status = allocation->kind == GPUC_MEMORY_HOST
                                   ? allocate_host(device, allocation, &address)
                                   : allocate_device(device, allocation, &address);
    allocation->memory = allocation->native = (void *)(uintptr_t)address;
    if (status)
        cuda_free(device, allocation);
    return status;
}

void cuda_free(void *state, const gpuc_allocation *allocation)
{
    cuda_device *device = state;
    if (allocation->state)
        unregister_range(device, allocation->state);
    if (allocation->wrap)
        return;
    if (allocation->address)
        (void)CUDA_RESULT(device, MemFreeHost, allocation->address);
    else if (allocation->memory)
        (void)CUDA_RESULT(device, MemFree, cuda_address(allocation->memory, 0));
}
