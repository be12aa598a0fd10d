/* Memory, lists, random numbers and reports, for every part of the simulator. */
#ifndef SIM_SUPPORT_H
#define SIM_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
/* For a body that is compiled once for each constant that it is called with. */
#define SPECIALISED static inline __attribute__((always_inline))

/* These return zeroed or copied memory, and end the process when there is none. */
__attribute__((returns_nonnull)) void *allocate(size_t bytes);
__attribute__((returns_nonnull)) void *duplicate(const void *source, size_t bytes);
__attribute__((returns_nonnull)) void *enlarge(void *items, size_t *capacity, size_t item_bytes);

/* Zeroed memory whose pages cost nothing until they are written. */
__attribute__((returns_nonnull)) void *sparse_allocate(size_t bytes);
void sparse_free(void *memory, size_t bytes);
/* Zeroes part of a sparse allocation, giving whole pages back. */
void sparse_zero(uint8_t *memory, size_t bytes);

#define LIST(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define PUSH(list, ...)                                                                   \
    do {                                                                                  \
        if ((list).count == (list).capacity)                                              \
            (list).items = enlarge((list).items, &(list).capacity, sizeof *(list).items); \
        (list).items[(list).count] = __VA_ARGS__;                                         \
        (list).count++;                                                                   \
    } while (0)

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* A number below `bound`, from the high half of a linear congruential generator. */
static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

enum { REPORT_BYTES = 2048 };

typedef struct {
    char last[REPORT_BYTES];
    uint64_t count;
    bool quiet;
} report_log;

extern report_log reports;

/* Tells of a fault in the program under test. */
PRINTF_LIKE(1) void report(const char *format, ...);

#endif
