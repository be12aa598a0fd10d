/* A device that can do next to nothing, for the tests of declining and staging. The plugin `toy`
 * owns its memory and runs dense fills. `toy-extra` extends it, and runs dense fills
 * and plain sequences of u32. Each says in the log what it ran. */
#ifndef TESTS_TOY_H
#define TESTS_TOY_H

#include "../../../gpucore.h"

#include <string.h>

/* The next wait reports a fill with this u64 as a failure. */
#define TOY_POISON UINT64_C(0xdead)

/* The example's memory handle is no address, so a host that takes it for one gets wrong answers. */
typedef struct toy_memory {
    uint8_t *bytes;
} toy_memory;

/* What a stream's and a device's native handles point to. */
#define TOY_NATIVE_STREAM "toy stream"
#define TOY_NATIVE_DEVICE "toy device"

static inline uint8_t *toy_address(gpuc_place place)
{
    return ((toy_memory *)place.memory)->bytes + place.offset;
}

#endif
