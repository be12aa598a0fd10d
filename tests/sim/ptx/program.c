/* Reads a module's outer level: its version, variables and functions. */
#include "parser.h"

#include <ctype.h>

/* What the driver links into every module. */
static const char library[] =
    "\n.func cudaGraphSetConditional(.param .b64 handle, .param .b32 value) {"
    " .reg .b64 %handle; .reg .b32 %value; ld.param.b64 %handle, [handle];"
    " ld.param.b32 %value, [value]; sim.set_condition.b64 %handle, %value; ret; }";

static const token *skip_parentheses(parser *p)
{
    const token *start = p->next;
    if (!spells(start, "("))
        return NULL;
    skip_group(p, "(", ")");
    return start;
}

/* Only notes where the parts are: a function may be called before it is defined. */
static void note_function(parser *p, bool is_entry)
{
    function found = {.is_entry = is_entry, .results = skip_parentheses(p)};
    found.name = take(p);
    found.parameters = skip_parentheses(p);
    while (!spells(p->next, "{")) {
        const token *word = take(p);
        if (spells(word, ";"))
            return;
        if (spells(word, ".pragma"))
            skip_past(p, ";");
    }
    found.body = p->next;
    skip_group(p, "{", "}");
    PUSH(p->functions, found);
}

static void note_file(parser *p)
{
    uint32_t number = take_count(p);
    const token *path = take(p);
    if (path->text[0] != '"' || path->length < 2)
        reject(p, "expected a file's name");
    PUSH(p->program->files, (source_file){number, duplicate(path->text + 1, path->length - 2)});
    skip_line(p);
}

static void take_heading(parser *p)
{
    char *end;
    expect(p, ".version");
    unsigned long major = strtoul(take(p)->text, &end, 10);
    p->program->version = (unsigned)(major * 10 + (*end == '.' ? strtoul(end + 1, NULL, 10) : 0));
    expect(p, ".target");
    const token *target = take(p);
    if (strncmp(target->text, "sm_", 3) != 0)
        reject(p, "unknown target '%.*s'", SPELT(target));
    p->program->target = (unsigned)strtoul(target->text + 3, &end, 10);
    p->program->target_only = isalpha((unsigned char)*end);
    skip_line(p);
    expect(p, ".address_size");
    expect(p, "64");
}

static void take_directive(parser *p)
{
    if (at_declaration(p)) {
        declare_in_module(p);
        return;
    }
    const token *word = take(p);
    if (spells(word, ".entry") || spells(word, ".func")) {
        note_function(p, spells(word, ".entry"));
    } else if (spells(word, ".file")) {
        note_file(p);
    } else if (spells(word, ".section")) {
        take(p);
        skip_group(p, "{", "}");
    } else if (spells(word, ".pragma")) {
        skip_past(p, ";");
    } else if (!spells(word, ".visible") && !spells(word, ".extern") && !spells(word, ".weak")) {
        reject(p, "unknown directive '%.*s'", SPELT(word));
    }
}

static bool take_module(parser *p)
{
    if (setjmp(p->failed))
        return false;
    take_heading(p);
    while (p->next->length)
        take_directive(p);
    for (size_t i = 0; i < p->functions.count; i++) {
        if (!p->functions.items[i].is_entry)
            continue;
        PUSH(p->program->kernels, (kernel){0});
        kernel *last = &p->program->kernels.items[p->program->kernels.count - 1];
        decode_kernel(p, &p->functions.items[i], last);
    }
    return true;
}

program *program_parse(const char *text, int card, char error[REPORT_BYTES])
{
    parser p = {.error = error, .card = card, .program = allocate(sizeof(program))};
    size_t length = strlen(text);
    char *linked = allocate(length + sizeof library);
    memcpy(linked, text, length + 1);
    memcpy(linked + length, library, sizeof library);
    tokenize(&p, linked);
    bool understood = take_module(&p);
    free(linked);
    free(p.tokens.items);
    free(p.functions.items);
    free(p.symbols.items);
    free(p.labels.items);
    free(p.label_targets.items);
    free(p.constants.items);
    free(p.shared_names.items);
    if (understood)
        return p.program;
    program_free(p.program);
    return NULL;
}

static void kernel_free(kernel *decoded)
{
    for (size_t i = 0; i < decoded->shared.count; i++)
        free(decoded->shared.items[i].name);
    free(decoded->shared.items);
    free(decoded->parameters.items);
    free(decoded->constants.items);
    free(decoded->lines.items);
    free(decoded->code.items);
    free(decoded->name);
}

void program_free(program *decoded)
{
    for (size_t i = 0; i < decoded->kernels.count; i++)
        kernel_free(&decoded->kernels.items[i]);
    for (size_t i = 0; i < decoded->variables.count; i++)
        region_destroy(decoded->variables.items[i]);
    for (size_t i = 0; i < decoded->files.count; i++)
        free(decoded->files.items[i].path);
    free(decoded->kernels.items);
    free(decoded->variables.items);
    free(decoded->files.items);
    free(decoded);
}
