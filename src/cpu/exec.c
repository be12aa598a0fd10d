/* ---- The CPU's native task graphs ----
 *
 * Event nodes cut a graph into legs, each a schedule and an entry of the queue. A launch in flight
 * reads the acts, so a set then leaves a patch, which the next launch applies as it starts. */
#include "schedule.h"

/* In bytes of a plain pass: what a node costs besides its work, and the most that it counts as. */
#define GPUC__NODE_BYTES 256
#define GPUC__ENDLESS_BYTES (UINT64_C(1) << 36)

typedef struct gpuc__patch {
    struct gpuc__patch *next;
    gpuc__act *place, act;
} gpuc__patch;

typedef struct gpuc__leg {
    gpuc__schedule schedule;
    struct gpuc__cpu_exec *exec;
    gpuc_kind then; /* a record, a wait or nothing */
    void *event;
} gpuc__leg;

typedef struct gpuc__cpu_node {
    gpuc__schedule *body; /* if it had one, or was an if or a while */
    gpuc__leg *leg;       /* that it ends, if it was an event node; it then has no act */
    uint64_t bytes;
    bool calls_back;
} gpuc__cpu_node;

typedef struct gpuc__cpu_exec {
    gpuc__cpu *cpu;
    gpuc__cpu_node *nodes;
    gpuc__act *acts, **places;
    gpuc__leg *legs;
    uint32_t node_count, act_count, leg_count, callbacks;
    uint64_t bytes;
    gpuc__patch *patches, **last_patch; /* for the next launch */
    uint64_t legs_queued, legs_run;
} gpuc__cpu_exec;

static bool gpuc__is_event(const gpuc_task *task)
{
    return task->kind == GPUC_CMD_RECORD || task->kind == GPUC_CMD_WAIT;
}

static bool gpuc__is_conditional(const gpuc_task *task)
{
    return task->kind == GPUC_CMD_IF || task->kind == GPUC_CMD_WHILE;
}

/* Whether a task is one call of a user's loop, on its operands as they lie. */
static bool gpuc__is_one_loop(const gpuc_work *work)
{
    const gpuc_task *task = work->task;
    bool direct = task->kind == GPUC_CMD_FOR_EACH || task->kind == GPUC_CMD_KERNEL;
    if (task->kind == GPUC_CMD_TRANSFORM) {
        direct = true;
        for (int slot = GPUC_DESTINATION; slot <= GPUC_SECOND; slot++)
            direct &= !gpuc__is_half(task->operands[slot].type);
    }
    return direct && !(task->uses & (GPUC_USES_STRIDE | GPUC_USES_LIMIT)) && task->count &&
           task->count <= work->plan->state[GPUC__PLAN_TILE];
}

static void gpuc__make_act(const gpuc__cpu *cpu, const gpuc_work *work, gpuc__schedule *body,
                           gpuc__act *act)
{
    const gpuc_task *task = work->task;
    memset(act, 0, sizeof *act);
    if (task->kind == GPUC_CMD_HOST) {
        act->kind = GPUC__ACT_CALLBACK;
        act->as.callback.call = task->callback;
        act->as.callback.user = task->user;
    } else if (gpuc__is_conditional(task)) {
        act->kind = task->kind == GPUC_CMD_IF ? GPUC__ACT_IF : GPUC__ACT_WHILE;
        act->as.condition.address = gpuc__address(task->operands[GPUC_SOURCE].start);
        act->as.condition.size = GPUC_TYPE_SIZE(task->operands[GPUC_SOURCE].type);
        act->as.condition.body = body;
    } else if (gpuc__is_one_loop(work)) {
        gpuc_span *span = &act->as.loop.span;
        act->kind = GPUC__ACT_LOOP;
        act->as.loop.call = gpuc__loop_of(cpu, task->function);
        span->count = span->total = task->count;
        span->parameter = task->parameter;
        for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
            span->data[slot] = gpuc__address(task->operands[slot].start);
    } else if (task->kind != GPUC_CMD_EMPTY) {
        act->kind = GPUC__ACT_TASK;
        act->as.work = *work;
    }
}

/* Notes all of a node's work but its act. */
static void gpuc__note_work(gpuc__cpu_exec *exec, gpuc__cpu_node *node, const gpuc_work *work)
{
    const gpuc_kind kind = work->task->kind;
    exec->bytes -= node->bytes;
    exec->callbacks -= node->calls_back;
    node->bytes = kind == GPUC_CMD_WHILE
                      ? GPUC__ENDLESS_BYTES
                      : gpuc__min(work->plan->state[GPUC__PLAN_BYTES] + GPUC__NODE_BYTES,
                                  GPUC__ENDLESS_BYTES);
    node->calls_back = kind == GPUC_CMD_HOST;
    exec->bytes += node->bytes;
    exec->callbacks += node->calls_back;
    if (node->leg) {
        node->leg->then = kind;
        node->leg->event = work->task->event;
    }
}

static void gpuc__apply_patches(const gpuc__cpu_exec *exec, gpuc__patch *patches)
{
    for (gpuc__patch *next; patches; patches = next) {
        next = patches->next;
        *patches->place = patches->act;
        gpuc__free(exec->cpu->host, patches);
    }
}

static void gpuc__forget_patches(gpuc__cpu_exec *exec)
{
    exec->patches = NULL;
    exec->last_patch = &exec->patches;
}

static gpuc_status gpuc__cpu_exec_set(void *state, uint32_t index, const gpuc_work *work)
{
    gpuc__cpu_exec *exec = (gpuc__cpu_exec *)state;
    gpuc__cpu_node *node = &exec->nodes[index];
    const gpuc_task *task = work->task;
    if ((gpuc__is_event(task) != (node->leg != NULL) && task->kind != GPUC_CMD_EMPTY) ||
        (gpuc__is_conditional(task) && !node->body))
        return gpuc__fail(GPUC_ERROR_UNSUPPORTED, "the schedule has no place for such a node");
    gpuc__act *act = exec->places[index];
    if (gpuc__load(&exec->legs_run) == exec->legs_queued) {
        gpuc__apply_patches(exec, exec->patches);
        gpuc__forget_patches(exec);
    } else if (act) {
        gpuc__patch *patch = GPUC__NEW(exec->cpu->host, gpuc__patch, 1);
        if (!patch)
            return GPUC_ERROR_MEMORY;
        patch->place = act;
        act = &patch->act;
        *exec->last_patch = patch;
        exec->last_patch = &patch->next;
    }
    if (act)
        gpuc__make_act(exec->cpu, work, node->body, act);
    gpuc__note_work(exec, node, work);
    return GPUC_OK;
}

static void gpuc__run_leg(void *argument, void *patches, gpuc__workspace *workspace)
{
    gpuc__leg *leg = (gpuc__leg *)argument;
    gpuc__apply_patches(leg->exec, (gpuc__patch *)patches);
    gpuc__replay(&leg->schedule, workspace);
    gpuc__store(&leg->exec->legs_run, leg->exec->legs_run + 1);
}

static gpuc_status gpuc__cpu_exec_launch(void *state, void *stream)
{
    gpuc__cpu_exec *exec = (gpuc__cpu_exec *)state;
    for (gpuc__leg *leg = exec->legs; leg < exec->legs + exec->leg_count; leg++) {
        if (leg->schedule.act_count) {
            const gpuc__errand errand = {gpuc__run_leg, leg, exec->patches, exec->bytes,
                                         exec->callbacks > 0};
            GPUC__TRY(gpuc__queue_errand(stream, &errand));
            exec->legs_queued++;
            gpuc__forget_patches(exec);
        }
        if (leg->then == GPUC_CMD_RECORD)
            GPUC__TRY(gpuc__mark_record(leg->event, stream));
        if (leg->then == GPUC_CMD_WAIT)
            GPUC__TRY(gpuc__queue_wait_mark(stream, leg->event));
    }
    return GPUC_OK;
}

static void gpuc__cpu_exec_destroy(void *state)
{
    gpuc__cpu_exec *exec = (gpuc__cpu_exec *)state;
    const gpuc_host *host = exec->cpu->host;
    gpuc__apply_patches(exec, exec->patches);
    for (uint32_t i = 0; i < exec->node_count; i++) {
        if (exec->nodes[i].body)
            gpuc__schedule_clear(exec->nodes[i].body);
        gpuc__free(host, exec->nodes[i].body);
    }
    for (uint32_t i = 0; i < exec->leg_count; i++)
        gpuc__schedule_clear(&exec->legs[i].schedule);
    gpuc__free(host, exec->nodes);
    gpuc__free(host, exec->acts);
    gpuc__free(host, exec->places);
    gpuc__free(host, exec->legs);
    gpuc__free(host, exec);
}

static gpuc_status gpuc__add_schedule(gpuc__cpu_exec *exec, gpuc__schedule *schedule,
                                      const gpuc_graph_node *nodes, uint32_t first, uint32_t end)
{
    schedule->cpu = exec->cpu;
    schedule->acts = exec->acts + exec->act_count;
    GPUC__TRY(gpuc__schedule_build(schedule, nodes, first, end, exec->places));
    exec->act_count += schedule->act_count;
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_exec_fill(gpuc__cpu_exec *exec, const gpuc_graph_node *nodes,
                                       uint32_t count)
{
    const gpuc_host *host = exec->cpu->host;
    uint32_t events = 0;
    for (uint32_t i = 0; i < count; i++)
        events += gpuc__is_event(nodes[i].work.task);
    exec->nodes = GPUC__NEW(host, gpuc__cpu_node, count);
    exec->acts = (gpuc__act *)gpuc__allocate_dirty(host, count * sizeof *exec->acts);
    exec->places = GPUC__NEW(host, gpuc__act *, count);
    exec->legs = GPUC__NEW(host, gpuc__leg, events + 1);
    if (!exec->nodes || !exec->acts || !exec->places || !exec->legs)
        return GPUC_ERROR_MEMORY;
    exec->node_count = count;

    for (uint32_t first = 0, end = 0; end <= count; end++) {
        if (end < count && !gpuc__is_event(nodes[end].work.task))
            continue;
        gpuc__leg *leg = &exec->legs[exec->leg_count++];
        leg->exec = exec;
        if (end < count)
            exec->nodes[end].leg = leg;
        GPUC__TRY(gpuc__add_schedule(exec, &leg->schedule, nodes, first, end));
        first = end + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        gpuc__cpu_node *node = &exec->nodes[i];
        if (nodes[i].body_count || gpuc__is_conditional(nodes[i].work.task)) {
            node->body = GPUC__NEW(host, gpuc__schedule, 1);
            if (!node->body)
                return GPUC_ERROR_MEMORY;
            GPUC__TRY(gpuc__add_schedule(exec, node->body, nodes, i + 1,
                                         i + 1 + (uint32_t)nodes[i].body_count));
        }
        GPUC__TRY(gpuc__cpu_exec_set(exec, i, &nodes[i].work));
    }
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_exec_create(void *device, const gpuc_graph_node *nodes, uint32_t count,
                                         void **created)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    gpuc__cpu_exec *exec = GPUC__NEW(cpu->host, gpuc__cpu_exec, 1);
    if (!exec)
        return GPUC_ERROR_MEMORY;
    exec->cpu = cpu;
    gpuc__forget_patches(exec);
    const gpuc_status status = gpuc__cpu_exec_fill(exec, nodes, count);
    if (status)
        gpuc__cpu_exec_destroy(exec);
    else
        *created = exec;
    return status;
}

GPUC__SHARED const gpuc_graph_table *gpuc__cpu_graphs(void)
{
    static const gpuc_graph_table table = {sizeof table,          GPUC_ABI_VERSION,
                                           gpuc__cpu_exec_create, gpuc__cpu_exec_destroy,
                                           gpuc__cpu_exec_set,    gpuc__cpu_exec_launch};
    return &table;
}
