/* The one argument of every kernel. The planners in plugins/gpu and the kernels both read this
 * file, so it holds nothing but 64-bit words, which every compiler lays out alike. */
#pragma once

/* A kernel's operands are its task's, in their places, and then four of its own. */
enum {
    GPU_DESTINATION,
    GPU_SOURCE,
    GPU_SECOND,
    GPU_COUNT,
    GPU_SECOND_DESTINATION,
    GPU_TABLE,
    GPU_THIRD,
    GPU_SPARE,
    GPU_LIMIT,
    GPU_STATE,
    GPU_TABLE_LIMIT,
    GPU_FAULT,
    GPU_OPERANDS
};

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
    uint64_t size; /* of an element of a table */
} gpu_sequence_options;

typedef struct gpu_random_options {
    uint64_t type, seed, substream, first;
} gpu_random_options;

enum {
    GPU_COMPUTE_SUM,
    GPU_COMPUTE_DIFFERENCE,
    GPU_COMPUTE_PRODUCT,
    GPU_COMPUTE_QUOTIENT,
    GPU_COMPUTE_MIN,
    GPU_COMPUTE_MAX,
    GPU_COMPUTE_AND,
    GPU_COMPUTE_OR,
    GPU_COMPUTE_XOR,
    GPU_COMPUTE_NEGATE,
    GPU_COMPUTE_ABSOLUTE,
    GPU_COMPUTE_SQUARE_ROOT,
    GPU_COMPUTE_COMPARE
};
enum { GPU_BELOW = 1, GPU_SAME = 2, GPU_ABOVE = 4, GPU_UNORDERED = 8 };
enum { GPU_RIGHT_VALUE, GPU_RIGHT_SECOND, GPU_RIGHT_PREVIOUS };

/* For convert and compute. */
typedef struct gpu_numbers_options {
    uint64_t destination_type, source_type, saturate;
    uint64_t op, right;
    uint64_t accepted; /* the outcomes for which a comparison gives 1 */
} gpu_numbers_options;

/* For reduce and scan. */
typedef struct gpu_combine_options {
    uint64_t source_type; /* a gpuc_type, which may be narrower than the variant's */
    uint64_t seeded;      /* `value` is an initial value, and not just the result for no elements */
    uint64_t exclusive;
    uint64_t span; /* how many elements a block reduces: a power of two, from a tile to 2^31 */
} gpu_combine_options;

enum { GPU_SEGMENTS_CUT, GPU_SEGMENTS_TILE, GPU_SEGMENTS_JOIN };

/* For fold, segments and starts. */
typedef struct gpu_fold_options {
    uint64_t destination_type, source_type; /* the source's after any map */
    uint64_t flip;                          /* the bits that differ in a key (values.h) */
    uint64_t seeded, exclusive, reducing;
    uint64_t raw_destination, raw_source; /* they hold gpu_values */
    uint64_t offset_type;
    uint64_t mark_tile_bits; /* of a reduce by key (marked.h) */
    uint64_t tiles, phase;   /* see cuts.h */
} gpu_fold_options;

typedef struct gpu_marks_options {
    uint64_t size, unique;
    uint64_t magnitude, infinity; /* a float's bits but the sign, and its highest; else all bits */
} gpu_marks_options;

typedef struct gpu_pack_options {
    uint64_t size, indices, partition;
    uint64_t lengths; /* in place of each index comes its distance to the next, or to the end */
} gpu_pack_options;

typedef struct gpu_select_options {
    uint64_t flag_size;  /* 0: the source is its own flags */
    uint64_t counting;   /* only write each tile's count to GPU_STATE */
    uint64_t pack_bits;  /* if not 0, marks are left in GPU_SPARE and their counts in GPU_TABLE */
    uint64_t size, tile; /* for pack_structs.h: of an element, and elements in a tile */
} gpu_select_options;

enum { GPU_STRUCT_TILE_BYTES = 24 << 10 }; /* the most that such a tile has */

/* Turns a number's bits into an unsigned integer that sorts as the number does (order.h). */
typedef struct gpu_order {
    uint64_t infinity; /* of a float; 0 for an integer */
    uint64_t flip;
} gpu_order;

enum {
    GPU_DIGITS = 256,        /* a radix sort takes a byte of the key in each pass */
    GPU_PORTION_TILES = 1024 /* how far a sweep's look-back reaches (kernels/cuda/sort_sweep.h) */
};

typedef struct gpu_sort_options {
    gpu_order order;
    uint64_t pass;
    uint64_t word_size, words;  /* of a value; no words if there are no values */
    uint64_t numbering;         /* the values are the keys' indices, and are not read */
    uint64_t keeps_keys;        /* the keys are written */
    uint64_t offset_type;       /* 0 if there are no offsets */
    uint64_t longest;           /* segment that one block sorts by itself */
    uint64_t span;              /* elements for each block */
    uint64_t slots, count_size; /* in each digit's row of counts; bytes of each */
} gpu_sort_options;

/* For merge, gather, scatter and the bounds. */
typedef struct gpu_lookup_options {
    gpu_order order;
    uint64_t words;      /* in an element that is moved */
    uint64_t phase;      /* one of those below */
    uint64_t first;      /* the element at which a scatter's launch starts */
    uint64_t index_end;  /* the bits of an index that is not negative are below this */
    uint64_t from_one;   /* indices count from 1, and 0 names nothing (scatter.h) */
    uint64_t index_size; /* of a bound */
    uint64_t span;       /* of each child of the root of samples.h */
} gpu_lookup_options;

enum { GPU_MERGE_SPLIT, GPU_MERGE_WRITE };
enum { GPU_SCATTER_CLEAR, GPU_SCATTER_CLAIM, GPU_SCATTER_WINNERS, GPU_SCATTER_ALL };
enum { GPU_BOUND_LOWER, GPU_BOUND_UPPER };
enum { GPU_WAYS = 5, GPU_LEAF = 8 }; /* see samples.h */

typedef struct gpu_histogram_options {
    gpu_order order;
    uint64_t source_type, bins, bin_size;
    uint64_t carries;      /* a bin may pass 32 bits */
    uint64_t lower, upper; /* as in the task's value */
    uint64_t scale;        /* for integers, the whole part of bins / (upper - lower) */
    uint64_t fraction;     /* and 64 bits of the rest */
    uint64_t copies;       /* of the counts in block memory: a power of two, or 0 */
} gpu_histogram_options;

enum { GPU_RADIX_BITS = 4, GPU_RADIX = 1 << GPU_RADIX_BITS }; /* see digits.h */

/* Where the kernels of an SpMV or a segmented reduce have their scratch (cuts.h). */
enum {
    GPU_CUTS = GPU_STATE,
    GPU_PIECES = GPU_SPARE,
    GPU_RESTS = GPU_COUNT,
    GPU_BAD_OFFSETS = GPU_SECOND_DESTINATION
};

/* Where those of a reduce by key have its marks (marked.h), and the place for its count. */
enum { GPU_MARK_BITS = GPU_THIRD, GPU_MARK_ENDS = GPU_TABLE, GPU_RUN_COUNT = GPU_TABLE_LIMIT };

typedef struct gpu_spmv_options {
    uint64_t sum; /* GPU_COMPUTE_SUM, _MIN, _MAX or _OR */
    uint64_t zero, alpha, beta;
    uint64_t has_values, has_beta;
    uint64_t columns, edges;
    uint64_t tiles, tile_bits;
} gpu_spmv_options;

/* What a launch of a sparse algorithm's step does. */
enum {
    GPU_STEP_START,
    GPU_STEP_LIST, /* and GPU_STEP_WALK: see work.h */
    GPU_STEP_WALK,
    GPU_STEP_LEAD, /* one block, between two walks */
    GPU_STEP_COMPRESS
};

/* As GPUC_STATE_HEADER. */
enum { GPU_STATE_HEADER = 256 };

typedef struct gpu_step_options {
    uint64_t phase;
    uint64_t edges;
    uint64_t step; /* the task's */
    uint64_t has_third, has_second_destination, has_reverse;
    uint64_t widest;
    uint64_t reversed; /* the launch has the reversed graph in the place of the graph */
} gpu_step_options;

typedef struct gpu_arguments {
    gpu_operand operands[GPU_OPERANDS];
    uint64_t count;
    /* 0, or how many of GPU_LIMIT's elements each of this launch's stands for: a power of two. */
    uint64_t limit_unit;
    uint64_t table_count, table_limited; /* if limited, GPU_TABLE_LIMIT may lower the count */
    uint64_t kind;                       /* the task's, which a fault leaves in GPU_FAULT */
    union {
        gpu_rows_options rows;
        gpu_sequence_options sequence;
        gpu_random_options random;
        gpu_numbers_options numbers;
        gpu_combine_options combine;
        gpu_fold_options fold;
        gpu_marks_options marks;
        gpu_pack_options pack;
        gpu_select_options select;
        gpu_sort_options sort;
        gpu_lookup_options lookup;
        gpu_histogram_options histogram;
        gpu_spmv_options spmv;
        gpu_step_options step;
    } options;
    uint64_t value[GPU_ELEMENT_WORDS], parameter[GPU_ELEMENT_WORDS];
} gpu_arguments;
