/* What the parts of the PTX reader share. An error leaves by longjmp, so everything that they
 * allocate hangs from the parser or the program. */
#ifndef SIM_PARSER_H
#define SIM_PARSER_H

#include "program.h"

#include <setjmp.h>

typedef struct {
    const char *text;
    uint32_t length, line;
} token;

/* For printf's "%.*s". */
#define SPELT(token) (int)(token)->length, (token)->text

typedef struct {
    const token *name;
    address_space space;
    value_type type;
    bool is_register;
    uint32_t numbered; /* `%r<8>` declares 8 registers */
    uint64_t bytes, alignment;
    uint64_t address; /* in its space, or the first register's number */
} symbol;

typedef struct {
    const token *name;
    uint32_t number;
} label;

typedef struct {
    const token *name, *results, *parameters, *body;
    bool is_entry, is_being_inlined;
} function;

typedef struct {
    uint64_t value;
    operand row;
} constant;

typedef struct {
    jmp_buf failed;
    char *error;
    int card;
    program *program;
    LIST(token) tokens;
    const token *next;
    LIST(function) functions;
    LIST(symbol) symbols; /* the innermost scope's last */

    /* Of the kernel being decoded. */
    kernel *kernel;
    LIST(label) labels;
    LIST(uint32_t) label_targets;
    LIST(constant) constants;
    LIST(const token *) shared_names; /* in the order of the kernel's shared variables */
    uint32_t register_count, frame_top;
    uint32_t return_label; /* NO_LABEL outside a call */
    provenance position;
} parser;

#define NO_LABEL UINT32_MAX

/* tokens.c */
void tokenize(parser *p, const char *text);
__attribute__((noreturn)) PRINTF_LIKE(2) void reject(parser *p, const char *format, ...);
const token *take(parser *p);
bool accept(parser *p, const char *text);
void expect(parser *p, const char *text);
void skip_line(parser *p);
void skip_past(parser *p, const char *text);
void skip_group(parser *p, const char *open, const char *close);
bool at_number(const parser *p);
uint64_t take_number(parser *p, value_type type);
uint32_t take_count(parser *p);

static inline bool spells(const token *word, const char *text)
{
    return word->text[0] == text[0] && !strncmp(word->text, text, word->length) &&
           !text[word->length];
}

static inline bool same_word(const token *a, const token *b)
{
    return a->length == b->length && !memcmp(a->text, b->text, a->length);
}

/* symbols.c */
bool at_declaration(const parser *p);
symbol take_declaration(parser *p);
void take_declarator(parser *p, symbol *declared);
void declare_in_body(parser *p);
void declare_in_module(parser *p);
const symbol *find_symbol(const parser *p, const token *name, uint32_t *index);
uint64_t address_of(parser *p, const symbol *variable);

/* modifiers.c */
value_type type_named(const token *word);
address_space space_named(const token *word);
bool apply_modifier(instruction *in, const token *word);

/* operands.c */
operand take_predicate(parser *p);
void take_results(parser *p, instruction *in, char letter);
void take_source(parser *p, instruction *in, char letter);

/* body.c */
void decode_kernel(parser *p, const function *entry, kernel *decoded);

/* registers.c */
void assign_registers(kernel *decoded, uint32_t register_count);

#endif
