/* ---- What is asked of Linux beyond C11 and POSIX threads ---- */
#pragma once

#include "error.h"

/* The includer may have asked libc for strict C11 before this header could ask for more, so
 * extensions are declared under names of our own. */
#define GPUC__LIBC(name) __asm__(#name)

GPUC__EXTERN char *gpuc__realpath(const char *path, char *resolved) GPUC__LIBC(realpath);

enum { GPUC__CLOSE_ON_EXEC = 0x80000 }; /* O_CLOEXEC */

/* NULL when the variable is unset or empty, or the process is set-uid. */
GPUC__SHARED const char *gpuc__environment(const char *name);

/* The processors that the affinity mask and the cgroup's quota leave to this process. */
GPUC__SHARED uint32_t gpuc__processor_count(void);
GPUC__SHARED void gpuc__processor_name(char *name, size_t size);
/* Of the last level. */
GPUC__SHARED uint64_t gpuc__cache_bytes(void);
/* Within the cgroup's limit. */
GPUC__SHARED void gpuc__host_memory(uint64_t *available, uint64_t *total);

/* On a clock that never goes back. */
GPUC__SHARED uint64_t gpuc__nanoseconds(void);
/* Sleeps for about as long as it takes to be woken. */
GPUC__SHARED void gpuc__doze(void);

/* For reading from its start and for appending, made if need be, and locked until it is closed. */
GPUC__SHARED FILE *gpuc__open_locked(const char *path);
GPUC__SHARED bool gpuc__shorten_file(FILE *file, long bytes);

/* What tells this process from every other, an earlier one with its id too. */
typedef struct gpuc__run_name {
    char text[48];
} gpuc__run_name;
GPUC__SHARED gpuc__run_name gpuc__this_run(void);

/* Zeroed pages, huge where the system has them. NULL comes with the message set. */
GPUC__SHARED void *gpuc__map(uint64_t bytes);
GPUC__SHARED void gpuc__unmap(void *memory, uint64_t bytes);

/* Tells, with no system call, whether this process is a fork of the one that set the mark. */
typedef struct gpuc__fork_mark {
    int *page; /* the kernel zeroes it in a child; NULL where it cannot */
    int process;
} gpuc__fork_mark;

GPUC__SHARED void gpuc__fork_mark_set(gpuc__fork_mark *mark);
GPUC__SHARED void gpuc__fork_mark_clear(gpuc__fork_mark *mark);
GPUC__SHARED bool gpuc__forked(const gpuc__fork_mark *mark);
