/* Printing other people's text so that it stays text. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

/* One column of one line: tabs, newlines and other controls become spaces. */
void print_column(const char *text);

/* A JSON string, or null for NULL. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void print_json(const char *text);

/* `before`, which is a comma or an opening brace, and then "key": text. */
void print_json_member(const char *before, const char *key, const char *text);

#endif
