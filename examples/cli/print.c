#include "print.h"

#include <stdint.h>
#include <stdio.h>

void print_column(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
}

/* The length of the character of several bytes that starts here, or 0 when there is none. */
static size_t character_length(const unsigned char *bytes)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*bytes < 0xc0 || *bytes > 0xf4)
        return 0;
    const size_t length = *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    uint32_t code = *bytes & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0
                                                                                        : length;
}

void print_json(const char *text)
{
    if (!text) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = *at < 0x80 ? 1 : character_length(at);
        if (*at == '\n')
            fputs("\\n", stdout);
        else if (*at == '"' || *at == '\\')
            printf("\\%c", *at);
        else if (*at < ' ' || !length)
            printf("\\u%04x", length ? *at : 0xfffdU);
        else
            fwrite(at, 1, length, stdout);
        at += length ? length : 1;
    }
    putchar('"');
}

void print_json_member(const char *before, const char *key, const char *text)
{
    fputs(before, stdout);
    print_json(key);
    fputs(": ", stdout);
    print_json(text);
}
