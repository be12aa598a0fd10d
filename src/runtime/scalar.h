/* ---- Types and scalars ---- */
#pragma once

#include "../base/error.h"
#include "../base/number.h"

/* A type's name for a message, with the size of a struct. */
typedef struct gpuc__type_label {
    char text[40];
} gpuc__type_label;

GPUC__SHARED gpuc__type_label gpuc__label(gpuc_type type);

/* Refuses what an initialiser such as `.step = 0.5` makes, which would else pass for unset. */
GPUC__SHARED gpuc_status gpuc__check_tagged(const gpuc_scalar *scalar, const char *name);

/* Writes the scalar as one element of `type`. A refusal starts with `name`. */
GPUC__SHARED gpuc_status gpuc__scalar_as(const gpuc_scalar *scalar, const char *name,
                                         gpuc_type type, void *element);
