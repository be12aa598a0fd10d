/* A device's kernels, each found or compiled when a task first needs it. With these, a back end's
 * `plan` is gpu_programs_plan, and its `run` is gpu_programs_expand and a loop over the launches.
 */
#pragma once

#include "launches.h"

#include <pthread.h>

/* A back end's part. `user` is gpu_programs'. They are called one at a time for a device. */
typedef struct gpu_compiler {
    /* May be NULL. Sets `kernel` if the plugin was built with one of this name. */
    gpuc_status (*prebuilt)(void *user, const char *name, void **kernel);
    /* Appends all that decides a binary besides its source: the compiler, its options, the device.
     * GPUC_ERROR_UNSUPPORTED: there is no compiler. */
    gpuc_status (*identify)(void *user, gpu_text *identity);
    /* GPUC_ERROR_COMPILE leaves the compiler's text in `log`, and no message. */
    gpuc_status (*compile)(void *user, const char *source, gpu_text *binary, gpu_text *log);
    gpuc_status (*load)(void *user, const gpu_text *binary, const char *name, void **kernel);
    void (*unload)(void *user, void *kernel); /* not called for prebuilt ones */
    /* May be NULL. For a driver that caches programs itself: it stands in for `compile` and `load`
     * together, and the disk cache is not used. */
    gpuc_status (*build)(void *user, const char *source, const char *name, void **kernel,
                         gpu_text *log);
} gpu_compiler;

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

/* For the compiler extension: compiles a function and drops the result. Needs only `compile`. */
gpuc_status gpu_check_function(const gpuc_host *host, const gpu_compiler *compiler, void *user,
                               const gpuc_function *function);
