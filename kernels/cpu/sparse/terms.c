#include "terms.h"

#include "../lanewise.h"
#include "../vector/common.h"

/* In entries. The loads from x leave the processor no room to see the other streams coming. */
enum { GPUC__TERMS_AHEAD = 768 };

GPUC__FOLDED void gpuc__prefetch_terms(const void *place, size_t size)
{
    __builtin_prefetch(gpuc__bytes_on((const char *)place, GPUC__TERMS_AHEAD * size));
}

/* Two 32-bit indices in one load, which leaves room for more cache misses in flight. */
GPUC__TINY uint64_t gpuc__index_pair(const void *indices)
{
    uint64_t pair;
    memcpy(&pair, indices, sizeof pair);
    __asm__("" : "+r"(pair)); /* or else gcc loads each half */
    return pair;
}

/* A row whose length differs from the last one's costs a mispredicted branch. Rows count as even
 * while one in GPUC__EVEN_RUN does so, plus GPUC__FREE_CHANGES. */
enum { GPUC__EVEN_RUN = 16, GPUC__FREE_CHANGES = 3 };

#define GPUC__REAL float
#define GPUC__T(name) gpuc__##name##_f32
#include "term_loops.h"

#define GPUC__REAL double
#define GPUC__T(name) gpuc__##name##_f64
#include "term_loops.h" // NOLINT(readability-duplicate-include)

GPUC__SHARED gpuc__term_loops gpuc__term_loops_for(gpuc_type type)
{
    const gpuc__term_loops narrow = {gpuc__gather_terms_f32, gpuc__sum_even_rows_f32};
    const gpuc__term_loops wide = {gpuc__gather_terms_f64, gpuc__sum_even_rows_f64};
    return type == GPUC_F32 ? narrow : wide;
}
