/* A device's kernels, each found or compiled when a task first needs it. With these, a back end's
 * `plan` is gpu_programs_plan, and its `run` is gpu_programs_expand and a loop over the launches.
 */
#pragma once

#include "build.h"
#include "launches.h"

#include <pthread.h>

enum { GPU_PROGRAM_BUCKETS = 256 };

typedef struct gpu_programs {
    /* Set by the back end, but for the target's shapes. The rest starts zeroed. */
    gpu_target target;
    const gpu_compiler *compiler;
    void *user;

    pthread_mutex_t building;
    /* Entries are only ever added, at the front, so that finding one takes no lock. */
    struct gpu_program *_Atomic buckets[GPU_PROGRAM_BUCKETS];
} gpu_programs;

/* Reads the definitions. After a failure there is nothing to close. */
gpuc_status gpu_programs_open(gpu_programs *programs);
void gpu_programs_close(gpu_programs *programs);

/* Uses all of the plan's state. */
gpuc_status gpu_programs_plan(gpu_programs *programs, const gpuc_task *task, gpuc_plan *plan);

/* The launches of planned work, with their kernels. Allocates nothing and takes no lock. */
gpuc_status gpu_programs_expand(const gpu_programs *programs, const gpuc_work *work,
                                gpu_launches *launches);

/* The kernel `entry` of a whole program that a user wrote, built by `compiler` on first use. */
gpuc_status gpu_programs_find_text(gpu_programs *programs, const gpu_compiler *compiler,
                                   const char *text, const char *entry, void **kernel);

/* For the compiler extension: compiles a function and drops the result. Needs only `compile`. */
gpuc_status gpu_check_function(const gpuc_host *host, const gpu_compiler *compiler, void *user,
                               const gpuc_function *function);
