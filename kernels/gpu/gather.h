/* Gather. The variant's mode is "words" if an element has several, or one of 16 bytes. */
#include "indexed.h"

GPU_KERNEL
{
    GPU_LOAD_INDICES(tile);
    gpu_move_elements(&storage, &tile, GPU_VIEW(GPU_DESTINATION), GPU_VIEW(GPU_TABLE),
                      (uint32_t)arguments.options.lookup.words, true);
}
