/* Reading and writing the rows of a warp. The loops run over all 32 lanes, whatever is active, so
 * that the compiler turns each into a few vector instructions. */
#ifndef SIM_ROWS_H
#define SIM_ROWS_H

#include "machine.h"

static const uint32_t lane_bit[LANES] = {
    1u << 0,  1u << 1,  1u << 2,  1u << 3,  1u << 4,  1u << 5,  1u << 6,  1u << 7,
    1u << 8,  1u << 9,  1u << 10, 1u << 11, 1u << 12, 1u << 13, 1u << 14, 1u << 15,
    1u << 16, 1u << 17, 1u << 18, 1u << 19, 1u << 20, 1u << 21, 1u << 22, 1u << 23,
    1u << 24, 1u << 25, 1u << 26, 1u << 27, 1u << 28, 1u << 29, 1u << 30, 1u << 31};

static inline void *row_of(const warp *w, operand value)
{
    return w->banks[value.bank] + value.at;
}

static inline uint32_t read_predicate(const warp *w, operand value)
{
    return *(const uint32_t *)row_of(w, value) ^ -(uint32_t)value.negated;
}

static inline void write_predicate(warp *w, operand result, uint32_t lanes, uint32_t truth)
{
    uint32_t *word = row_of(w, result);
    *word = (*word & ~lanes) | (truth & lanes);
}

/* Keeps a type's bits, and fills the rest with its sign or with zeros. */
SPECIALISED uint64_t extend(uint64_t value, value_type type)
{
    switch (type) {
    case TYPE_U8:
        return (uint8_t)value;
    case TYPE_S8:
        return (uint64_t)(int8_t)value;
    case TYPE_S16:
        return (uint64_t)(int16_t)value;
    case TYPE_S32:
        return (uint64_t)(int32_t)value;
    default:
        return type_bytes(type) == 2   ? (uint16_t)value
               : type_bytes(type) == 4 ? (uint32_t)value
                                       : value;
    }
}

/* One lane of a row that is as wide as `type` asks. */
SPECIALISED uint64_t typed_lane(const void *row, value_type type, unsigned lane)
{
    if (row_for(type) == ROW_WIDE)
        return ((const uint64_t *)row)[lane];
    return extend(((const uint32_t *)row)[lane], type);
}

static inline uint64_t read_lane(const warp *w, operand value, unsigned lane)
{
    return typed_lane(row_of(w, value), value.row == ROW_WIDE ? TYPE_U64 : TYPE_U32, lane);
}

static inline void write_lane(warp *w, operand result, unsigned lane, uint64_t value)
{
    if (result.row == ROW_WIDE)
        ((uint64_t *)row_of(w, result))[lane] = value;
    else
        ((uint32_t *)row_of(w, result))[lane] = (uint32_t)value;
}

SPECIALISED void write_narrow(warp *w, operand result, uint32_t lanes, const uint32_t values[LANES])
{
    uint32_t *row = row_of(w, result);
    if (lanes == ALL_LANES)
        EACH_LANE(lane)
            row[lane] = values[lane];
    else
        EACH_LANE(lane)
            row[lane] ^= (row[lane] ^ values[lane]) & -(uint32_t)((lanes & lane_bit[lane]) != 0);
}

SPECIALISED void write_wide(warp *w, operand result, uint32_t lanes, const uint64_t values[LANES])
{
    uint64_t *row = row_of(w, result);
    if (lanes == ALL_LANES)
        EACH_LANE(lane)
            row[lane] = values[lane];
    else
        EACH_LANE(lane)
            row[lane] ^= (row[lane] ^ values[lane]) & -(uint64_t)((lanes & lane_bit[lane]) != 0);
}

/* These two take rows of either width. */
static inline void read_lanes(const warp *w, operand value, uint64_t values[restrict LANES])
{
    const void *row = row_of(w, value);
    if (value.row == ROW_WIDE)
        EACH_LANE(lane)
            values[lane] = typed_lane(row, TYPE_U64, lane);
    else
        EACH_LANE(lane)
            values[lane] = typed_lane(row, TYPE_U32, lane);
}

static inline void write_lanes(warp *w, operand result, uint32_t lanes,
                               const uint64_t values[restrict LANES])
{
    if (result.row == ROW_WIDE) {
        write_wide(w, result, lanes, values);
        return;
    }
    uint32_t narrow[LANES];
    EACH_LANE(lane)
        narrow[lane] = (uint32_t)values[lane];
    write_narrow(w, result, lanes, narrow);
}

static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (1ull << count) - 1;
}

#endif
