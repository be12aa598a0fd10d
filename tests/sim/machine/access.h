/* What plain and strong accesses to memory share. */
#ifndef SIM_ACCESS_H
#define SIM_ACCESS_H

#include "rows.h"
#include "shadow.h"

static inline unsigned access_bytes(const instruction *in)
{
    return type_bytes(in->type) * in->vector;
}

static inline uint8_t *data_at(const region *memory, uint64_t address, unsigned lane)
{
    return memory->data + (address - memory->base) + (size_t)lane * memory->lane_stride;
}

static inline uint64_t load_element(const uint8_t *from, value_type type)
{
    uint64_t value = 0;
    memcpy(&value, from, type_bytes(type));
    return extend(value, type);
}

void find_addresses(const warp *w, const instruction *in, uint64_t addresses[restrict LANES]);
/* The region that a lane's access falls in. It faults unless the access is allowed there. */
region *locate(warp *w, const instruction *in, unsigned lane, uint64_t address);
void mark_undefined_elements(warp *w, const instruction *in, unsigned lane, const page *shadow,
                             uint64_t address);

/* strong.c */
step step_strong, step_sleep;

#endif
