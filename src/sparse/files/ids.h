/* ---- From an edge list's own ids to vertices ---- */
#pragma once

#include "relay.h"

/* Replaces both ends, which are temporaries of GPUC_U32 or GPUC_I64 from `least` to `most`, with
 * GPUC_U32 that count the distinct ids in ascending order. Returns those ids, as GPUC_I64. The
 * chain is on the CPU device. */
GPUC__SHARED gpuc_view gpuc__number_ids(gpuc__chain *chain, gpuc_view ends[2], int64_t least,
                                        int64_t most);
