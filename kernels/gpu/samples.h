/* A search tree of samples of a sorted table, in device memory. A binary search has one useful key
 * in each sector that it loads, so its upper steps alone fill the cache. These nodes are dense.
 *
 * Node 0 is the root, and the children of node n start at GPU_WAYS * n + 1. Each stands for an
 * equal span of the table, and those of the last level for GPU_LEAF keys. A node has the image of
 * the last key of each child but its last, or the highest image where that is past the table. */
#pragma once

#include "order.h"

GPU_CHUNK(gpu_samples, gpu_image, GPU_WAYS - 1);

#define GPU_SAMPLES() ((GPU_GLOBAL gpu_samples *)GPU_ADDRESS(GPU_STATE))
#define GPU_HIGHEST_IMAGE (~(gpu_image)0)
#define GPU_FIRST_CHILD(node) (GPU_WAYS * (node) + 1)
