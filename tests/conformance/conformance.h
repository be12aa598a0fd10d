/* The conformance suite: one set of cases for every device, on the public API alone.
 *
 * Each buffer that a case makes has a mirror on the host, full of random bytes. `check` uploads the
 * mirrors, runs a command on the device and its scalar reference on the mirrors, and compares every
 * byte of every buffer. So sources, and all that lies round and between a view's elements, must
 * stay as they were.
 *
 * A family is one file in families/, with a reference, its cases and a FAMILY line. */
#ifndef TESTS_CONFORMANCE_H
#define TESTS_CONFORMANCE_H

#include "../../gpucore.h"
#include "number.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* ---- Families ---- */

typedef struct family {
    const char *name;
    gpuc_kind kind;                                 /* 0 for a family that is no command */
    void (*reference)(const gpuc_command *command); /* does to the mirrors what a device must do */
    void (*cases)(void);
    struct family *next;
} family;

void family_register(family *entry);

#define FAMILY(name, kind, reference, cases)                       \
    static family family_##name;                                   \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        family_register(&family_##name);                           \
    }                                                              \
    static family family_##name = {#name, kind, reference, cases, NULL}

/* ---- Running the suite ---- */

/* The boundaries are each power of two and its two neighbours. */
typedef struct budget {
    const char *name;
    uint64_t all_boundaries;  /* every sweep takes all the boundaries up to this one */
    uint64_t deep_boundaries; /* and a deep one, up to this one */
    uint64_t samples;         /* how many more counts every sweep draws */
    uint64_t sampled;         /* the highest of those */
    uint64_t many_tiles;      /* the last count of a deep sweep */
    bool exhaustive;          /* cases that take gigabytes, and every pairing of options */
} budget;

typedef struct settings {
    gpuc_device *device;
    const budget *budget;
    uint64_t seed;
    const char *only;      /* the text that a sweep's name must contain, or NULL */
    char *const *families; /* with none, all */
    size_t family_count;
} settings;

extern settings suite;

const budget *budget_named(const char *name);
/* Prints TAP, and returns the exit status. */
int conform(settings chosen);

/* ---- Sweeps ---- */

typedef enum depth { ONCE, SAMPLED, DEEP } depth;

/* One line of TAP: runs the block once a trial, until a trial fails. Trials are seeded by the
 * sweep's name, so a sweep gives the same data when it runs alone. */
#define SWEEP(depth, ...) for (sweep_begin(depth, __VA_ARGS__); sweep_next();)
__attribute__((format(printf, 2, 3))) void sweep_begin(depth how, const char *format, ...);
bool sweep_next(void);

/* EXACT has no guard bytes, so that a memory checker sees a read past either end. */
typedef enum placement { ALIGNED, SHIFTED, EXACT } placement;
/* What the count that is held on the device says, if there is one. */
typedef enum holding { NOT_HELD, HELD_INSIDE, HELD_ZERO, HELD_PAST_END } holding;
/* EXEC_SET puts the command over that of an earlier trial, whatever its kind and count. */
typedef enum route { STREAM, NEW_GRAPH, EXEC_SET } route;

/* What the functions below make of this trial. A case may change it before it calls them. */
typedef struct conditions {
    uint64_t count;
    placement placement;
    holding holding;
    route route;
    gpuc_memory memory;
    bool strided;
    bool in_place;
} conditions;

extern conditions trial;

/* Fails the sweep unless the condition holds, or the call succeeds. Both return whether it did. */
__attribute__((format(printf, 2, 3))) bool require(bool condition, const char *format, ...);
#define MUST(call) succeeded(call, #call)
bool succeeded(gpuc_status status, const char *call);
/* The same for a call without which the suite cannot go on. */
#define NEED(call) needed(call, #call)
void needed(gpuc_status status, const char *call);
void *need_memory(size_t bytes);

/* ---- Views, which last until the end of the trial ---- */

gpuc_view operand(gpuc_type type, uint64_t count);
gpuc_view dense_operand(gpuc_type type, uint64_t count);
gpuc_view pitched_operand(gpuc_type type, uint64_t width, uint64_t rows);
/* An operand of the trial's count, which may take its count from the device. */
gpuc_view walked(gpuc_type type);
/* The same, or `source` when the trial is in place and the types agree. */
gpuc_view walked_or(gpuc_view source, gpuc_type type);
/* Gives a buffer a mirror, and takes over the reference to it. */
gpuc_view adopt(gpuc_buffer *buffer);
void release_operands(void);

/* A view's elements in its mirror. */
typedef struct elements {
    uint8_t *first;
    uint64_t count; /* the view's own, whatever the device holds */
    size_t size, step;
    gpuc_type type;
} elements;

elements mirror(gpuc_view view);
/* How many elements of `view` the command walks, given the counts that are held on the device. */
uint64_t walk_count(const gpuc_command *command, gpuc_view view);

static inline uint8_t *at(elements list, uint64_t index)
{
    return list.first + index * list.step;
}

static inline number get(elements list, uint64_t index)
{
    return number_load(list.type, at(list, index));
}

static inline void put(elements list, uint64_t index, number value)
{
    number_store(list.type, at(list, index), value);
}

/* Uploads, runs the command by the trial's route, expects it, and compares. */
void check(gpuc_command command);

/* The steps of `check`, for a case that runs commands itself. It must wait for any stream but the
 * default one before it compares. */
void upload(void);
void expect(gpuc_command command);
void compare(void);

/* ---- Seeded data ---- */

void random_seed(uint64_t seed);
uint64_t random_bits(void);
void random_bytes(void *memory, size_t bytes);
/* From 0 to `limit` - 1. */
uint64_t pick(uint64_t limit);
bool one_in(uint64_t chances);
#define PICK_FROM(array) (array)[pick(LENGTH(array))]

/* Any integer; a float of moderate size and full precision, so that sums round. */
number ordinary_number(gpuc_type type);
/* A limit of the type, a zero, a denormal, an infinity or a NaN. */
number special_number(gpuc_type type);
/* Mostly ordinary, sometimes special, and never a NaN. */
gpuc_scalar random_scalar(gpuc_type type);
/* Any bits at all. */
gpuc_scalar random_element(gpuc_type type);

/* Each fills a view's mirror in one of several patterns, which it draws. */
void generate_terms(gpuc_view view); /* for arithmetic, min and max */
void generate_flags(gpuc_view view); /* from none set to all set, by any of their bits */
void generate_runs(gpuc_view view);  /* of equal numbers, from single ones to the whole view */

#endif
