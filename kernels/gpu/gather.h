/* Gather. The variant's mode is "words" if an element has several. */
#include "indexed.h"

GPU_KERNEL
{
    gpu_indexed tile;
    if (gpu_load_indices(&tile, arguments.options.lookup, GPU_VIEW(GPU_SECOND), GPU_ELEMENT_COUNT(),
                         GPU_TABLE_COUNT()))
        GPU_RAISE_FAULT();
    GPU_MOVE_ELEMENTS(&tile, GPU_VIEW(GPU_DESTINATION), GPU_VIEW(GPU_TABLE), true);
}
