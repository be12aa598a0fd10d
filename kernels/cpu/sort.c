#include "kernels.h"

GPUC__DEFINE_KERNEL(gpuc__sort_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__merge_kernel, NULL, NULL)
