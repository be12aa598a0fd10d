#include "fields.h"

GPUC__SHARED gpuc__field gpuc__take_line(const char **at)
{
    gpuc__field line = {*at, NULL};
    /* A byte-order mark is also found inside files that were joined. */
    if (!memcmp(line.start, "\xef\xbb\xbf", 3))
        line.start += 3;
    for (line.end = line.start; !gpuc__is_line_end(*line.end);)
        line.end++;
    *at = line.end + 1 + (line.end[0] == '\r' && line.end[1] == '\n');
    return line;
}

/* A spreadsheet's #N/A or #DIV/0! stands where a number should, and is no comment. */
static bool gpuc__starts_comment(const char *at)
{
    if (*at != '#')
        return *at == '%' || (at[0] == '/' && at[1] == '/');
    const char *const end = at + 1 + strspn(at + 1, "ADEFILMNRUV/0");
    return end < at + 4 || (*end != '!' && *end != '?' && memcmp(at, "#N/A", 4) != 0);
}

GPUC__SHARED bool gpuc__is_idle(gpuc__field line)
{
    const char *at = line.start + strspn(line.start, " \t\"");
    return gpuc__starts_comment(at) || at + strspn(at, " \t\",;|") == line.end;
}

static const char *gpuc__skip_padding(const char *at, char separator)
{
    while (*at == ' ' || (*at == '\t' && separator != '\t'))
        at++;
    return at;
}

/* Returns the field's end, which is at a separator or the end of the line. */
static const char *gpuc__take_field(gpuc__fields *fields, const char *at, const char *end,
                                    char separator)
{
    const char other = (char)(separator == ' ' ? '\t' : separator);
    gpuc__field field = {at, at};
    bool quoted = false;
    for (; at < end && (quoted || (*at != separator && *at != other)); at++)
        quoted ^= *at == '"' && *field.start == '"';
    for (field.end = at; field.end > field.start && gpuc__is_blank(field.end[-1]);)
        field.end--;
    if (field.end - field.start > 1 && *field.start == '"' && field.end[-1] == '"') {
        field.start = gpuc__skip_padding(field.start + 1, ' ');
        for (field.end--; field.end > field.start && gpuc__is_blank(field.end[-1]);)
            field.end--;
    }
    fields->unclosed = quoted;
    if (fields->count < GPUC__KEPT_FIELDS)
        fields->items[fields->count] = field;
    fields->count++;
    if (field.start < field.end)
        fields->filled = fields->count;
    return at;
}

GPUC__SHARED void gpuc__split_line(gpuc__fields *fields, gpuc__field line, char separator)
{
    fields->count = fields->filled = 0;
    fields->unclosed = false;
    for (const char *at = line.start; at <= line.end; at++) {
        at = gpuc__skip_padding(at, separator);
        if (separator == ' ' && (at == line.end || gpuc__starts_comment(at)))
            return;
        at = gpuc__take_field(fields, at, line.end, separator);
    }
}

GPUC__SHARED gpuc__field gpuc__field_at(const gpuc__fields *fields, int column)
{
    const gpuc__field none = {NULL, NULL};
    return column >= 0 && column < fields->count && column < GPUC__KEPT_FIELDS
               ? fields->items[column]
               : none;
}

GPUC__SHARED GPUC__COLD int gpuc__which_word(gpuc__field field, const char *words)
{
    char name[32];
    size_t length = 0;
    for (const char *at = field.start; at != field.end && length < sizeof name; at++)
        if (gpuc__is_digit(*at) || *at & 0x80 || (unsigned char)((*at | 0x20) - 'a') < 26)
            name[length++] = (char)(*at | 0x20);
    for (int which = 1; *words; which++, words = strchr(words, ' ') + 1) {
        const size_t stem = strcspn(words, "* ");
        if ((words[stem] == '*' ? length >= stem : length == stem) && !memcmp(name, words, stem))
            return which;
    }
    return 0;
}

GPUC__SHARED bool gpuc__field_to_decimal(gpuc__field field, gpuc__decimal *number)
{
    return field.start != field.end && gpuc__scan_decimal(field.start, number) == field.end;
}

GPUC__SHARED bool gpuc__has_digit(gpuc__field field)
{
    while (field.start != field.end && !gpuc__is_digit(*field.start))
        field.start++;
    return field.start != field.end;
}

GPUC__SHARED GPUC__COLD bool gpuc__is_grouped(gpuc__field field)
{
    const size_t length = (size_t)(field.end - field.start);
    return gpuc__has_digit(field) && strspn(field.start, "0123456789+-.,eE") >= length &&
           memchr(field.start, ',', length);
}

GPUC__SHARED GPUC__COLD int gpuc__which_extension(const char *path, const char *words)
{
    const char *const dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? gpuc__which_word((gpuc__field){dot, dot + strlen(dot)}, words)
                                    : 0;
}

GPUC__SHARED GPUC__COLD gpuc__excerpt gpuc__excerpt_of(gpuc__field field)
{
    gpuc__excerpt excerpt = {"\""};
    char *out = excerpt.text + 1;
    for (; field.start != field.end && out < excerpt.text + 48; field.start++) {
        const unsigned char byte = (unsigned char)*field.start;
        out += snprintf(out, 5,
                        byte == '\t'               ? "\\t"
                        : byte < ' ' || byte > '~' ? "\\x%02x"
                                                   : "%c",
                        byte);
    }
    strcpy(out, field.start != field.end ? "...\"" : "\"");
    return excerpt;
}
