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
    uint64_t commands, staged; /* that were expected, with `report_staging` */
    char reason[256];          /* for the first that was staged */
} family;

void family_register(family *entry);

#define FAMILY(id, its_kind, its_reference, its_cases)           \
    static family family_##id;                                   \
    __attribute__((constructor)) static void register_##id(void) \
    {                                                            \
        family_register(&family_##id);                           \
    }                                                            \
    static family family_##id = {#id, its_kind, its_reference, its_cases, .next = NULL}

/* ---- Running the suite ---- */

/* The boundaries are each power of two and its two neighbours. */
typedef struct budget {
    const char *name;
    uint64_t all_boundaries;  /* every sweep takes all the boundaries up to this one */
    uint64_t deep_boundaries; /* and a deep one, up to this one */
    uint64_t samples;         /* how many more counts every sweep draws */
    uint64_t sampled;         /* the highest of those */
    uint64_t many_tiles;      /* the last count of a deep sweep */
    uint64_t rare;            /* the default of the setting */
    bool exhaustive;          /* cases that take gigabytes */
} budget;

#define DEFAULT_RARE UINT64_MAX /* all with `only`, and otherwise the budget's */

typedef struct settings {
    gpuc_device *device;
    const budget *budget;
    uint64_t seed;
    uint64_t rare;         /* one in this many rare sweeps runs, chosen by the seed; 0 for none */
    const char *only;      /* the text that a sweep's name must contain, or NULL */
    const char *except;    /* a family that "all" leaves out, or NULL */
    char *const *families; /* with none, all */
    size_t family_count;
    bool report_staging; /* ends with a comment for each kind of command that was staged */
} settings;

extern settings suite;

const budget *budget_named(const char *name);
/* Prints TAP, and returns the exit status. */
int conform(settings chosen);

/* ---- Sweeps ---- */

/* A GPU compiles a kernel for each type, operator and function, so only a representative few are
 * ONCE, SAMPLED or DEEP, and always run. The rest are rare, with fewer and shorter trials. */
typedef enum depth { ONCE, SAMPLED, DEEP, RARE, RARE_ONCE } depth;

/* One line of TAP: runs the block once a trial, until a trial fails. Trials are seeded by the
 * sweep's name, so a sweep gives the same data when it runs alone. */
#define SWEEP(depth, ...) for (sweep_begin(depth, __VA_ARGS__); sweep_next();)
__attribute__((format(printf, 2, 3))) void sweep_begin(depth how, const char *format, ...);
bool sweep_next(void);
/* "i32", or "12-byte structs". The latest few results stay valid. */
const char *name_of(gpuc_type type);

/* EXACT has no guard bytes, so that a memory checker sees a read past either end. */
typedef enum placement { ALIGNED, SHIFTED, EXACT } placement;
/* What the count that is held on the device says, if there is one. */
typedef enum holding { NOT_HELD, HELD_INSIDE, HELD_ZERO, HELD_PAST_END } holding;
/* EXEC_SET puts the command over that of an earlier trial, whatever its kind and count.
 * GIVEN_SCRATCH gives the stream a byte too little, and then just enough, dirty and guarded. */
typedef enum route { STREAM, NEW_GRAPH, EXEC_SET, GIVEN_SCRATCH } route;

/* What the functions below make of this trial. A case may change it before it calls them. */
typedef struct conditions {
    uint64_t count;
    placement placement;
    holding holding, table_holding;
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
/* The same, or the memory of `source` when the trial is in place and the sizes agree. */
gpuc_view walked_or(gpuc_view source, gpuc_type type);
/* The same for what a command packs its results into, which may be longer than `source`. */
gpuc_view packed_or(gpuc_view source, gpuc_type type);
/* How many elements of the trial's walked views count. */
uint64_t walked_count(void);
/* An operand that may take its count from an element of its own. */
gpuc_view table_operand(gpuc_type type, uint64_t count);
/* Gives a view a count of its own on the device. */
gpuc_view holding_count(gpuc_view view, uint64_t count);
/* Shortens the trial for long elements. */
void fit_trial_to(gpuc_type type);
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
/* The elements that a view has by its own count on the device, if it has one. */
elements counted_mirror(gpuc_view view);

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

static inline void move(elements to, uint64_t to_index, elements from, uint64_t from_index)
{
    move_bytes(at(to, to_index), at(from, from_index), to.size);
}

/* A dense copy, for a reference that may overwrite the original. The caller frees `first`. */
elements copy_of(elements list);
/* As compaction compares: numbers by ==, and structs by their bytes. */
bool equal_at(elements list, uint64_t one, uint64_t other);
/* The indices of a stable sort of `count` keys from `first`. The caller frees them. */
uint64_t *sorted_order(elements keys, uint64_t first, uint64_t count, bool descending);
void sort_elements(elements keys, bool descending);
/* Whether they never fall, and stay within `count`. */
bool offsets_are_valid(elements offsets, uint64_t count);

/* For references: the next wait must report a fault, once; a view's elements may hold anything. */
void expect_fault(void);
void expect_anything_in(gpuc_view view);

/* Uploads, runs the command by the trial's route, expects it, and compares. */
void check(gpuc_command command);

/* The steps of `check`, for a case that runs commands itself. It must wait for any stream but the
 * default one before it compares. */
void upload(void);
void expect(gpuc_command command);
void compare(void);
/* Requires of the default stream the fault that was expected, if one was. */
void collect_fault(void);

/* A graph in which each command follows the one before, and an exec of one. `nodes` may be NULL. */
gpuc_graph *chain_of(const gpuc_command *commands, size_t count, gpuc_node *nodes);
gpuc_exec *exec_of(const gpuc_command *commands, size_t count, gpuc_node *nodes);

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
void generate_runs(gpuc_view view);  /* of equal elements, from single ones to the whole view */
/* Integers in runs that end at multiples of 1024 or beside them, where a GPU's tiles do. */
void generate_bordering_runs(gpuc_view view);
/* Terms that leave a long fold by the operator something to show. */
void generate_terms_for(gpuc_view view, gpuc_operator op);

typedef enum key_pattern {
    UNIFORM, /* any bits: both signs, and NaNs of every kind */
    SKEWED,  /* most bits are clear */
    SORTED,
    REVERSED,
    FEW_VALUED, /* limits, zeros and NaNs among them */
    NARROW,     /* a few adjacent bits differ */
    NEARLY_SORTED,
    ORDINARY, /* with both zeros, infinities and NaNs here and there */
    KEY_PATTERNS
} key_pattern;

const char *key_pattern_name(key_pattern pattern);
void generate_keys(gpuc_view view, key_pattern pattern);

/* A table that cuts the trial's walked views into segments, from empty to very long. If the device
 * holds a lower count for it, what follows that would be a fault. */
gpuc_view offsets_operand(gpuc_type type);
/* The same with a fault. The trial must walk something. */
gpuc_view faulty_offsets(gpuc_type type);
/* An index of the type that is not below `count`, and might seem to be if it were cut short. */
number index_outside(gpuc_type type, uint64_t count);

#endif
