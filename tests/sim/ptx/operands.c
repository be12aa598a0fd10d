/* Reads the operands of an instruction. */
#include "parser.h"

static operand constant_row(parser *p, uint64_t value, row_kind row)
{
    for (size_t i = 0; i < p->constants.count; i++)
        if (p->constants.items[i].value == value && p->constants.items[i].row.row == row)
            return p->constants.items[i].row;
    operand made = {(uint32_t)p->kernel->constants.count, BANK_CONSTANTS, (uint8_t)row, false};
    PUSH(p->constants, (constant){value, made});
    uint64_t bits = row == ROW_PREDICATE && value ? UINT32_MAX : value;
    unsigned width = row == ROW_WIDE ? 8 : 4;
    for (unsigned byte = 0; byte < LANES * width; byte++)
        PUSH(p->kernel->constants, (uint8_t)(bits >> byte % width * 8));
    return made;
}

static const symbol *take_symbol(parser *p, uint32_t *index)
{
    const token *name = take(p);
    const symbol *found = find_symbol(p, name, index);
    if (!found)
        reject(p, "unknown name '%.*s'", SPELT(name));
    *index = found->numbered ? *index : 0;
    return found;
}

static operand register_row(const symbol *family, uint32_t index)
{
    uint64_t number = family->address + index * (family->type == TYPE_B128 ? 2 : 1);
    return (operand){(uint32_t)number, BANK_REGISTERS, (uint8_t)row_for(family->type), false};
}

static uint64_t take_displacement(parser *p)
{
    return accept(p, "+") || spells(p->next, "-") ? take_number(p, TYPE_U64) : 0;
}

/* Reads one value into `rows`, and returns how many it takes: two for a 128-bit register. */
static unsigned take_value(parser *p, value_type type, operand rows[2])
{
    if (at_number(p)) {
        rows[0] = constant_row(p, take_number(p, type), row_for(type));
    } else if (accept(p, "WARP_SZ")) {
        rows[0] = constant_row(p, LANES, row_for(type));
    } else if (accept(p, "_")) {
        rows[0] = (operand){p->register_count++, BANK_REGISTERS, (uint8_t)row_for(type), false};
    } else {
        bool negated = accept(p, "!");
        uint32_t index;
        const symbol *named = take_symbol(p, &index);
        if (!named->is_register) {
            uint64_t address = address_of(p, named);
            rows[0] = constant_row(p, address + take_displacement(p), row_for(type));
            return 1;
        }
        rows[0] = rows[1] = register_row(named, index);
        rows[0].negated = negated;
        rows[1].at++;
        return named->type == TYPE_B128 ? 2 : 1;
    }
    return 1;
}

operand take_predicate(parser *p)
{
    operand rows[2];
    take_value(p, TYPE_PRED, rows);
    if (rows[0].row != ROW_PREDICATE)
        reject(p, "'%.*s' is not a predicate", SPELT(p->next - 1));
    return rows[0];
}

/* Memory accesses, conversions and packing moves may use registers of another width. */
static bool fits(const instruction *in, operand value, value_type type, bool in_braces)
{
    bool any_width = in_braces || in->opcode == OP_LD || in->opcode == OP_LDU ||
                     in->opcode == OP_ST || in->opcode == OP_CVT;
    if (any_width && type != TYPE_PRED)
        return value.row != ROW_PREDICATE;
    return value.row == row_for(type);
}

/* One value, or several in braces. */
static void take_group(parser *p, const instruction *in, value_type type, operand *list,
                       uint8_t *count, unsigned room)
{
    bool in_braces = accept(p, "{");
    do {
        operand rows[2];
        unsigned taken = take_value(p, type, rows);
        if (*count + taken > room || !fits(in, rows[0], type, in_braces))
            reject(p, "operand '%.*s' does not fit its instruction", SPELT(p->next - 1));
        for (unsigned i = 0; i < taken; i++)
            list[(*count)++] = rows[i];
    } while (in_braces && accept(p, ","));
    if (in_braces)
        expect(p, "}");
}

void take_results(parser *p, instruction *in, char letter)
{
    value_type type = operand_type(letter, in->type, in->second_type);
    take_group(p, in, type, in->results, &in->result_count, MOST_RESULTS);
    if (in->result_count == 1 && accept(p, "|"))
        in->results[in->result_count++] = take_predicate(p);
    for (unsigned i = 0; i < in->result_count; i++)
        if (!is_register(in->results[i]))
            reject(p, "a result must be a register");
}

/* Every address becomes generic here, by way of its space's window. */
static void take_address(parser *p, instruction *in)
{
    expect(p, "[");
    uint32_t index;
    const symbol *named = at_number(p) ? NULL : take_symbol(p, &index);
    operand base;
    if (named && named->is_register) {
        base = register_row(named, index);
        if (in->space == SPACE_PARAMETER && p->return_label != NO_LABEL)
            in->space = SPACE_LOCAL;
    } else {
        base = constant_row(p, 0, ROW_WIDE);
        in->offset = named ? address_of(p, named) : take_number(p, TYPE_U64);
        in->space = named ? (uint8_t)named->space : in->space;
    }
    in->offset += take_displacement(p) + window_of(in->space);
    in->sources[in->source_count++] = base;
    expect(p, "]");
}

static uint32_t take_label(parser *p)
{
    const token *name = take(p);
    for (size_t i = p->labels.count; i--;)
        if (same_word(p->labels.items[i].name, name))
            return p->labels.items[i].number;
    reject(p, "unknown label '%.*s'", SPELT(name));
}

static bool accept_special_register(parser *p, instruction *in)
{
#define SPECIAL_SPELLING(name, spelling) spelling,
    static const char *const spellings[] = {SPECIAL_REGISTERS(SPECIAL_SPELLING)};
    for (uint32_t i = 0; i < COUNT_OF(spellings); i++) {
        if (accept(p, spellings[i])) {
            in->opcode = OP_SPECIAL;
            in->target = i;
            return true;
        }
    }
    return false;
}

void take_source(parser *p, instruction *in, char letter)
{
    value_type type = operand_type(letter, in->type, in->second_type);
    if (letter == 'a')
        take_address(p, in);
    else if (letter == 'l')
        in->target = take_label(p);
    else if (letter != 'r' || !accept_special_register(p, in))
        take_group(p, in, type, in->sources, &in->source_count, MOST_SOURCES);
}
