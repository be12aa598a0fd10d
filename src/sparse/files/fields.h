/* ---- Lines of text and their fields ---- */
#pragma once

#include "decimal.h"

/* Part of a line. A line end and GPUC__TEXT_SLACK bytes come somewhere after it. */
typedef struct gpuc__field {
    const char *start, *end;
} gpuc__field;

enum { GPUC__KEPT_FIELDS = 64 };

typedef struct gpuc__fields {
    gpuc__field items[GPUC__KEPT_FIELDS];
    int count;     /* with those that are not kept */
    int filled;    /* up to the last that is not empty */
    bool unclosed; /* a quotation mark */
} gpuc__fields;

static inline bool gpuc__is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static inline bool gpuc__is_line_end(char character)
{
    return character == '\n' || character == '\r';
}

/* The line at `*at`, which moves on to the next. */
GPUC__SHARED gpuc__field gpuc__take_line(const char **at);

/* Whether a line is a comment, or has nothing but separators. */
GPUC__SHARED bool gpuc__is_idle(gpuc__field line);

/* A space as the separator stands for any run of blanks. Fields lose their quotes and the blanks
 * around them. Between blanks, a comment ends the line. */
GPUC__SHARED void gpuc__split_line(gpuc__fields *fields, gpuc__field line, char separator);

/* Empty if there is none. */
GPUC__SHARED gpuc__field gpuc__field_at(const gpuc__fields *fields, int column);

/* Which of `words` the field is, from 1, or else 0. The words are in lower case, each is followed
 * by a space, and a * stands for any ending. Only the field's letters and digits count. */
GPUC__SHARED int gpuc__which_word(gpuc__field field, const char *words);
/* The same for the extension of a file's name. */
GPUC__SHARED int gpuc__which_extension(const char *path, const char *words);

/* Whether the whole field is a finite number. */
GPUC__SHARED bool gpuc__field_to_decimal(gpuc__field field, gpuc__decimal *number);
GPUC__SHARED bool gpuc__has_digit(gpuc__field field);
/* Whether it would be a number but for commas. */
GPUC__SHARED bool gpuc__is_grouped(gpuc__field field);

/* A file's text for a message: short, printable, and in quotes. */
typedef struct gpuc__excerpt {
    char text[64];
} gpuc__excerpt;

GPUC__SHARED gpuc__excerpt gpuc__excerpt_of(gpuc__field field);
