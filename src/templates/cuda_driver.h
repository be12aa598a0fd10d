/* ---- The `cuda` driver: lists cards through libcuda.so.1, with no plugin and no context ---- */
#pragma once

#include "../base/internal.h"

GPUC__SHARED const gpuc_driver_table *gpuc__cuda_driver(void);
