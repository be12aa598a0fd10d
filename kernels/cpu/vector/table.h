/* ---- Every loop, for the width whose operations have just been defined ---- */
#ifdef GPUC__V

#include "combine.h"
#include "compact.h"
#include "generate.h"

GPUC__DEFINE_SWEEPS(add32, GPUC__ADD, 4)
GPUC__DEFINE_SWEEPS(add64, GPUC__ADD, 8)
GPUC__DEFINE_SWEEPS(add_float32, GPUC__ADD_FLOAT, 4)
GPUC__DEFINE_SWEEPS(add_float64, GPUC__ADD_FLOAT, 8)
GPUC__DEFINE_SWEEPS(least32, GPUC__LEAST, 4)
GPUC__DEFINE_SWEEPS(least64, GPUC__LEAST, 8)
GPUC__DEFINE_SWEEPS(least_float32, GPUC__LEAST_FLOAT, 4)
GPUC__DEFINE_SWEEPS(least_float64, GPUC__LEAST_FLOAT, 8)

static const gpuc__loops GPUC__V(loops) = {
    .vector_bytes = GPUC__VECTOR_BYTES,
    .stream = GPUC__V(stream),
    .repeat = GPUC__V(repeat),
    .ramp = GPUC__V(ramp),
    .widen = GPUC__V(widen),
    .sweeps = {{GPUC__SWEEPS(add32), GPUC__SWEEPS(add64)},
               {GPUC__SWEEPS(add_float32), GPUC__SWEEPS(add_float64)},
               {GPUC__SWEEPS(least32), GPUC__SWEEPS(least64)},
               {GPUC__SWEEPS(least_float32), GPUC__SWEEPS(least_float64)}},
    .sum_bytes = GPUC__V(sum_bytes),
    .differ = GPUC__V(differ),
    .keep = GPUC__V(keep)};

#undef GPUC__V
#undef GPUC__TARGET
#undef GPUC__VECTOR_BYTES

#endif
