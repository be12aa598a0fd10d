/* ---- Checking a command, which resolves it into a task ---- */
#pragma once

#include "buffer.h"

/* The one way from a command to a task. A refusal starts with the kind's name. */
GPUC__SHARED gpuc_status gpuc__command_resolve(const gpuc_device *device,
                                               const gpuc_command *command, gpuc_task *task);
GPUC__SHARED const char *gpuc__kind_name(gpuc_kind kind);

/* The rest is for the kinds' own checks, in commands/. Each claims the views that it takes, and
 * checks what is particular to it; unclaimed views and overlaps are refused afterwards. */
typedef struct gpuc__check {
    const gpuc_command *command;
    const gpuc_device *device; /* NULL lets buffers be any device's */
    gpuc_task *task;
    const char *names[GPUC_MAX_VIEWS]; /* of the views that were claimed */
    const char *lead;                  /* of the view that set the task's count */
    uint32_t shareable;                /* a bit for each view that may be the same as another */
} gpuc__check;

/* Refuses a command that sets a field outside `fields`, which are GPUC_USES_ bits. */
GPUC__SHARED gpuc_status gpuc__takes(const gpuc__check *check, uint64_t fields);

/* How a command uses a view. */
enum {
    GPUC__WRITTEN = 1,
    GPUC__WALKED = 2,    /* the first such view sets the count, and the others must have it */
    GPUC__ROOMY = 4,     /* with GPUC__WALKED: it may be longer */
    GPUC__SINGLE = 8,    /* it is one element */
    GPUC__SHAREABLE = 16 /* it may be the same as another such view, as walked ones may */
};

GPUC__SHARED gpuc_status gpuc__claim(gpuc__check *check, int slot, const char *name, uint32_t use);

/* Refuses a claimed view unless `fits`. `wanted` completes "and must hold ...". */
GPUC__SHARED gpuc_status gpuc__require_type(const gpuc__check *check, int slot, bool fits,
                                            const char *wanted);
GPUC__SHARED gpuc_status gpuc__require_exactly(const gpuc__check *check, int slot, gpuc_type type);
/* A number of 32 or 64 bits. */
GPUC__SHARED gpuc_status gpuc__require_wide(const gpuc__check *check, int slot);

/* Refuses a written view that overlaps another without being the same, or a held count. */
GPUC__SHARED gpuc_status gpuc__check_overlaps(const gpuc__check *check);

/* What a user function takes. */
typedef struct gpuc__signature {
    const gpuc_argument *views[GPUC_MAX_VIEWS], *parameter;
    int view_count;
} gpuc__signature;

/* Checks the command's function, a map or a for_each, and resolves its parameter. */
GPUC__SHARED gpuc_status gpuc__claim_function(gpuc__check *check, const char *name, bool map,
                                              gpuc__signature *signature);

/* Starts a constructor: declares `command`, and points `options` at the defaults if it is NULL. A
 * reserved field that is set passes into the command, to be refused where that is used. */
#define GPUC__CONSTRUCT(which, type, options)                 \
    GPUC__DEFAULTS(type, options);                            \
    gpuc_command command = {.kind = which};                   \
    command.reserved[0] = options != &gpuc__zeros.defaults && \
                          !gpuc__is_zero(options->reserved, sizeof options->reserved)

GPUC__SHARED gpuc_status gpuc__check_memset(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_copy(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_fill(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_sequence(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_transform(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_for_each(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_reduce(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_scan(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_select(gpuc__check *check);
GPUC__SHARED gpuc_status gpuc__check_unique(gpuc__check *check);
