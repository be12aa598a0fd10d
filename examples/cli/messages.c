/* What goes to standard error. */
#include "progress.h"

#include <stdarg.h>
#include <stdio.h>

static void say(const char *before, const char *format, va_list values, const char *after)
{
    progress_clear();
    fputs(before, stderr);
    vfprintf(stderr, format, values);
    fputs(after, stderr);
}

int fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say("gpucore: ", format, values, "\n");
    va_end(values);
    return FAILURE;
}

int wrong_usage(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say("gpucore: ", format, values, "\nTry `gpucore --help`.\n");
    va_end(values);
    return WRONG_USAGE;
}

void warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say("gpucore: warning: ", format, values, "\n");
    va_end(values);
}

int report_failure(void)
{
    return fail("%s", gpuc_last_error());
}

void report_warning(void *user, gpuc_log_level level, const char *message)
{
    (void)user;
    if (level == GPUC_LOG_WARNING)
        warn("%s", message);
}
