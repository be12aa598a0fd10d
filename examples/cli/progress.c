#define _POSIX_C_SOURCE 200809L
#include "progress.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool on_terminal, showing;
static double next_time;

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_start(void)
{
    on_terminal = isatty(STDERR_FILENO);
    next_time = seconds() + 1;
}

void progress_clear(void)
{
    if (showing)
        fputs("\r\033[K", stderr);
    showing = false;
}

__attribute__((format(printf, 1, 2))) static void show(const char *format, ...)
{
    if (!on_terminal || seconds() < next_time)
        return;
    char text[80];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "\r%s\033[K", text);
    showing = true;
    next_time = seconds() + 0.1;
}

static void show_rounds(void *name, const gpuc_sparse_report *so_far)
{
    show(so_far->residual > 0 ? "%s: round %" PRIu64 ", residual %.1e" : "%s: round %" PRIu64,
         (const char *)name, so_far->rounds, so_far->residual);
}

static void show_share(void *name, uint64_t done, uint64_t total)
{
    if (total)
        show("%s: %" PRIu64 "%%", (const char *)name, 100 * done / total);
    else
        show("%s: %" PRIu64 " MB", (const char *)name, done / 1000000);
}

gpuc_sparse_progress rounds_progress(const char *name)
{
    return (gpuc_sparse_progress){show_rounds, (void *)name};
}

gpuc_file_progress reading_progress(void)
{
    return (gpuc_file_progress){show_share, "reading"};
}

gpuc_file_progress writing_progress(const char *path)
{
    progress_clear();
    const bool shared = !strcmp(path, "-") && isatty(STDOUT_FILENO);
    return (gpuc_file_progress){shared ? NULL : show_share, "writing"};
}
