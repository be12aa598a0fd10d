/* ---- The search that bounds and histograms share ---- */
#pragma once

#include "tiles.h"

enum { GPUC__SEARCH_BATCH = 256 };

/* For up to GPUC__SEARCH_BATCH elements of the source, how many of the table come before each, in
 * the task's direction; with `upper`, or tie with it. `places` has room for a batch. */
GPUC__SHARED void gpuc__search_table(const gpuc__run *run, uint64_t *places, uint64_t first,
                                     size_t count, bool upper);
