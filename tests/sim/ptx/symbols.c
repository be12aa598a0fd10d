/* Declarations of registers and variables, and where each one lives. */
#include "parser.h"

#include <ctype.h>

enum { MOST_REGISTERS = 1 << 22, MOST_FRAME_BYTES = 512 << 10 };

bool at_declaration(const parser *p)
{
    return spells(p->next, ".reg") || space_named(p->next) != SPACE_GENERIC;
}

/* A name and its dimensions. An array of unstated length has 0 bytes. */
void take_declarator(parser *p, symbol *declared)
{
    declared->name = take(p);
    declared->bytes = type_bytes(declared->type);
    declared->numbered = 0;
    if (accept(p, "<")) {
        declared->numbered = take_count(p);
        expect(p, ">");
    }
    while (accept(p, "[")) {
        declared->bytes *= at_number(p) ? take_count(p) : 0;
        if (declared->bytes > UINT32_MAX)
            reject(p, "'%.*s' is too large", SPELT(declared->name));
        expect(p, "]");
    }
}

symbol take_declaration(parser *p)
{
    symbol declared = {.is_register = spells(p->next, ".reg")};
    declared.space = space_named(take(p));
    /* What follows `.ptr` describes the memory pointed at, not the parameter. */
    for (bool pointee = false; p->next->text[0] == '.';) {
        const token *word = take(p);
        if (spells(word, ".align")) {
            uint32_t alignment = take_count(p);
            declared.alignment = pointee ? declared.alignment : alignment;
        } else if (spells(word, ".ptr")) {
            pointee = true;
        } else if (type_named(word)) {
            declared.type = type_named(word);
        } else if (!pointee) {
            reject(p, "unknown attribute '%.*s'", SPELT(word));
        }
    }
    if (!declared.type)
        reject(p, "a declaration has no type");
    declared.alignment = larger(declared.alignment, larger(1, type_bytes(declared.type)));
    take_declarator(p, &declared);
    return declared;
}

/* A 128-bit register is two 64-bit ones. */
static void place_registers(parser *p, symbol *declared)
{
    declared->address = p->register_count;
    uint64_t count = larger(declared->numbered, 1) * (declared->type == TYPE_B128 ? 2 : 1);
    if (p->register_count + count > MOST_REGISTERS)
        reject(p, "too many registers");
    p->register_count += (uint32_t)count;
}

/* The arguments of calls live in the thread's frame, beside its local variables. */
static void place_in_frame(parser *p, symbol *declared)
{
    declared->space = SPACE_LOCAL;
    declared->address = round_up(p->frame_top, declared->alignment);
    if (declared->address + declared->bytes > MOST_FRAME_BYTES)
        reject(p, "a thread has at most %d bytes of local memory", MOST_FRAME_BYTES);
    p->frame_top = (uint32_t)(declared->address + declared->bytes);
    p->kernel->frame_bytes = (uint32_t)larger(p->kernel->frame_bytes, p->frame_top);
}

void declare_in_body(parser *p)
{
    symbol declared = take_declaration(p);
    for (;;) {
        if (declared.is_register)
            place_registers(p, &declared);
        else if (declared.space == SPACE_LOCAL || declared.space == SPACE_PARAMETER)
            place_in_frame(p, &declared);
        else if (declared.space != SPACE_SHARED)
            reject(p, "'%.*s' must be declared outside functions", SPELT(declared.name));
        PUSH(p->symbols, declared);
        if (!accept(p, ","))
            break;
        take_declarator(p, &declared);
    }
    expect(p, ";");
}

/* A number, `name`, `generic(name)+8`, or one byte of an address as in `0xFF00(name)`. */
static uint64_t take_initial_value(parser *p, value_type type)
{
    uint64_t mask = 0;
    if (at_number(p)) {
        mask = take_number(p, type);
        if (!mask || !accept(p, "("))
            return mask;
    }
    bool generic = accept(p, "generic") && accept(p, "(");
    const token *name = take(p);
    const symbol *variable = find_symbol(p, name, NULL);
    if (!variable || variable->space == SPACE_SHARED)
        reject(p, "cannot take the address of '%.*s'", SPELT(name));
    if (generic)
        expect(p, ")");
    uint64_t address = variable->address + (accept(p, "+") ? take_number(p, TYPE_U64) : 0);
    if (!mask)
        return address;
    expect(p, ")");
    return (address & mask) >> __builtin_ctzll(mask);
}

static void take_initialiser(parser *p, const symbol *declared, uint8_t *data)
{
    size_t bytes = smaller(type_bytes(declared->type), 8), filled = 0;
    while (!spells(p->next, ";")) {
        if (accept(p, "{") || accept(p, "}") || accept(p, ","))
            continue;
        uint64_t value = take_initial_value(p, declared->type);
        if (filled + bytes > declared->bytes)
            reject(p, "too many values for '%.*s'", SPELT(declared->name));
        memcpy(data + filled, &value, bytes);
        filled += bytes;
    }
}

void declare_in_module(parser *p)
{
    symbol declared = take_declaration(p);
    bool has_memory = declared.space == SPACE_GLOBAL || declared.space == SPACE_CONSTANT;
    if (has_memory ? !declared.bytes : declared.space != SPACE_SHARED)
        reject(p, "'%.*s' cannot be declared here", SPELT(declared.name));
    region *memory = NULL;
    if (has_memory) {
        memory = region_create_variable(declared.bytes, p->card);
        memory->name = duplicate(declared.name->text, declared.name->length);
        memory->read_only = declared.space == SPACE_CONSTANT;
        PUSH(p->program->variables, memory);
        declared.address = memory->base;
    }
    PUSH(p->symbols, declared);
    if (memory && accept(p, "="))
        take_initialiser(p, &declared, memory->data);
    expect(p, ";");
}

static bool is_numbered_from(const symbol *family, const token *name, uint32_t *index)
{
    uint32_t stem = family->name->length;
    if (name->length <= stem || !isdigit((unsigned char)name->text[stem]) ||
        memcmp(name->text, family->name->text, stem) != 0)
        return false;
    char *end;
    unsigned long number = strtoul(name->text + stem, &end, 10);
    *index = (uint32_t)number;
    return end == name->text + name->length && number < family->numbered;
}

/* `index` tells which of a numbered family of registers was named. Without it, none is found. */
const symbol *find_symbol(const parser *p, const token *name, uint32_t *index)
{
    for (size_t i = p->symbols.count; i--;) {
        const symbol *each = &p->symbols.items[i];
        if (each->numbered ? index && is_numbered_from(each, name, index)
                           : same_word(each->name, name))
            return each;
    }
    return NULL;
}

/* A kernel pays only for the shared variables that it names. */
static size_t shared_slot(parser *p, const symbol *variable)
{
    if (!variable->bytes)
        return 0;
    for (size_t i = 0; i < p->shared_names.count; i++)
        if (p->shared_names.items[i] == variable->name)
            return i + 1;
    kernel *owner = p->kernel;
    uint64_t total = round_up(owner->shared_bytes, variable->alignment) + variable->bytes;
    if (total > 48 << 10)
        reject(p, "%s has more than 48 KiB of static shared memory", owner->name);
    owner->shared_bytes = (uint32_t)total;
    char *name = duplicate(variable->name->text, variable->name->length);
    PUSH(owner->shared, (shared_variable){name, (uint32_t)variable->bytes});
    PUSH(p->shared_names, variable->name);
    return p->shared_names.count;
}

uint64_t address_of(parser *p, const symbol *variable)
{
    if (variable->space == SPACE_SHARED)
        return (shared_slot(p, variable) + 1) << SHARED_VARIABLE_SHIFT;
    return variable->address;
}
