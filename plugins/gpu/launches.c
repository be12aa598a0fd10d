#include "planner.h"

#include <inttypes.h>

enum {
    ANY_VIEW = GPUC_USES_LIMIT | GPUC_USES_STRIDE,
    USER = GPUC_USES_FUNCTION | GPUC_USES_PARAMETER,
    COMBINING = ANY_VIEW | USER | GPUC_USES_OP | GPUC_USES_VALUE | GPUC_USES_MAP,
    TABLED = GPUC_USES_TABLE | GPUC_USES_TABLE_LIMIT | GPUC_USES_FAULT
};

enum {
    LOOKING = ANY_VIEW | GPUC_USES_TABLE | GPUC_USES_TABLE_LIMIT,
    ORDERING = LOOKING | GPUC_USES_DESCENDING,
    SPARSE = GPUC_USES_TABLE | GPUC_USES_VALUE | GPUC_USES_STEP
};

static const struct command {
    void (*plan)(gpu_planner *planner);
    uint64_t uses;     /* the options that it knows */
    bool writes_empty; /* it has a result even when there are no elements */
} commands[] = {
    [GPUC_CMD_MEMSET] = {gpu_plan_fill, ANY_VIEW | GPUC_USES_ROWS | GPUC_USES_VALUE, false},
    [GPUC_CMD_COPY] = {gpu_plan_copy, ANY_VIEW | GPUC_USES_ROWS, false},
    [GPUC_CMD_FILL] = {gpu_plan_fill, ANY_VIEW | GPUC_USES_VALUE, false},
    [GPUC_CMD_SEQUENCE] = {gpu_plan_sequence,
                           ANY_VIEW | GPUC_USES_VALUE | GPUC_USES_STEP | GPUC_USES_BATCH |
                               GPUC_USES_PERIOD | USER | TABLED,
                           false},
    [GPUC_CMD_RANDOM] = {gpu_plan_random, ANY_VIEW | GPUC_USES_RANDOM, false},
    [GPUC_CMD_CONVERT] = {gpu_plan_convert, ANY_VIEW | GPUC_USES_SATURATE, false},
    [GPUC_CMD_COMPUTE] = {gpu_plan_compute, ANY_VIEW | GPUC_USES_OP | GPUC_USES_VALUE, false},
    [GPUC_CMD_ADJACENT_DIFFERENCE] = {gpu_plan_adjacent_difference, ANY_VIEW, false},
    [GPUC_CMD_TRANSFORM] = {gpu_plan_transform, ANY_VIEW | USER, false},
    [GPUC_CMD_FOR_EACH] = {gpu_plan_for_each, ANY_VIEW | USER, false},
    [GPUC_CMD_REDUCE] = {gpu_plan_reduce, COMBINING, true},
    [GPUC_CMD_SCAN] = {gpu_plan_scan, COMBINING | GPUC_USES_EXCLUSIVE, false},
    [GPUC_CMD_REDUCE_SEGMENTS] = {gpu_plan_reduce_segments, COMBINING | TABLED, true},
    [GPUC_CMD_REDUCE_BY_KEY] = {gpu_plan_reduce_by_key, COMBINING | GPUC_USES_SECOND_DESTINATION,
                                true},
    [GPUC_CMD_SCAN_SEGMENTS] = {gpu_plan_any_scan, COMBINING | GPUC_USES_EXCLUSIVE | TABLED, true},
    [GPUC_CMD_SCAN_BY_KEY] = {gpu_plan_any_scan, COMBINING | GPUC_USES_EXCLUSIVE, false},
    [GPUC_CMD_PARTITION] = {gpu_plan_pack, ANY_VIEW | USER | GPUC_USES_INDICES, true},
    [GPUC_CMD_RUN_LENGTHS] = {gpu_plan_select, ANY_VIEW | USER | GPUC_USES_SECOND_DESTINATION,
                              true},
    [GPUC_CMD_SELECT] = {gpu_plan_select, ANY_VIEW | USER | GPUC_USES_INDICES, true},
    [GPUC_CMD_UNIQUE] = {gpu_plan_select, ANY_VIEW | USER | GPUC_USES_SECOND_DESTINATION, true},
    [GPUC_CMD_SORT] = {gpu_plan_sort,
                       ORDERING | GPUC_USES_INDICES | GPUC_USES_SECOND_DESTINATION |
                           GPUC_USES_FAULT,
                       true},
    [GPUC_CMD_MERGE] = {gpu_plan_merge, ORDERING | GPUC_USES_SECOND_DESTINATION, true},
    [GPUC_CMD_GATHER] = {gpu_plan_gather, LOOKING | GPUC_USES_FAULT, false},
    [GPUC_CMD_SCATTER] = {gpu_plan_scatter, LOOKING | GPUC_USES_FAULT | GPUC_USES_DISTINCT, false},
    [GPUC_CMD_HISTOGRAM] = {gpu_plan_histogram,
                            ANY_VIEW | GPUC_USES_TABLE | GPUC_USES_VALUE | GPUC_USES_STEP, true},
    [GPUC_CMD_LOWER_BOUND] = {gpu_plan_bound, ORDERING, false},
    [GPUC_CMD_UPPER_BOUND] = {gpu_plan_bound, ORDERING, false},
    [GPUC_CMD_SPMV] = {gpu_plan_spmv, SPARSE | GPUC_USES_STRIDE | GPUC_USES_OP | GPUC_USES_FAULT,
                       true},
    [GPUC_CMD_EXPAND] = {gpu_plan_search, SPARSE | GPUC_USES_SECOND_DESTINATION, false},
    [GPUC_CMD_RELAX] = {gpu_plan_search, SPARSE | GPUC_USES_SECOND_DESTINATION | GPUC_USES_OP,
                        false},
    [GPUC_CMD_HOOK] = {gpu_plan_hook, SPARSE, false},
    [GPUC_CMD_INTERSECT] = {gpu_plan_intersect, SPARSE, false},
    [GPUC_CMD_RANK] = {gpu_plan_rank, SPARSE | GPUC_USES_SECOND_DESTINATION, false},
};

static bool knows_types(const gpuc_task *task)
{
    for (int i = 0; i < GPUC_MAX_VIEWS; i++) {
        const gpuc_type type = task->operands[i].type;
#define IS_NUMBER(name, value, text, c_type) type == name ||
        if (!(GPUC_NUMBERS(IS_NUMBER) type == 0 || gpu_is_half(type) ||
              GPUC_TYPE_FAMILY(type) == GPUC_OPAQUE))
            return false;
    }
    return true;
}

gpuc_status gpu_list_launches(const gpu_target *target, const gpuc_work *work,
                              gpu_launches *launches)
{
    const gpuc_host *host = target->host;
    const gpuc_task *task = work->task;
    const size_t kind = task->kind;
    if (kind >= sizeof commands / sizeof *commands || !commands[kind].plan)
        return host->fail(GPUC_ERROR_UNSUPPORTED, "the plugin knows no command of kind %zu", kind);
    if (task->uses & ~commands[kind].uses || task->op > GPUC_SQUARE_ROOT || !knows_types(task))
        return host->fail(GPUC_ERROR_UNSUPPORTED,
                          "the command has an option, operator or type that is newer than the "
                          "plugin");

    gpu_planner planner = {target, task, work->scratch, work->fault, launches, false};
    launches->count = launches->variant_count = 0;
    launches->scratch_bytes = 0;
    if (task->count || commands[kind].writes_empty)
        commands[kind].plan(&planner);
    if (planner.too_large)
        return host->fail(GPUC_ERROR_UNSUPPORTED,
                          "%" PRIu64 " elements need too many blocks or launches of this shape",
                          task->count);
    return GPUC_OK;
}
