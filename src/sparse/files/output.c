#include "output.h"

#include "../../base/system.h"
#include "decimal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static gpuc_status gpuc__output_failure(void)
{
    return gpuc__fail(GPUC_ERROR_FILE, "cannot be written: %s", strerror(errno));
}

/* The name is short, since the target's may be as long as can be. */
static int gpuc__create_beside(gpuc__output_file *output, unsigned mode)
{
    const char *const slash = strrchr(output->target, '/');
    for (unsigned attempt = 0;; attempt++) {
        snprintf(output->temporary, sizeof output->temporary, "%.*sgpucore-%d-%u.part",
                 slash ? (int)(slash + 1 - output->target) : 0, output->target, (int)getpid(),
                 attempt);
        const int descriptor =
            open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | GPUC__CLOSE_ON_EXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

GPUC__SHARED gpuc_status gpuc__output_open(gpuc__output_file *output, const char *path)
{
    output->descriptor = STDOUT_FILENO;
    if (!strcmp(path, "-"))
        return GPUC_OK;
    struct stat old;
    const bool exists = !stat(path, &old), replaces = exists && S_ISREG(old.st_mode);
    /* A link stays a link, and a file that is protected stays as it is. */
    if (replaces ? access(path, W_OK) || !gpuc__realpath(path, output->target)
                 : !exists && errno != ENOENT)
        return gpuc__output_failure();
    if (!exists)
        snprintf(output->target, sizeof output->target, "%s", path);
    output->descriptor = *output->target ? gpuc__create_beside(output, replaces ? 0600 : 0666)
                                         : open(path, O_WRONLY | GPUC__CLOSE_ON_EXEC);
    output->owned = output->descriptor >= 0;
    if (!output->owned || (replaces && chmod(output->temporary, old.st_mode & 0777)))
        return gpuc__output_failure();
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__output_write(gpuc__output_file *output, const char *text,
                                            size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count = write(output->descriptor, text + done, length - done);
        if (count < 0 && errno != EINTR) {
            output->unread = errno == EPIPE;
            return gpuc__output_failure();
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__output_close(gpuc__output_file *output, gpuc_status status)
{
    /* The pool's threads block the signal with which `program | head` ends quietly. */
    if (output->unread)
        gpuc__output_write(output, "\n", 1);
    if (!output->owned)
        return status;
    const bool renames = *output->temporary;
    if (!status && renames && fsync(output->descriptor))
        status = gpuc__output_failure();
    if (close(output->descriptor) && !status)
        status = gpuc__output_failure();
    if (!status && renames && rename(output->temporary, output->target))
        status = gpuc__output_failure();
    if (status && renames)
        unlink(output->temporary);
    return status;
}
