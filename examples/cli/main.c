/* Reads the command line and runs a subcommand. */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define OPTION_ROW(name, flag, value, help) {flag, value, help},
static const struct option {
    const char *flag, *value, *help;
} options[] = {OPTIONS(OPTION_ROW)};

static const struct subcommand {
    const char *name;
    const char *operands; /* as the help shows them */
    size_t operand_count;
    unsigned options; /* a bit for each that it takes */
    int (*run)(const arguments *given);
    const char *help;
} subcommands[] = {
    {"devices", "", 0, 1 << OPTION_DEVICE | 1 << OPTION_EXPLAIN | 1 << OPTION_JSON, devices_main,
     "list the devices, best first: id, template and name, separated by tabs"},
    {"check", " FILE", 1, 1 << OPTION_DEVICE, check_main,
     "check a file of device templates, laid over the installed ones; - is standard input"},
};

int report_failure(void)
{
    fprintf(stderr, "gpucore: %s\n", gpuc_last_error());
    return FAILURE;
}

void report_warning(void *user, gpuc_log_level level, const char *message)
{
    (void)user;
    if (level == GPUC_LOG_WARNING)
        fprintf(stderr, "gpucore: warning: %s\n", message);
}

__attribute__((format(printf, 1, 2))) static int wrong_usage(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs("gpucore: ", stderr);
    vfprintf(stderr, format, values);
    va_end(values);
    fputs("\nTry `gpucore --help`.\n", stderr);
    return WRONG_USAGE;
}

static int print_help(void)
{
    puts("usage:");
    for (const struct subcommand *command = subcommands;
         command < subcommands + LENGTH(subcommands); command++) {
        printf("  gpucore %s%s", command->name, command->operands);
        for (size_t i = 0; i < OPTION_COUNT; i++)
            if (command->options >> i & 1)
                printf(" [%s%s%s]", options[i].flag, options[i].value ? " " : "",
                       options[i].value ? options[i].value : "");
        printf("\n      %s\n", command->help);
    }
    puts("  gpucore --help | --version\n\noptions:");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        printf("  %s %-*s %s\n", options[i].flag, 12 - (int)strlen(options[i].flag),
               options[i].value ? options[i].value : "", options[i].help);
    puts("\nThe exit status is 0, or 1 on a failure, or 2 on wrong usage.");
    return SUCCESS;
}

/* Takes `--flag`, `--flag value` or `--flag=value` from the words, which end with NULL. */
static int read_option(char ***words, arguments *given)
{
    const char *word = **words, *equals = strchr(word, '=');
    const size_t length = strcspn(word, "=");
    size_t i = 0;
    while (i < OPTION_COUNT &&
           (strncmp(word, options[i].flag, length) != 0 || options[i].flag[length]))
        i++;
    if (i == OPTION_COUNT)
        return wrong_usage("unknown option %.*s", (int)length, word);
    if (!options[i].value && equals)
        return wrong_usage("%s takes no value", options[i].flag);
    const char *value = !options[i].value ? word : equals ? equals + 1 : *++*words;
    if (!value || !*value || (value != word && !strncmp(value, "--", 2)))
        return wrong_usage("%s needs a value", options[i].flag);
    given->options[i] = value;
    return SUCCESS;
}

static int run_subcommand(const char *name, const arguments *given, size_t operand_count)
{
    const struct subcommand *command = subcommands;
    while (strcmp(name, command->name) != 0)
        if (++command == subcommands + LENGTH(subcommands))
            return wrong_usage("unknown command \"%s\"", name);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (given->options[i] && !(command->options >> i & 1))
            return wrong_usage("%s does not take %s", name, options[i].flag);
    if (operand_count != command->operand_count)
        return wrong_usage("too %s arguments: the usage is gpucore %s%s",
                           operand_count < command->operand_count ? "few" : "many", name,
                           command->operands);
    return command->run(given);
}

/* Options may stand anywhere before `--`. */
static int run(char **words)
{
    arguments given = {0};
    const char *name = NULL;
    size_t operand_count = 0;
    for (bool options_over = false; *words; words++) {
        const char *word = *words;
        if (options_over || word[0] != '-' || !word[1]) {
            if (!name)
                name = word;
            else if (operand_count++ < LENGTH(given.operands))
                given.operands[operand_count - 1] = word;
        } else if (!strcmp(word, "--")) {
            options_over = true;
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            return print_help();
        } else if (!strcmp(word, "--version")) {
            puts("gpucore " GPUC_VERSION);
            return SUCCESS;
        } else if (read_option(&words, &given)) {
            return WRONG_USAGE;
        }
    }
    return name ? run_subcommand(name, &given, operand_count) : wrong_usage("no command was given");
}

int main(int count, char **words)
{
    const int status = run(words + (count > 0));
    if (fflush(stdout) || ferror(stdout)) {
        fprintf(stderr, "gpucore: cannot write the results: %s\n", strerror(errno));
        return FAILURE;
    }
    return status;
}
