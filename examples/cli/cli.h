/* The gpucore command. Results go to standard output, and all else to standard error.
 *
 * A new subcommand is a function declared here and a row in main.c; a new option is a line of
 * OPTIONS. */
#ifndef CLI_H
#define CLI_H

#include "../../gpucore.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { SUCCESS = 0, FAILURE = 1, WRONG_USAGE = 2 };

/* What follows an option's flag. */
typedef enum value_kind { SWITCH, TEXT, WHOLE, COUNT, FRACTION } value_kind;

/* Name, flag, kind of value, the value's name in the help, and help. */
#define OPTIONS(X)                                                                               \
    X(OPTION_SOURCE, "--source", WHOLE, "V", "the vertex to start from, by its id in the file")  \
    X(OPTION_DAMPING, "--damping", FRACTION, "X",                                                \
      "the chance of following an edge; 0.85 by default")                                        \
    X(OPTION_ITERATIONS, "--iterations", COUNT, "N", "run exactly N rounds, converged or not")   \
    X(OPTION_WEIGHTED, "--weighted", SWITCH, "", "follow edges in proportion to their weights")  \
    X(OPTION_TOP, "--top", COUNT, "K", "print only the K best, best first")                      \
    X(OPTION_FORMAT, "--format", TEXT, "F", "mtx, edges, csv or tsv, whatever OUT is called")    \
    X(OPTION_UNWEIGHTED, "--unweighted", SWITCH, "", "leave the file's weights out")             \
    X(OPTION_UNDIRECTED, "--undirected", SWITCH, "", "mirror each edge that is not a self-loop") \
    X(OPTION_DEVICE, "--device", TEXT, "D", "use this device: cpu, cuda, cuda:1, opencl:0")      \
    X(OPTION_EXPLAIN, "--explain", SWITCH, "",                                                   \
      "say why each template fits or not, and what is staged")                                   \
    X(OPTION_JSON, "--json", SWITCH, "", "print JSON, with every attribute and definition")      \
    X(OPTION_SIZE, "--size", TEXT, "S",                                                          \
      "of the cases: tiny, small, normal (the default) or large")                                \
    X(OPTION_SEED, "--seed", COUNT, "N", "of the cases' data, counts and layouts; 1 by default") \
    X(OPTION_RARE, "--rare", COUNT, "N",                                                         \
      "run one in N of the rarer types and operators, or with 0 none")                           \
    X(OPTION_ONLY, "--only", TEXT, "TEXT", "run only the cases with this text in their names")   \
    X(OPTION_NO_STAGING, "--no-staging", SWITCH, "",                                             \
      "fail a case whose command the device declines")

#define OPTION_NAME(name, flag, kind, value, help) name,
enum { OPTIONS(OPTION_NAME) OPTION_COUNT };

typedef struct arguments {
    const char *operands[2];
    const char *options[OPTION_COUNT]; /* the value, or for a switch its flag; NULL when absent */
    union {
        int64_t whole;
        double real;
    } numbers[OPTION_COUNT]; /* of the options whose values are numbers */
} arguments;

/* Each returns the exit status. */
int devices_main(const arguments *given);
int check_main(const arguments *given);
int conform_main(const arguments *given);
int info_main(const arguments *given);
int bfs_main(const arguments *given);
int sssp_main(const arguments *given);
int widest_main(const arguments *given);
int pagerank_main(const arguments *given);
int components_main(const arguments *given);
int triangles_main(const arguments *given);
int convert_main(const arguments *given);

/* Each prints a line. The first two return their exit status. */
__attribute__((format(printf, 1, 2))) int fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) int wrong_usage(const char *format, ...);
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);

/* Prints the library's last error, and returns FAILURE. */
int report_failure(void);

/* A log callback that prints warnings. */
void report_warning(void *user, gpuc_log_level level, const char *message);

#endif
