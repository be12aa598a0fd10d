#include "input.h"

#include "../../base/system.h"
#include "fields.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static gpuc_status gpuc__input_failure(void)
{
    return gpuc__fail(GPUC_ERROR_FILE, "cannot be read: %s", strerror(errno));
}

GPUC__SHARED GPUC__COLD gpuc_status gpuc__input_open(gpuc__input *input, const char *path)
{
    const bool named = strcmp(path, "-") != 0;
    input->descriptor = named ? open(path, O_RDONLY | GPUC__CLOSE_ON_EXEC) : STDIN_FILENO;
    input->owned = named && input->descriptor >= 0;
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status))
        return gpuc__input_failure();
    if (S_ISDIR(status.st_mode))
        return gpuc__fail(GPUC_ERROR_FILE, "cannot be read: %s", strerror(EISDIR));
    input->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__input_close(gpuc__input *input)
{
    if (input->owned)
        close(input->descriptor);
}

GPUC__SHARED gpuc_status gpuc__input_take(gpuc__input *input, char text[GPUC__PIECE_ROOM],
                                          size_t *length)
{
    size_t filled = input->held;
    *length = 0;
    memcpy(text, input->rest, filled);
    while (!input->ended && filled < GPUC__PIECE_BYTES) {
        const ssize_t count = read(input->descriptor, text + filled, GPUC__PIECE_BYTES - filled);
        if (count < 0 && errno != EINTR)
            return gpuc__input_failure();
        input->ended = !count;
        filled += count > 0 ? (size_t)count : 0;
    }
    if (input->ended && filled && !gpuc__is_line_end(text[filled - 1]))
        text[filled++] = '\n';
    /* A carriage return at the very end may yet be followed by its line feed. */
    size_t whole = filled - (!input->ended && text[filled - 1] == '\r');
    while (whole && !gpuc__is_line_end(text[whole - 1]))
        whole--;
    if (filled && !whole)
        return gpuc__fail(GPUC_ERROR_FILE, "the line is longer than %d KiB",
                          GPUC__PIECE_BYTES >> 10);
    input->held = filled - whole;
    memcpy(input->rest, text + whole, input->held);
    memset(text + whole, 0, GPUC__TEXT_SLACK);
    input->taken += *length = whole;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__input_return(gpuc__input *input, const char *text, size_t length)
{
    memmove(input->rest + length, input->rest, input->held);
    memcpy(input->rest, text, length);
    input->held += length;
    input->taken -= length;
}
