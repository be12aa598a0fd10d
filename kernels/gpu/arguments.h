/* The one argument of every kernel. The planners in plugins/gpu and the kernels both read this
 * file, so it holds nothing but 64-bit words, which every compiler lays out alike. */
#pragma once

/* A kernel's operands are its task's, in their places, and then these two. */
enum { GPU_DESTINATION, GPU_SOURCE, GPU_SECOND, GPU_COUNT, GPU_LIMIT = 8, GPU_STATE, GPU_OPERANDS };

enum {
    GPU_ELEMENT_WORDS = 16,
    GPU_TICKET_BYTES = 128 /* look-back state starts with the ticket, alone in its cache line */
};

#ifndef GPU_OPERAND_START
#define GPU_OPERAND_START uint64_t
#endif

typedef struct gpu_operand {
    GPU_OPERAND_START at; /* an offset into the operand's memory, to which CUDA adds the address */
    uint64_t stride;      /* in elements */
} gpu_operand;

/* `count` elements of `size` bytes, in rows of `width`. An operand's stride is its pitch. */
typedef struct gpu_rows_options {
    uint64_t size, width;
} gpu_rows_options;

typedef struct gpu_sequence_options {
    uint64_t step, batch, period;
} gpu_sequence_options;

/* For reduce and scan. */
typedef struct gpu_combine_options {
    uint64_t source_type; /* a gpuc_type, which may be narrower than the variant's */
    uint64_t seeded;      /* `value` is an initial value, and not just the result for no elements */
    uint64_t exclusive;
    uint64_t run; /* how many tiles a block reduces: a power of two */
} gpu_combine_options;

typedef struct gpu_select_options {
    uint64_t flag_size; /* 0: the source is its own flags */
    uint64_t counting;  /* only write each tile's count to GPU_STATE */
} gpu_select_options;

typedef struct gpu_arguments {
    gpu_operand operands[GPU_OPERANDS];
    uint64_t count;
    /* 0, or how many of GPU_LIMIT's elements each of this launch's stands for: a power of two. */
    uint64_t limit_unit;
    union {
        gpu_rows_options rows;
        gpu_sequence_options sequence;
        gpu_combine_options combine;
        gpu_select_options select;
    } options;
    uint64_t value[GPU_ELEMENT_WORDS], parameter[GPU_ELEMENT_WORDS];
} gpu_arguments;
