/* The gpucore command. Results go to standard output, and all else to standard error.
 *
 * A new subcommand is a function declared here and a row in main.c; a new option is a line of
 * OPTIONS. */
#ifndef CLI_H
#define CLI_H

#include "../../gpucore.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { SUCCESS = 0, FAILURE = 1, WRONG_USAGE = 2 };

/* Name, flag, the value that it takes or NULL, and help. */
#define OPTIONS(X)                                                                                \
    X(OPTION_DEVICE, "--device", "D", "only this device: cpu, cuda, cuda:1, opencl:0")            \
    X(OPTION_EXPLAIN, "--explain", NULL, "say why each template fits or not, and what is staged") \
    X(OPTION_JSON, "--json", NULL, "print JSON")

#define OPTION_NAME(name, flag, value, help) name,
enum { OPTIONS(OPTION_NAME) OPTION_COUNT };

typedef struct arguments {
    const char *operands[2];
    const char *options[OPTION_COUNT]; /* the value, or for a switch its flag; NULL when absent */
} arguments;

/* Each returns the exit status. */
int devices_main(const arguments *given);
int check_main(const arguments *given);

/* Prints the library's last error, and returns FAILURE. */
int report_failure(void);

/* A log callback that prints warnings. */
void report_warning(void *user, gpuc_log_level level, const char *message);

#endif
