#include "error.h"

static __thread char gpuc__message[GPUC__MESSAGE_SIZE];

GPUC__SHARED gpuc_status gpuc__set_error(gpuc_status status, const char *format, ...)
{
    char text[GPUC__MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    strcpy(gpuc__message, text);
    return status;
}

const char *gpuc_last_error(void)
{
    return gpuc__message;
}

const char *gpuc_status_text(gpuc_status status)
{
    switch (status) {
        GPUC__STATUSES(GPUC__TEXT_CASE)
    }
    return "unknown status";
}
