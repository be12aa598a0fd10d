/* The API's many spellings of copy and memset. */
#include "driver.h"

typedef enum { QUEUED, BLOCKING } manner;

static bool is_pageable(uint64_t address)
{
    return !region_near(address);
}

static void stage_source(work *copy)
{
    plane *from = &copy->copy.from;
    size_t width = copy->copy.width;
    copy->byte_count = width * copy->copy.height;
    copy->bytes = allocate(copy->byte_count);
    for (size_t row = 0; row < copy->copy.height; row++)
        memcpy(copy->bytes + row * width,
               (const void *)(uintptr_t)(from->address + row * from->pitch), width);
    *from = (plane){(uintptr_t)copy->bytes, width};
}

/* As CUDA documents it: a pageable source is read before the call returns, a pageable destination
 * is filled before it returns, and a blocking copy waits only if the host's memory needs it to. */
static CUresult submit_copy(work copy, CUstream stream, manner how)
{
    TRY(resolve_stream(&stream));
    uint64_t to = copy.copy.to.address, from = copy.copy.from.address;
    copy.context = stream->handle.context;
    bool from_page_locked = !is_device_address(from) && !is_pageable(from);
    bool waits =
        is_pageable(to) || (how == BLOCKING && (!is_device_address(to) || from_page_locked));
    if (stream->capture)
        return submit(stream, copy);
    if (is_pageable(from))
        stage_source(&copy);
    TRY(submit(stream, copy));
    return waits ? finish_stream(stream) : CUDA_SUCCESS;
}

static CUresult copy_line(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from,
                          size_t bytes, CUstream stream, manner how)
{
    if (!bytes)
        return resolve_stream(&stream);
    work copy = {CU_GRAPH_NODE_TYPE_MEMCPY, .copy = {{to, bytes}, {from, bytes}, bytes, 1}};
    TRY(check_memory_type(to_type, to));
    TRY(check_memory_type(from_type, from));
    TRY(check_copy(&copy));
    return submit_copy(copy, stream, how);
}

#define DEFINE_COPY(blocking, queued, to_type, to_kind, from_type, from_kind)               \
    CUresult blocking(to_type to, from_type from, size_t bytes)                             \
    {                                                                                       \
        ENTER(CONTEXT);                                                                     \
        return copy_line(CU_MEMORYTYPE_##to_kind, (uintptr_t)to, CU_MEMORYTYPE_##from_kind, \
                         (uintptr_t)from, bytes, NULL, BLOCKING);                           \
    }                                                                                       \
    CUresult queued(to_type to, from_type from, size_t bytes, CUstream stream)              \
    {                                                                                       \
        ENTER(CONTEXT);                                                                     \
        return copy_line(CU_MEMORYTYPE_##to_kind, (uintptr_t)to, CU_MEMORYTYPE_##from_kind, \
                         (uintptr_t)from, bytes, stream, QUEUED);                           \
    }

DEFINE_COPY(cuMemcpy, cuMemcpyAsync, CUdeviceptr, UNIFIED, CUdeviceptr, UNIFIED)
DEFINE_COPY(cuMemcpyHtoD, cuMemcpyHtoDAsync, CUdeviceptr, DEVICE, const void *, HOST)
DEFINE_COPY(cuMemcpyDtoH, cuMemcpyDtoHAsync, void *, HOST, CUdeviceptr, DEVICE)
DEFINE_COPY(cuMemcpyDtoD, cuMemcpyDtoDAsync, CUdeviceptr, DEVICE, CUdeviceptr, DEVICE)

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t bytes, CUstream stream)
{
    ENTER(CONTEXT);
    REQUIRE_OR(INVALID_CONTEXT, is_active_context(to_context) && is_active_context(from_context));
    return copy_line(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, bytes, stream, QUEUED);
}

static CUresult copy_plane(const CUDA_MEMCPY2D *flat, CUstream stream, manner how, bool any_pitch)
{
    REQUIRE(flat);
    if (!flat->WidthInBytes || !flat->Height)
        return resolve_stream(&stream);
#define SAME(field) .field = flat->field
    CUDA_MEMCPY3D deep = {SAME(srcXInBytes),   SAME(srcY),     SAME(srcMemoryType), SAME(srcHost),
                          SAME(srcDevice),     SAME(srcPitch), SAME(dstXInBytes),   SAME(dstY),
                          SAME(dstMemoryType), SAME(dstHost),  SAME(dstDevice),     SAME(dstPitch),
                          SAME(WidthInBytes),  SAME(Height),   .Depth = 1};
    work copy;
    TRY(copy_from_3d(&deep, current_context(), &copy));
    bool within_card =
        is_device_address(copy.copy.to.address) && is_device_address(copy.copy.from.address);
    if (within_card && !any_pitch && flat->Height > 1 &&
        (flat->srcPitch | flat->dstPitch) % PITCH_ALIGNMENT)
        REFUSE(INVALID_VALUE,
               "within a card it may refuse a pitch that cuMemAllocPitch did not give");
    return submit_copy(copy, stream, how);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *copy)
{
    ENTER(CONTEXT);
    return copy_plane(copy, NULL, BLOCKING, false);
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *copy)
{
    ENTER(CONTEXT);
    return copy_plane(copy, NULL, BLOCKING, true);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ENTER(CONTEXT);
    return copy_plane(copy, stream, QUEUED, false);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *parameters, CUstream stream)
{
    ENTER(CONTEXT);
    work copy;
    TRY(copy_from_3d(parameters, current_context(), &copy));
    return submit_copy(copy, stream, QUEUED);
}

/* Even the blocking memsets wait only when the memory is the host's. */
static CUresult submit_fill(CUDA_MEMSET_NODE_PARAMS set, CUstream stream, manner how)
{
    TRY(resolve_stream(&stream));
    if (!set.width || !set.height)
        return CUDA_SUCCESS;
    work fill;
    TRY(fill_from(&set, stream->handle.context, &fill));
    TRY(submit(stream, fill));
    return how == BLOCKING && !is_device_address(set.dst) ? finish_stream(stream) : CUDA_SUCCESS;
}

#define DEFINE_MEMSETS(bits, type)                                                                \
    CUresult cuMemsetD##bits(CUdeviceptr to, type value, size_t count)                            \
    {                                                                                             \
        ENTER(CONTEXT);                                                                           \
        return submit_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, NULL, \
                           BLOCKING);                                                             \
    }                                                                                             \
    CUresult cuMemsetD##bits##Async(CUdeviceptr to, type value, size_t count, CUstream stream)    \
    {                                                                                             \
        ENTER(CONTEXT);                                                                           \
        return submit_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1},       \
                           stream, QUEUED);                                                       \
    }                                                                                             \
    CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, type value, size_t width,     \
                                      size_t height, CUstream stream)                             \
    {                                                                                             \
        ENTER(CONTEXT);                                                                           \
        return submit_fill(                                                                       \
            (CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, stream,     \
            QUEUED);                                                                              \
    }

DEFINE_MEMSETS(8, unsigned char)
DEFINE_MEMSETS(16, unsigned short)
DEFINE_MEMSETS(32, unsigned)
