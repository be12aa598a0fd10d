/* ---- Whether a path leads from one node of a flat graph to another ---- */
#pragma once

#include "../../templates/arena.h"
#include "flat.h"

typedef struct gpuc__reachability {
    const gpuc__flat *flat;
    struct gpuc__branch *forests[2];
    uint64_t *seen, searches;
    uint32_t *stack;
} gpuc__reachability;

/* Starts zeroed. Its memory is the arena's. */
GPUC__SHARED gpuc_status gpuc__reachability_start(gpuc__reachability *reach, const gpuc__flat *flat,
                                                  gpuc__arena *arena);
/* In either direction. A node is ordered with itself. */
GPUC__SHARED bool gpuc__ordered(gpuc__reachability *reach, uint32_t a, uint32_t b);
