/* What the parts of the driver share. One lock guards all of it, and the interpreter too. */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include "../machine/grid.h"

#include <cuda.h>
#include <pthread.h>

enum { MOST_CARDS = 16, MOST_NESTED_CONTEXTS = 64, GREATEST_PRIORITY = -5, PITCH_ALIGNMENT = 512 };

typedef struct {
    const char *short_name, *name;
    uint64_t memory;
    int major, minor, multiprocessors, threads_a_multiprocessor, blocks_a_multiprocessor;
    int shared_a_multiprocessor, shared_opt_in, l2_bytes, bus_width, memory_clock, integrated;
} card;

/* The first member of everything that the API hands out, so that a stale or wrong one is refused.
 */
typedef enum {
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_GRAPH,
    HANDLE_EXEC,
    HANDLE_FUNCTION,
    HANDLE_NODE /* these two belong to another object */
} handle_kind;

typedef struct handle {
    struct handle *next;
    handle_kind kind;
    CUcontext context;
} handle;

/* Queued work is known by a number that counts up from 1; 0 is none. */
typedef uint64_t task_id;
typedef LIST(task_id) task_list;
typedef LIST(CUgraphNode) node_list;

struct CUctx_st {
    const card *card;
    int ordinal, references;
    unsigned flags;
    CUresult fault;
    uint64_t bytes_used;
    CUstream legacy;
    LIST(CUstream) streams;
    task_list orphans; /* the last work of streams that were destroyed */
};

struct CUstream_st {
    handle handle;
    uint64_t id;
    unsigned flags;
    int priority;
    uint64_t thread; /* whose CU_STREAM_PER_THREAD it is, or 0 */
    task_id tail;
    struct capture *capture;
    node_list frontier; /* what the next captured node will depend on */
};

static inline bool is_own_stream(CUstream stream)
{
    return stream->thread || stream == stream->handle.context->legacy;
}

struct CUevent_st {
    handle handle;
    unsigned flags;
    task_id task;
    uint64_t capture; /* the id of the capture that it was last recorded in, or 0 */
    node_list frontier;
    double milliseconds;
};

struct CUfunc_st {
    handle handle;
    const kernel *kernel;
    int most_dynamic_shared;
};

typedef struct {
    uint64_t address;
    size_t pitch;
} plane;

/* One thing for a card to do, on a stream or as a graph's node. */
typedef struct {
    CUgraphNodeType kind;
    CUcontext context;
    union {
        struct {
            CUfunction function;
            unsigned grid[3], block[3], shared_bytes;
        } launch;
        struct {
            plane to, from;
            size_t width, height;
        } copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        CUgraph child; /* owned; also a conditional's body */
    };
    CUgraphConditionalHandle condition; /* 0 but in a conditional */
    bool loops;
    uint8_t *bytes; /* owned: a kernel's parameters, or the staged source of a copy */
    size_t byte_count;
    int homes[2]; /* the kind of memory written and read, which an update may not change */
} work;

static inline work no_work(CUcontext context)
{
    return (work){.kind = CU_GRAPH_NODE_TYPE_EMPTY, .context = context};
}

static inline bool has_graph(const work *job)
{
    return job->kind == CU_GRAPH_NODE_TYPE_GRAPH || job->kind == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

/* The homes of memory other than a card. */
enum { PAGEABLE = -2, PAGE_LOCKED };

/* The launch of a graph that a kernel is part of. Both are 0 for one on a stream. */
typedef struct {
    task_id launch;
    uint64_t root; /* the id of the graph that was instantiated */
} graph_run;

struct CUgraphNode_st {
    handle handle;
    CUgraph graph;
    size_t index;
    work work;
    node_list dependencies;
    uint64_t listed_in; /* the last list of dependencies that named it */
    bool disabled;
    size_t widest_fill; /* in an exec: the width that a memset was instantiated with */
};

struct CUgraph_st {
    handle handle;
    uint64_t id;
    node_list nodes;
    CUgraphNode owner;   /* the conditional whose body it is, or NULL */
    size_t idle_handles; /* conditional handles that were made for it, and have no node */
    CUgraphExec exec;    /* its latest, which may be gone */
};

/* An exec works from its own clone, whose nodes have the source graph's indices. */
struct CUgraphExec_st {
    handle handle;
    CUgraph graph;
    uint64_t source; /* that graph's id */
    task_id last_launch;
};

typedef struct {
    bool started, verbose;
    CUresult start_status;
    int version, card_count;
    struct CUctx_st contexts[MOST_CARDS];
    uint64_t seed, launches_since_seed, last_id;
    unsigned resident;
    bool in_order;
    sim_totals totals;
} driver_state;

extern driver_state driver;
extern pthread_mutex_t driver_lock;

#define TRY(call)                  \
    do {                           \
        CUresult tried = (call);   \
        if (tried != CUDA_SUCCESS) \
            return tried;          \
    } while (0)

#define REFUSE(error, ...) return note_refusal(__VA_ARGS__), CUDA_ERROR_##error
#define REQUIRE_OR(error, condition)                  \
    do {                                              \
        if (!(condition))                             \
            REFUSE(error, "it needs %s", #condition); \
    } while (0)
#define REQUIRE(condition) REQUIRE_OR(INVALID_VALUE, condition)
#define REQUIRE_HANDLE(object, kind) \
    REQUIRE_OR(INVALID_HANDLE, (object) && is_live(object, HANDLE_##kind))

/* Holds the lock until the enclosing function returns. */
#define LOCK() \
    __attribute__((cleanup(unlock_driver), unused)) int locked = pthread_mutex_lock(&driver_lock)

/* Opens every function of the API. */
typedef enum { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } call_needs;
#define ENTER(needs) \
    LOCK();          \
    TRY(begin_call(__func__, NEEDS_##needs))

/* calls.c */
void unlock_driver(const int *locked);
CUresult begin_call(const char *name, call_needs needs);
PRINTF_LIKE(1) void note_refusal(const char *format, ...);
void mark_callback_thread(void);

/* handles.c */
void *handle_create(size_t bytes, handle_kind kind, CUcontext context);
void handle_destroy(handle *object);
bool is_live(const void *object, handle_kind kind);
void *any_handle_of(CUcontext context, handle_kind kind);

/* cards.c */
CUresult start_driver(void);
int driver_version(void);
CUresult check_device(CUdevice device);
int card_attribute(CUcontext context, CUdevice_attribute attribute);

/* context.c */
CUcontext current_context(void);
bool is_active_context(CUcontext context);
CUresult finish_context(CUcontext context);

/* memory.c */
void free_region(region *memory);

/* transfer.c */
/* Also notes the copy's homes. */
CUresult check_copy(work *copy);
CUresult copy_from_3d(const CUDA_MEMCPY3D *from, CUcontext context, work *copy);
CUresult check_memory_type(CUmemorytype type, uint64_t address);
CUresult fill_from(const CUDA_MEMSET_NODE_PARAMS *parameters, CUcontext context, work *fill);
/* These two fail if the memory has been freed since it was checked. */
CUresult run_copy(const work *copy, footprint *touched);
CUresult run_fill(const work *fill, footprint *touched);

/* module.c and launch.c */
void destroy_module(CUmodule module);
CUresult launch_from(const CUDA_KERNEL_NODE_PARAMS *parameters, work *made);
CUresult run_launch(const work *launch, graph_run within, footprint *touched);

/* stream.c and event.c */
/* A blocking stream that is not the caller's to destroy, and so is not counted. */
CUstream create_own_stream(CUcontext context);
void destroy_stream(CUstream stream);
void destroy_event(CUevent event);
void stamp_event(CUevent event, task_id record);
CUresult resolve_stream(CUstream *stream);
/* For the legacy stream, a stream in a capture that it would have to take turns with; or NULL. */
CUstream implicit_capture(CUstream stream);
/* Refuses, and spoils that capture, if there is one. */
CUresult forbid_implicit_capture(CUstream stream);
/* Queues or captures work, and takes over what it owns even if it is refused. */
CUresult submit(CUstream stream, work next);
/* Queues work behind the stream's tail and `also`, and makes it the tail. */
task_id append(CUstream stream, work next, task_id also);
CUresult finish_stream(CUstream stream);

/* capture.c */
CUresult capture_work(CUstream stream, work next);
void capture_record(CUstream stream, CUevent event);
CUresult capture_wait(CUstream stream, CUevent event);
/* Refuses, and spoils the capture, if the stream is in one. */
CUresult forbid_capture(CUstream stream);
/* The same for a call that is unsafe while a capture that concerns this thread is open. */
CUresult forbid_during_capture(void);
/* The same for an event that was last recorded in a capture. */
CUresult forbid_captured_event(CUevent event);
void abandon_capture(CUstream stream);

/* graph.c */
work work_copy(const work *original);
void work_free(work *done);
CUgraph create_graph(void);
CUgraph clone_graph(CUgraph original);
void destroy_graph(CUgraph graph);
CUgraphNode add_node(CUgraph graph, const CUgraphNode *dependencies, size_t count, work made);
CUresult host_from(const CUDA_HOST_NODE_PARAMS *parameters, work *made);
CUresult event_from(CUgraphNodeType kind, CUevent event, work *made);
CUresult child_from(CUgraph child, work *made);

/* exec.c */
/* Lists the nodes so that each follows its dependencies. False if there is a cycle. */
bool sort_nodes(CUgraph graph, node_list *sorted);

/* conditional.c */
CUresult conditional_from(const CUDA_CONDITIONAL_NODE_PARAMS *given, CUgraph graph, work *made);
bool has_conditional(CUgraph graph);
/* Checks the conditionals of a graph that is being instantiated. */
CUresult admit_conditionals(CUgraph graph);
/* As in launch_request, with a graph_run. */
bool set_condition(const void *launch, uint64_t number, uint32_t value);

#endif
