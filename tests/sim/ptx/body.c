/* Decodes a kernel's statements. A call decodes the callee again in its place, which leaves the
 * interpreter no call stack to keep and lets lanes meet again by their program counters alone. */
#include "parser.h"

enum { MOST_ARGUMENTS = 64, MOST_PARAMETER_BYTES = 32764, MOST_INSTRUCTIONS = 1 << 22 };

typedef struct {
    const char *spelling, *result, *sources;
    uint32_t length;
} form;

#define OPCODE_FORM(name, spelling, result, sources) \
    {spelling, result, sources, sizeof spelling - 1},
static const form forms[] = {OPCODES(OPCODE_FORM)};

static void decode_scope(parser *p);

static void emit(parser *p, instruction in)
{
    if (p->kernel->code.count == MOST_INSTRUCTIONS)
        reject(p, "%s is too long", p->kernel->name);
    p->position.ptx_line = p->next[-1].line;
    PUSH(p->kernel->code, in);
    PUSH(p->kernel->lines, p->position);
}

static uint32_t new_label(parser *p)
{
    PUSH(p->label_targets, 0);
    return (uint32_t)p->label_targets.count - 1;
}

static void place_label(parser *p, uint32_t number)
{
    p->label_targets.items[number] = (uint32_t)p->kernel->code.count;
}

static const form *find_form(const token *word)
{
    const form *best = NULL;
    for (const form *each = forms; each < forms + OPCODE_COUNT; each++) {
        if (each->spelling[0] != word->text[0] || each->length > word->length ||
            memcmp(each->spelling, word->text, each->length) != 0)
            continue;
        bool whole = each->length == word->length || word->text[each->length] == '.';
        if (whole && (!best || each->length > best->length))
            best = each;
    }
    return best;
}

static const form *take_opcode(parser *p, instruction *in)
{
    const token *word = take(p);
    const form *found = find_form(word);
    if (!found)
        reject(p, "unknown instruction '%.*s'", SPELT(word));
    in->opcode = (uint8_t)(found - forms);
    for (uint32_t at = found->length; at < word->length;) {
        token modifier = {word->text + at, 1, word->line};
        while (at + modifier.length < word->length && modifier.text[modifier.length] != '.')
            modifier.length++;
        if (!apply_modifier(in, &modifier))
            reject(p, "unknown modifier '%.*s' in '%.*s'", SPELT(&modifier), SPELT(word));
        at += modifier.length;
    }
    return found;
}

static void take_operands(parser *p, instruction *in, const form *shape)
{
    bool needs_comma = *shape->result;
    if (needs_comma)
        take_results(p, in, *shape->result);
    for (const char *letter = shape->sources; *letter; letter++) {
        if (*letter == '?' && spells(p->next, ";"))
            break;
        if (*letter == '?')
            continue;
        if (needs_comma)
            expect(p, ",");
        take_source(p, in, *letter);
        needs_comma = true;
    }
    expect(p, ";");
}

/* Leaves one opcode for each meaning, and spells out what PTX leaves implied. */
static void normalise(const parser *p, instruction *in)
{
    switch (in->opcode) {
    case OP_RET:
        in->opcode = p->return_label == NO_LABEL ? OP_EXIT : OP_BRA;
        in->target = p->return_label;
        break;
    case OP_MAD:
        in->opcode = OP_FMA;
        break;
    case OP_BALLOT_SYNC:
        in->opcode = OP_VOTE_BALLOT;
        break;
    case OP_LDU:
        in->opcode = OP_LD;
        break;
    case OP_ATOM:
    case OP_RED:
        in->flags |= FLAG_STRONG;
        break;
    case OP_MEMBAR:
    case OP_FENCE:
        in->flags |= in->opcode == OP_MEMBAR ? FLAG_TOTAL_ORDER : 0;
        in->flags |= in->flags & (FLAG_ACQUIRE | FLAG_RELEASE) ? 0 : FLAG_ACQUIRE | FLAG_RELEASE;
        in->opcode = OP_FENCE;
        break;
    case OP_BAR:
    case OP_BAR_RED:
        in->flags |= FLAG_ALIGNED;
        break;
    default:
        break;
    }
    if (in->type == TYPE_B128 && (in->opcode == OP_LD || in->opcode == OP_ST)) {
        in->type = TYPE_U64;
        in->vector *= 2;
    }
}

static void decode_instruction(parser *p, operand guard)
{
    const token *word = p->next;
    instruction in = {.guard = guard, .vector = 1};
    const form *shape = take_opcode(p, &in);
    if (in.opcode == OP_ISSPACEP)
        in.type = TYPE_U64;
    take_operands(p, &in, shape);
    normalise(p, &in);
    in.run = choose_step(&in);
    if (!in.run && in.opcode < FIRST_CONTROL_OPCODE)
        reject(p, "'%.*s' is not supported with these types or operands", SPELT(word));
    emit(p, in);
}

typedef struct {
    symbol items[MOST_ARGUMENTS];
    size_t count;
} argument_list;

static void take_arguments(parser *p, argument_list *arguments)
{
    expect(p, "(");
    while (!accept(p, ")")) {
        const token *name = take(p);
        const symbol *passed = find_symbol(p, name, NULL);
        if (!passed || passed->space != SPACE_LOCAL || arguments->count == MOST_ARGUMENTS)
            reject(p, "cannot pass '%.*s'", SPELT(name));
        arguments->items[arguments->count++] = *passed;
        accept(p, ",");
    }
}

/* Gives the caller's argument variables the names that the callee knows them by. */
static void bind_arguments(parser *p, const token *formals, const argument_list *arguments,
                           size_t *bound)
{
    if (!formals)
        return;
    p->next = formals + 1;
    while (!accept(p, ")")) {
        symbol formal = take_declaration(p);
        if (*bound == arguments->count)
            reject(p, "a call passes nothing for '%.*s'", SPELT(formal.name));
        symbol alias = arguments->items[(*bound)++];
        alias.name = formal.name;
        PUSH(p->symbols, alias);
        accept(p, ",");
    }
}

static void inline_call(parser *p, const token *name, const argument_list *arguments, uint32_t end)
{
    function *callee = NULL;
    for (size_t i = 0; i < p->functions.count; i++)
        if (same_word(p->functions.items[i].name, name))
            callee = &p->functions.items[i];
    if (!callee || callee->is_being_inlined)
        reject(p, "the call to '%.*s' is external, indirect or recursive", SPELT(name));
    const token *resume = p->next;
    size_t symbol_count = p->symbols.count, bound = 0;
    uint32_t outer_return = p->return_label;
    provenance position = p->position;

    bind_arguments(p, callee->results, arguments, &bound);
    bind_arguments(p, callee->parameters, arguments, &bound);
    p->return_label = end;
    p->next = callee->body;
    callee->is_being_inlined = true;
    decode_scope(p);
    callee->is_being_inlined = false;

    p->next = resume;
    p->symbols.count = symbol_count;
    p->return_label = outer_return;
    p->position = position;
}

static void decode_call(parser *p, operand guard)
{
    argument_list arguments = {.count = 0};
    if (spells(p->next, "(")) {
        take_arguments(p, &arguments);
        expect(p, ",");
    }
    const token *name = take(p);
    if (accept(p, ","))
        take_arguments(p, &arguments);
    skip_past(p, ";");
    uint32_t end = new_label(p);
    guard.negated = !guard.negated;
    if (guard.row)
        emit(p, (instruction){.opcode = OP_BRA, .guard = guard, .target = end});
    if (spells(name, "__assertfail"))
        emit(p, (instruction){.opcode = OP_ASSERT});
    else
        inline_call(p, name, &arguments, end);
    place_label(p, end);
}

static source_line take_source_line(parser *p)
{
    uint32_t file = take_count(p);
    return (source_line){file, take_count(p)};
}

static void decode_location(parser *p)
{
    uint32_t line = p->next->line;
    p->position = (provenance){.at = take_source_line(p)};
    while (p->next->length && p->next->line == line)
        if (spells(take(p), "inlined_at"))
            p->position.inlined_at = take_source_line(p);
}

/* Branches go forward too, so a scope's labels are declared on the way into it. */
static void declare_labels(parser *p)
{
    const token *start = p->next;
    while (!spells(p->next, "}")) {
        if (spells(p->next, "{"))
            skip_group(p, "{", "}");
        else if (spells(take(p), ":"))
            PUSH(p->labels, (label){p->next - 2, new_label(p)});
    }
    p->next = start;
}

static void decode_statement(parser *p, size_t *next_label)
{
    if (spells(p->next, "{")) {
        decode_scope(p);
    } else if (accept(p, ".loc")) {
        decode_location(p);
    } else if (accept(p, ".pragma")) {
        skip_past(p, ";");
    } else if (p->next->text[0] == '.' && at_declaration(p)) {
        declare_in_body(p);
    } else if (spells(p->next + 1, ":")) {
        place_label(p, p->labels.items[(*next_label)++].number);
        p->next += 2;
    } else if (!accept(p, ";")) {
        operand guard = accept(p, "@") ? take_predicate(p) : (operand){0};
        if (accept(p, "call") || accept(p, "call.uni"))
            decode_call(p, guard);
        else
            decode_instruction(p, guard);
    }
}

static void decode_scope(parser *p)
{
    size_t symbol_count = p->symbols.count, label_count = p->labels.count, next_label = label_count;
    uint32_t frame_top = p->frame_top;
    expect(p, "{");
    declare_labels(p);
    while (!accept(p, "}"))
        decode_statement(p, &next_label);
    p->symbols.count = symbol_count;
    p->labels.count = label_count;
    p->frame_top = frame_top;
}

static void declare_parameters(parser *p)
{
    kernel *decoded = p->kernel;
    expect(p, "(");
    while (!accept(p, ")")) {
        symbol declared = take_declaration(p);
        declared.address = round_up(decoded->parameter_bytes, declared.alignment);
        if (declared.address + declared.bytes > MOST_PARAMETER_BYTES)
            reject(p, "%s has more than %d bytes of parameters", decoded->name,
                   MOST_PARAMETER_BYTES);
        decoded->parameter_bytes = (uint32_t)(declared.address + declared.bytes);
        PUSH(decoded->parameters,
             (parameter){(uint32_t)declared.address, (uint32_t)declared.bytes});
        PUSH(p->symbols, declared);
        accept(p, ",");
    }
}

static void take_launch_bounds(parser *p)
{
    while (!spells(p->next, "{")) {
        const token *word = take(p);
        if (!spells(word, ".maxntid") && !spells(word, ".reqntid"))
            continue;
        uint32_t shape[3] = {take_count(p), 1, 1};
        for (int axis = 1; axis < 3 && accept(p, ","); axis++)
            shape[axis] = take_count(p);
        p->kernel->most_threads = shape[0] * shape[1] * shape[2];
        if (spells(word, ".reqntid"))
            memcpy(p->kernel->required_block, shape, sizeof shape);
    }
}

void decode_kernel(parser *p, const function *entry, kernel *decoded)
{
    size_t symbol_count = p->symbols.count;
    p->kernel = decoded;
    p->label_targets.count = p->constants.count = p->shared_names.count = p->register_count = 0;
    p->return_label = NO_LABEL;
    p->position = (provenance){.ptx_line = 0};
    decoded->name = duplicate(entry->name->text, entry->name->length);
    decoded->program = p->program;
    PUSH(decoded->shared, (shared_variable){NULL, 0});

    p->next = entry->name + 1;
    if (entry->parameters)
        declare_parameters(p);
    take_launch_bounds(p);
    decode_scope(p);
    emit(p, (instruction){.opcode = OP_EXIT});
    p->symbols.count = symbol_count;

    for (size_t i = 0; i < decoded->code.count; i++)
        if (decoded->code.items[i].opcode == OP_BRA)
            decoded->code.items[i].target = p->label_targets.items[decoded->code.items[i].target];
    assign_registers(decoded, p->register_count);
}
