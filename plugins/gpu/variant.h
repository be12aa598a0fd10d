/* A variant is a kernel body with its types, operator and shape: what gets compiled. */
#pragma once

#include "text.h"

enum { GPU_NAME_SIZE = 96 };

typedef struct gpu_variant {
    const char *kernel;                           /* its body is kernels/gpu/KERNEL.h */
    gpuc_type destination, source, second, value; /* 0 for those that it lacks */
    const char *op, *mode;                        /* lower-case words, or NULL */
    const gpuc_function *function, *map;          /* or NULL */
    uint32_t threads, items;
} gpu_variant;

/* The user's function by which messages know the variant, or NULL if it is built in. */
static inline const gpuc_function *gpu_variant_user(const gpu_variant *variant)
{
    return variant->function ? variant->function : variant->map;
}

/* A file that is built into the plugin, with a zero after its last byte. */
typedef struct gpu_file {
    const char *path;
    const char *start, *end;
} gpu_file;

/* kernels/gpu and the back end's own folder, as embed.sh writes them; ended by a NULL path. */
extern const gpu_file gpu_sources[];

/* Such as "scan_u64_u8_sum_256x8". Variants that differ only in their functions share it. */
void gpu_variant_name(const gpu_variant *variant, char name[GPU_NAME_SIZE]);

/* Appends the whole program, which includes nothing and has one kernel, of the variant's name. */
gpuc_status gpu_variant_source(const gpu_variant *variant, gpu_text *source);
