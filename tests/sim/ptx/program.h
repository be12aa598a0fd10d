/* A module of PTX, decoded for the interpreter. Calls are inlined, so a kernel is one flat array of
 * instructions. A register or a constant is a row that holds one value for each lane of a warp. */
#ifndef SIM_PROGRAM_H
#define SIM_PROGRAM_H

#include "../machine/regions.h"
#include "../support.h"
#include "opcodes.h"

enum { LANES = 32, ROW_BYTES = LANES * 4, MOST_RESULTS = 8, MOST_SOURCES = 9 };

/* Untyped bits count as unsigned. */
typedef enum {
    TYPE_NONE,
    TYPE_PRED,
    TYPE_U8,
    TYPE_S8,
    TYPE_U16,
    TYPE_S16,
    TYPE_U32,
    TYPE_S32,
    TYPE_U64,
    TYPE_S64,
    TYPE_B128,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F32,
    TYPE_F64,
    TYPE_F16X2,
    TYPE_BF16X2
} value_type;

static inline unsigned type_bytes(value_type type)
{
    static const uint8_t bytes[] = {0, 0, 1, 1, 2, 2, 4, 4, 8, 8, 16, 2, 2, 4, 8, 4, 4};
    return bytes[type];
}

static inline bool is_signed(value_type type)
{
    return type == TYPE_S8 || type == TYPE_S16 || type == TYPE_S32 || type == TYPE_S64;
}

static inline bool is_float(value_type type)
{
    return type >= TYPE_F16;
}

/* The type that a letter of opcodes.h stands for. */
static inline value_type operand_type(char letter, value_type type, value_type second)
{
    switch (letter) {
    case 's':
        return second;
    case 'w':
        return type < TYPE_U64 ? type + 2 : type;
    case 'u':
        return TYPE_U32;
    case 'p':
        return TYPE_PRED;
    default:
        return type;
    }
}

/* Values of up to 32 bits take a narrow row, and the bits above their type mean nothing. A
 * predicate is one word with a bit for each lane. */
typedef enum { ROW_ABSENT, ROW_PREDICATE, ROW_NARROW, ROW_WIDE } row_kind;
typedef enum { BANK_REGISTERS, BANK_CONSTANTS } bank;

static inline row_kind row_for(value_type type)
{
    return type == TYPE_PRED ? ROW_PREDICATE : type_bytes(type) >= 8 ? ROW_WIDE : ROW_NARROW;
}

typedef struct {
    uint32_t at; /* bytes into the bank; a register's number until registers are assigned */
    uint8_t bank, row;
    bool negated;
} operand;

static inline bool is_register(operand value)
{
    return value.row && value.bank == BANK_REGISTERS;
}

/* A comparison is the set of outcomes for which it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
/* Likewise for testp. */
enum { IS_NORMAL = 1, IS_SUBNORMAL = 2, IS_INFINITE = 4, IS_NAN = 8 };

typedef enum { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP } rounding;

/* How an atomic, a reduction or a comparison combines two values. */
typedef enum {
    COMBINE_NONE,
    COMBINE_ADD,
    COMBINE_MIN,
    COMBINE_MAX,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
    COMBINE_INC,
    COMBINE_DEC,
    COMBINE_EXCHANGE,
    COMBINE_CAS
} combiner;

enum {
    FLAG_FTZ = 1 << 0,
    FLAG_SAT = 1 << 1,
    FLAG_INTEGRAL = 1 << 2, /* round to a whole number */
    FLAG_CARRY_OUT = 1 << 3,
    FLAG_CLAMP = 1 << 4,
    FLAG_KEEP_NAN = 1 << 5,
    FLAG_RELU = 1 << 6,
    FLAG_STRONG = 1 << 7, /* takes part in the memory model: volatile, relaxed or more */
    FLAG_ACQUIRE = 1 << 8,
    FLAG_RELEASE = 1 << 9,
    FLAG_TOTAL_ORDER = 1 << 10,
    FLAG_BLOCK_SCOPE = 1 << 11,
    FLAG_ALIGNED = 1 << 12,
    FLAG_READ_ONLY = 1 << 13 /* through the cache that stores do not update */
};

struct warp;
struct instruction;
/* Runs one instruction for some lanes of a warp. */
typedef void step(struct warp *warp, const struct instruction *in, uint32_t lanes);

typedef struct instruction {
    step *run;
    uint8_t opcode, type, second_type, space, comparison, rounding, combiner, vector;
    uint8_t result_count, source_count;
    uint16_t flags;
    uint32_t target; /* of a branch; or which special register */
    operand guard;
    uint64_t offset; /* added to an address */
    operand results[MOST_RESULTS], sources[MOST_SOURCES];
} instruction;

typedef struct {
    uint32_t file, line;
} source_line;

typedef struct {
    source_line at, inlined_at;
    uint32_t ptx_line;
} provenance;

typedef struct {
    uint32_t offset, bytes;
} parameter;

/* Each shared variable has an address range of its own, so that running off one never lands in the
 * next. The first is the dynamic shared memory. */
enum { SHARED_VARIABLE_SHIFT = 20 };

typedef struct {
    char *name;
    uint32_t bytes;
} shared_variable;

typedef struct {
    char *name;
    const struct program *program;
    LIST(instruction) code;
    LIST(provenance) lines; /* one for each instruction */
    LIST(uint8_t) constants;
    LIST(parameter) parameters;
    LIST(shared_variable) shared;
    uint32_t parameter_bytes, shared_bytes, frame_bytes, register_bytes;
    uint32_t most_threads, required_block[3]; /* 0 where the kernel does not say */
} kernel;

typedef struct {
    uint32_t number;
    char *path;
} source_file;

typedef struct program {
    unsigned version; /* 84 for PTX 8.4 */
    unsigned target;  /* 75 for sm_75 */
    bool target_only; /* sm_90a runs on nothing later */
    LIST(kernel) kernels;
    LIST(region *) variables;
    LIST(source_file) files;
} program;

/* Decodes `text`, and gives its variables memory on a card. NULL, with the reason in `error`, if it
 * is not understood. */
program *program_parse(const char *text, int card, char error[REPORT_BYTES]);
void program_free(program *decoded);

/* The interpreter's function for an instruction, or NULL if it has none for these types. */
step *choose_step(const instruction *in);

#endif
