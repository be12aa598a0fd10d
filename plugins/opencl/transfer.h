/* Moving rows of bytes between the host and a buffer. */
#pragma once

#include "library.h"

typedef enum opencl_direction { OPENCL_TO_HOST, OPENCL_TO_DEVICE } opencl_direction;

typedef struct opencl_transfer {
    opencl_direction direction;
    gpuc_rows rows;
    char *host;
    /* Set: `host` is laid out as the whole buffer is, and the transfer is only queued. Clear:
     * `host` holds the rows packed, and the transfer is over when the call returns. */
    bool mirrored;
} opencl_transfer;

gpuc_status opencl_transfer_enqueue(const gpuc_host *host, cl_command_queue queue,
                                    const opencl_transfer *transfer);

/* Does a packed transfer on the host, for a buffer that is at `address`. */
void opencl_transfer_on_host(char *address, const opencl_transfer *transfer);
