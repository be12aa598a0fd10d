/* Floats of every width, to and from their bits. Rounding is the host's, in the mode that an
 * instruction asks for; a long double holds any float or 64-bit integer exactly. */
#ifndef SIM_FLOATS_H
#define SIM_FLOATS_H

#include "rows.h"

#include <math.h>

enum { CANONICAL_NAN_32 = 0x7FFFFFFF, CANONICAL_NAN_16 = 0x7FFF };

static inline float as_f32(uint64_t bits)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}

static inline double as_f64(uint64_t bits)
{
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

/* A card gives one NaN for every 32-bit result; 64-bit NaNs keep their payloads. */
static inline uint32_t f32_result(float value)
{
    uint32_t bits = (union {
                        float value;
                        uint32_t bits;
                    }){value}
                        .bits;
    return (bits & 0x7FFFFFFF) > 0x7F800000 ? CANONICAL_NAN_32 : bits;
}

static inline uint64_t f64_result(double value)
{
    return (union {
               double value;
               uint64_t bits;
           }){value}
        .bits;
}

static inline bool is_pair(value_type type)
{
    return type == TYPE_F16X2 || type == TYPE_BF16X2;
}

/* The type of each half of a pair. */
static inline value_type element_of(value_type type)
{
    return type == TYPE_F16X2 ? TYPE_F16 : type == TYPE_BF16X2 ? TYPE_BF16 : type;
}

/* `flags` may ask for flushing to zero, and of a result also for clamping. */
double decode_float(uint64_t bits, value_type type, unsigned flags);
uint64_t encode_float(long double value, value_type type, unsigned flags);
bool is_subnormal(double value, value_type type);

void begin_rounding(rounding mode);
void end_rounding(rounding mode);

#endif
