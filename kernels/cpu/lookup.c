#include "kernels.h"

GPUC__DEFINE_KERNEL(gpuc__gather_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__scatter_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__histogram_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__bound_kernel, NULL, NULL)
