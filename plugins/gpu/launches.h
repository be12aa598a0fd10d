/* From a task to a short list of launches, which a back end queues in order. Allocates nothing. */
#pragma once

#include "variant.h"

#include "../../kernels/gpu/arguments.h"

/* Each NAME is read from the definition "NAME.launch": threads in a block, and items for each
 * thread when they have 4 bytes. A default block keeps about 16 KiB in flight. Reduce, scan and
 * select do so with half the threads, which halves their set-up. */
#define GPU_SHAPES(X)     \
    X(fill, 256, 16)      \
    X(copy, 256, 16)      \
    X(sequence, 256, 16)  \
    X(transform, 256, 16) \
    X(for_each, 256, 4)   \
    X(reduce, 128, 32)    \
    X(scan, 128, 32)      \
    X(select, 128, 32)    \
    X(sort, 512, 16)      \
    X(merge, 256, 16)     \
    X(gather, 256, 8)     \
    X(scatter, 256, 8)    \
    X(histogram, 256, 16) \
    X(bound, 256, 4)      \
    X(spmv, 256, 8)       \
    X(frontier, 256, 4)

typedef struct gpu_shape {
    uint32_t threads, items;
} gpu_shape;

typedef struct gpu_shapes {
#define GPU_SHAPE_FIELD(name, threads, items) gpu_shape name;
    GPU_SHAPES(GPU_SHAPE_FIELD)
} gpu_shapes;

extern const gpu_shapes gpu_default_shapes;

/* What the planners know of a device. */
typedef struct gpu_target {
    const gpuc_host *host;
    bool look_back;        /* the kernels' GPU_LOOK_BACK */
    bool transfers;        /* it takes GPU_LAUNCH_MEMSET and GPU_LAUNCH_COPY */
    uint32_t most_threads; /* in a block: at least 32 */
    uint32_t tile_bytes; /* of block memory for a tile, beside which a kernel needs half as much */
    gpu_shapes shapes;
} gpu_target;

/* Sets the shapes, from the defaults and the host's definitions. */
gpuc_status gpu_read_shapes(gpu_target *target);

typedef enum gpu_launch_kind {
    GPU_LAUNCH_KERNEL,
    GPU_LAUNCH_MEMSET, /* the arguments of the kernel `fill`, for 1, 2 or 4 bytes and no limit */
    GPU_LAUNCH_COPY    /* those of `copy`, dense and with no limit */
} gpu_launch_kind;

typedef struct gpu_launch {
    gpu_launch_kind kind;
    uint32_t variant; /* of a kernel: its index in the list */
    uint32_t blocks, threads;
    void *memory[GPU_OPERANDS]; /* the handle of each operand, or NULL */
    gpu_arguments arguments;
} gpu_launch;

enum { GPU_MOST_LAUNCHES = 32, GPU_MOST_VARIANTS = 6 };

typedef struct gpu_launches {
    uint32_t count, variant_count; /* there may be no launch at all */
    uint64_t scratch_bytes;
    gpu_variant variants[GPU_MOST_VARIANTS];
    void *kernels[GPU_MOST_VARIANTS]; /* of each variant; set by gpu_programs_expand */
    gpu_launch at[GPU_MOST_LAUNCHES];
} gpu_launches;

/* The same task always gives the same list. GPUC_ERROR_UNSUPPORTED declines it. */
gpuc_status gpu_list_launches(const gpu_target *target, const gpuc_work *work,
                              gpu_launches *launches);
