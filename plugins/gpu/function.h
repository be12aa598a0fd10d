/* The text of a user's function. */
#pragma once

#include "variant.h"

typedef void gpu_writer(void *user, const char *piece);

/* Passes to `write`, piece by piece, all that two functions depend on, either of which may be NULL,
 * the functions, and
 *     gpu_parameter                                       its parameter's type
 *     GPU_CALL(source, second, index, total, parameter)   a call, which drops what it does not take
 *     GPU_CALL_HAS_PARAMETER                              1 or 0
 * and likewise for the map gpu_map_parameter and GPU_MAP, with gpu_mapped for its result's type.
 * Allocates nothing, so that a function can be recognised by its text at every submit. */
gpuc_status gpu_function_write(const gpuc_host *host, const gpuc_function *function,
                               const gpuc_function *map, gpu_writer *write, void *user);

/* The variant that runs a function over plain views, a transform or a for_each, less its shape. */
gpu_variant gpu_function_variant(const gpuc_function *function);

/* A map's input number `index`, or NULL. */
const gpuc_argument *gpu_function_input(const gpuc_function *function, size_t index);

/* How a kernel spells a type in memory. */
const char *gpu_type_text(gpuc_type type, const char *struct_name);
