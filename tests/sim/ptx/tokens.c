/* Cuts PTX into words and punctuation, and reads numbers. */
#include "parser.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

/* An opcode keeps its modifiers, but `.reg.b32` is two directives. */
static const char *end_of_token(const char *start)
{
    const char *at = start + 1;
    if (*start == '"') {
        at += strcspn(at, "\"\n");
        return at + (*at == '"');
    }
    if (!is_word_character(*start) && *start != '.')
        return at;
    for (;;) {
        if (is_word_character(*at) || (*at == '.' && *start != '.'))
            at++;
        else if (at[0] == ':' && at[1] == ':')
            at += 2;
        else
            return at;
    }
}

static const char *skip_blanks(const char *at, uint32_t *line)
{
    for (bool in_comment = false; *at; at++) {
        *line += *at == '\n';
        if (at[0] == (in_comment ? '*' : '/') && at[1] == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            at++;
        } else if (!in_comment && at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n") - 1;
        } else if (!in_comment && !isspace((unsigned char)*at)) {
            break;
        }
    }
    return at;
}

/* The last token is empty. */
void tokenize(parser *p, const char *text)
{
    uint32_t line = 1;
    for (text = skip_blanks(text, &line); *text;) {
        const char *end = end_of_token(text);
        PUSH(p->tokens, (token){text, (uint32_t)(end - text), line});
        text = skip_blanks(end, &line);
    }
    PUSH(p->tokens, (token){text, 0, line});
    p->next = p->tokens.items;
}

void reject(parser *p, const char *format, ...)
{
    const token *last = p->next - (p->next > p->tokens.items);
    int used = snprintf(p->error, REPORT_BYTES, "PTX line %u: ", last->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(p->error + used, (size_t)(REPORT_BYTES - used), format, arguments);
    va_end(arguments);
    longjmp(p->failed, 1);
}

const token *take(parser *p)
{
    if (!p->next->length)
        reject(p, "the text ends too soon");
    return p->next++;
}

bool accept(parser *p, const char *text)
{
    bool found = spells(p->next, text);
    p->next += found;
    return found;
}

void expect(parser *p, const char *text)
{
    if (!accept(p, text))
        reject(p, "expected '%s' before '%.*s'", text, SPELT(p->next));
}

/* The rest of the line of the token last taken. */
void skip_line(parser *p)
{
    while (p->next->length && p->next->line == p->next[-1].line)
        p->next++;
}

void skip_past(parser *p, const char *text)
{
    while (!accept(p, text))
        take(p);
}

void skip_group(parser *p, const char *open, const char *close)
{
    expect(p, open);
    for (int depth = 1; depth;) {
        const token *word = take(p);
        depth += spells(word, open) - spells(word, close);
    }
}

bool at_number(const parser *p)
{
    return isdigit((unsigned char)p->next->text[0]) || spells(p->next, "-");
}

static uint64_t float_literal(double value, value_type type)
{
    union {
        double wide;
        float narrow;
        uint64_t bits;
    } number = {.bits = 0};
    if (type == TYPE_F32)
        number.narrow = (float)value;
    else
        number.wide = value;
    return number.bits;
}

/* The bits of a literal, as a value of `type`. */
uint64_t take_number(parser *p, value_type type)
{
    bool negative = accept(p, "-");
    const token *word = take(p);
    int marker = word->text[0] == '0' ? tolower((unsigned char)word->text[1]) : 0;
    char *end;
    uint64_t bits;
    if (marker == 'f' || marker == 'd') {
        bits = strtoull(word->text + 2, &end, 16) ^ (uint64_t)negative << (marker == 'f' ? 31 : 63);
        if (marker == 'd' && type == TYPE_F32) {
            double wide;
            memcpy(&wide, &bits, sizeof wide);
            bits = float_literal(wide, type);
        }
    } else if (type == TYPE_F32 || type == TYPE_F64) {
        double value = strtod(word->text, &end);
        bits = float_literal(negative ? -value : value, type);
    } else {
        bits = marker == 'b' ? strtoull(word->text + 2, &end, 2) : strtoull(word->text, &end, 0);
        bits = negative ? -bits : bits;
        end += *end == 'U';
    }
    if (end != word->text + word->length)
        reject(p, "'%.*s' is not a number", SPELT(word));
    return bits;
}

uint32_t take_count(parser *p)
{
    uint64_t count = take_number(p, TYPE_U64);
    if (count > INT32_MAX)
        reject(p, "'%.*s' is out of range", SPELT(p->next - 1));
    return (uint32_t)count;
}
