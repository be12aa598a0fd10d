#include "transfer.h"

#include <string.h>

static gpuc_status enqueue_run(const gpuc_host *host, cl_command_queue queue,
                               const opencl_transfer *transfer)
{
    const gpuc_rows *rows = &transfer->rows;
    const size_t offset = rows->start.offset, bytes = rows->width * rows->height;
    char *address = transfer->host + (transfer->mirrored ? offset : 0);
    if (transfer->direction == OPENCL_TO_HOST)
        return OPENCL_CALL(host, EnqueueReadBuffer, queue, rows->start.memory, !transfer->mirrored,
                           offset, bytes, address, 0, NULL, NULL);
    return OPENCL_CALL(host, EnqueueWriteBuffer, queue, rows->start.memory, !transfer->mirrored,
                       offset, bytes, address, 0, NULL, NULL);
}

static gpuc_status enqueue_rectangle(const gpuc_host *host, cl_command_queue queue,
                                     const opencl_transfer *transfer)
{
    const gpuc_rows *rows = &transfer->rows;
    const size_t zero[3] = {0}, region[3] = {rows->width, rows->height, 1};
    const size_t origin[3] = {rows->start.offset % rows->pitch, rows->start.offset / rows->pitch,
                              0};
    const size_t *host_origin = transfer->mirrored ? origin : zero;
    const size_t host_pitch = transfer->mirrored ? rows->pitch : rows->width;
    if (transfer->direction == OPENCL_TO_HOST)
        return OPENCL_CALL(host, EnqueueReadBufferRect, queue, rows->start.memory,
                           !transfer->mirrored, origin, host_origin, region, rows->pitch, 0,
                           host_pitch, 0, transfer->host, 0, NULL, NULL);
    return OPENCL_CALL(host, EnqueueWriteBufferRect, queue, rows->start.memory, !transfer->mirrored,
                       origin, host_origin, region, rows->pitch, 0, host_pitch, 0, transfer->host,
                       0, NULL, NULL);
}

gpuc_status opencl_transfer_enqueue(const gpuc_host *host, cl_command_queue queue,
                                    const opencl_transfer *transfer)
{
    const gpuc_rows *rows = &transfer->rows;
    if (rows->height == 1 || rows->width == rows->pitch)
        return enqueue_run(host, queue, transfer);
    return enqueue_rectangle(host, queue, transfer);
}

void opencl_transfer_on_host(char *address, const opencl_transfer *transfer)
{
    const gpuc_rows *rows = &transfer->rows;
    for (uint64_t i = 0; i < rows->height; i++) {
        char *row = address + rows->start.offset + i * rows->pitch;
        char *packed = transfer->host + i * rows->width;
        if (transfer->direction == OPENCL_TO_HOST)
            memmove(packed, row, rows->width);
        else
            memmove(row, packed, rows->width);
    }
}
