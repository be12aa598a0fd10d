/* A story is a few calls and the results that they must give. A cause is a kind of thing that can
 * fail. fail_each tells a story again and again, and in the Nth telling the Nth such thing fails.
 */
#pragma once

#include "../support/fixture.h"

/* ---- Causes */

typedef enum span {
    ONCE = 1, /* the call that fails is made again, and the story must end as ever */
    UNTIL_TOLD =
        2,        /* the same, but all fail until a call says so, and that includes its clean-up */
    FOR_GOOD = 4, /* the story is given up, and its objects are released while all still fail */
    EVERY_SPAN = ONCE | UNTIL_TOLD | FOR_GOOD
} span;

typedef struct cause {
    const char *name;
    unsigned spans;
    unsigned statuses; /* a bit for each that a call may then return */
    const char *words; /* that its message must have in lower case, separated by '|' */
    /* A cause that cannot call `strikes` is told when to start, or with 0 to stop. */
    void (*arm)(long nth, bool for_good);
    bool (*has_struck)(void);
    void (*before_step)(void);
    bool of_the_driver; /* a call that fails may have queued its work */
    bool stays;         /* it ruins the device, so no call that has failed may succeed later */
} cause;

/* Counts one thing that `kind` can fail, and says whether this one does. */
bool strikes(const cause *kind);

extern const cause allocations, threads, file_operations, interruptions, full_disk, read_only_cache;
extern const cause cuda_calls, dying_driver, full_card, device_fault;
extern const cause opencl_calls, opencl_thread_calls;

/* ---- Stories */

typedef struct story {
    const char *name;
    void (*tell)(void);
    bool opens; /* its own device; the others find one in `made` */
    /* These may be NULL. Nothing fails in them, and the second still has the story's objects. */
    void (*prologue)(void);
    void (*epilogue)(bool finished);
    unsigned spared; /* the spans that it is not told for */
} story;

/* What a story makes goes here, so that it is released however the story ends. */
extern struct objects {
    gpuc_context *context;
    gpuc_device *device, *second_device;
    gpuc_stream *stream, *second_stream;
    gpuc_event *events[2];
    gpuc_graph *graphs[3];
    gpuc_exec *exec;
    gpuc_sparse *sparse[3];
    gpuc_buffer *buffers[12];
} made;

extern const char *device_name;
bool on_a_gpu(void);
/* The warnings of this telling. */
extern char warnings[];

/* With the allocator that fails, and the log that keeps the warnings. */
gpuc_context_options context_options(void);

void fail_each(const story *tale, const cause *kind);
/* Gives the exit status. */
int end_report(void);

/* Makes a call, and says whether it failed. It then must have failed as its cause does. */
void begin_step(void);
bool step_failed(gpuc_status status, const char *call);
#define STEP_FAILS(call) (begin_step(), step_failed(call, #call))
#define STEP(call)             \
    while (STEP_FAILS(call)) { \
    }

void check_that(bool holds, const char *text);
#define CHECK(condition) check_that(condition, #condition)

/* Whether something that was asked for `times` has happened as often as it may have. */
bool happened(uint64_t count, uint64_t times);

/* These are steps too. `elements` may be NULL. */
gpuc_view made_view(gpuc_type type, uint64_t count, const void *elements);
uint64_t read_element(gpuc_view view, uint64_t index);

/* ---- What must be given back */

long mapped_bytes(void);
long living_threads(void);
long living_mutexes(void);
long open_descriptors(void);
long cuda_objects(void);
/* Ends a context that a failed call has left alive, with all that is in it. */
void reset_cuda(void);
long opencl_objects(void);
void load_opencl_layer(void);

/* ---- Files, in a folder of this process's own */

#define CACHE_FOLDER "cache"

/* The path lasts for the next three calls. */
const char *path_of(const char *name);
const char *put_file(const char *name, const char *text);
/* "" if there is no such file. It lasts until the next call. */
const char *text_of(const char *name);
/* Empties the folder, and counts the files that it had at any depth. */
int remove_files(void);

/* Sets a variable of the environment, until the module has met its cause. */
void set_variable(const char *name, const char *value);

/* ---- The modules. Each tells its stories, on `device_name`, with one cause. */

void fail_opening(const cause *kind);
void fail_streams(const cause *kind);
void fail_task_graphs(const cause *kind);
void fail_templates(const cause *kind);
void fail_sparse_graphs(const cause *kind);
void fail_sparse_search(const cause *kind);
void fail_graph_files(const cause *kind);
void fail_kernel_cache(const cause *kind);
void fail_trace(const cause *kind);

/* Sets each element of a view of GPUC_U32 to `value`, by a user's kernel that any device takes. */
gpuc_command cmd_own_kernel(gpuc_view view, int64_t value);
