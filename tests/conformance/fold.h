/* The references' side of reduce and scan, plain, segmented or by key, and their user functions. */
#ifndef TESTS_FOLD_H
#define TESTS_FOLD_H

#include "conformance.h"

/* A user function with a twin that says the same in other words. */
typedef struct user_operator {
    const gpuc_function *function;
    void (*twin)(void *out, const void *left, const void *right, const gpuc_command *command);
    void (*generate)(void *element); /* one that a long fold does not wear out */
    bool takes_parameter;
} user_operator;

/* What a map is given for one element. */
typedef struct map_call {
    number x, y, parameter;
    uint64_t index, total;
} map_call;

typedef struct user_map {
    const gpuc_function *function;
    void (*twin)(void *out, const map_call *call); /* gives an element of the function's result */
    gpuc_type second, parameter;                   /* 0 if it has none */
} user_map;

extern const user_operator matrix_product, byte_affine, word_triangle, wide_affine, latest_set,
    scaled_sum, float_sum;
extern const user_map pair_product, weighted_byte, distance_from, reflection;

/* NULL for no function. */
const user_operator *user_operator_of(const gpuc_function *function);
const user_map *user_map_of(const gpuc_function *function);

/* For the three kinds of each. */
void reduce_reference(const gpuc_command *command);
void scan_reference(const gpuc_command *command);

#endif
