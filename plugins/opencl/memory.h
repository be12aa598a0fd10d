/* The device table's slots for memory. A gpuc_place's handle is the cl_mem. */
#pragma once

#include "library.h"

gpuc_status opencl_memory(void *device, uint64_t *available, uint64_t *total);
gpuc_status opencl_allocate(void *device, gpuc_allocation *allocation);
void opencl_free(void *device, const gpuc_allocation *allocation);
