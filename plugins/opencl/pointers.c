#include "pointers.h"

static uint32_t index_of(const opencl_pointers *pointers, gpuc_place start)
{
    uint32_t i = 0;
    while (i < pointers->count && (pointers->at[i].start.memory != start.memory ||
                                   pointers->at[i].start.offset != start.offset))
        i++;
    return i;
}

static void list_pointers(const opencl_device *device, const gpuc_task *task,
                          opencl_pointers *pointers)
{
    *pointers = (opencl_pointers){0};
    for (const gpuc_operand *view = task->operands; view < task->operands + GPUC_MAX_VIEWS;
         view++) {
        if (!view->count)
            continue;
        const uint32_t index = index_of(pointers, view->start);
        const uint64_t bytes = view->count * GPUC_TYPE_SIZE(view->type);
        opencl_pointer *pointer = &pointers->at[index];
        pointers->count += index == pointers->count;
        pointer->start = view->start;
        pointer->bytes = bytes > pointer->bytes ? bytes : pointer->bytes;
        if (view->written && bytes > pointer->written_bytes)
            pointer->written_bytes = bytes;
        pointer->copied = view->start.offset % device->alignment != 0;
    }
}

static uint64_t align(const opencl_device *device, uint64_t bytes)
{
    return (bytes + device->alignment - 1) / device->alignment * device->alignment;
}

uint64_t opencl_pointers_scratch(const opencl_device *device, const gpuc_task *task)
{
    opencl_pointers pointers;
    list_pointers(device, task, &pointers);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < pointers.count; i++)
        bytes += pointers.at[i].copied ? align(device, pointers.at[i].bytes) : 0;
    return bytes ? bytes + device->alignment : 0; /* scratch itself is aligned to less */
}

/* A wrapped buffer may be a sub-buffer, which can have none of its own. */
static gpuc_status cut(const gpuc_host *host, gpuc_place start, uint64_t bytes, cl_mem *part)
{
    cl_mem parent = NULL;
    size_t origin = 0;
    gpuc_status status = OPENCL_CALL(host, GetMemObjectInfo, start.memory,
                                     CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    if (!status && parent)
        status = OPENCL_CALL(host, GetMemObjectInfo, start.memory, CL_MEM_OFFSET, sizeof origin,
                             &origin, NULL);
    if (status)
        return status;
    const cl_buffer_region region = {origin + start.offset, bytes};
    cl_int result;
    *part = cl.CreateSubBuffer(parent ? parent : start.memory, 0, CL_BUFFER_CREATE_TYPE_REGION,
                               &region, &result);
    return opencl_check(host, "clCreateSubBuffer", result);
}

static gpuc_status copy(const opencl_stream *stream, gpuc_place to, gpuc_place from, uint64_t bytes)
{
    return OPENCL_CALL(stream->device->host, EnqueueCopyBuffer, stream->queue, from.memory,
                       to.memory, from.offset, to.offset, bytes, 0, NULL, NULL);
}

/* A kernel may not use a buffer together with a sub-buffer of it. */
static bool needs_part(const opencl_pointers *pointers, const opencl_pointer *pointer)
{
    for (const opencl_pointer *each = pointers->at; each < pointers->at + pointers->count; each++)
        if (each->start.memory == pointer->start.memory && each->start.offset && !each->copied)
            return true;
    return false;
}

gpuc_status opencl_pointers_open(const opencl_stream *stream, const gpuc_work *work,
                                 opencl_pointers *pointers)
{
    const opencl_device *device = stream->device;
    gpuc_place spare = {work->scratch.memory, align(device, work->scratch.offset)};
    gpuc_status status = GPUC_OK;
    list_pointers(device, work->task, pointers);
    for (uint32_t i = 0; !status && i < pointers->count; i++) {
        opencl_pointer *pointer = &pointers->at[i];
        if (pointer->copied) {
            pointer->copy = spare;
            spare.offset += align(device, pointer->bytes);
            status = copy(stream, pointer->copy, pointer->start, pointer->bytes);
        }
        if (!status && (pointer->copied || needs_part(pointers, pointer)))
            status = cut(device->host, pointer->copied ? pointer->copy : pointer->start,
                         pointer->bytes, &pointer->part);
    }
    return status;
}

/* OpenCL keeps a sub-buffer for as long as queued work uses it. */
gpuc_status opencl_pointers_close(const opencl_stream *stream, const opencl_pointers *pointers,
                                  gpuc_status status)
{
    for (const opencl_pointer *each = pointers->at; each < pointers->at + pointers->count; each++) {
        if (!status && each->copied && each->written_bytes)
            status = copy(stream, each->start, each->copy, each->written_bytes);
        if (each->part)
            cl.ReleaseMemObject(each->part);
    }
    return status;
}

cl_mem opencl_pointer_to(const opencl_pointers *pointers, const gpuc_operand *view)
{
    const uint32_t index = index_of(pointers, view->start);
    if (index == pointers->count)
        return NULL;
    return pointers->at[index].part ? pointers->at[index].part : view->start.memory;
}
