/* Runs the families: which trials a sweep has, how a command reaches the device, and the report. */
#include "../support/tap.h"
#include "conformance.h"

#include <inttypes.h>

enum { KI = 1024, MAX_TRIALS = 256 };

/* `many_tiles` is more than 32 GPU tiles from "small" on, several tiles for each CPU thread from
 * "normal" on, and more than one wave of a big card in "large". */
static const budget budgets[] = {
    {"tiny", 0, 0, 1, 2 * KI, 9 * KI, 0, false},
    {"small", 4, 16 * KI, 4, 32 * KI, 540 * KI, 0, false},
    {"normal", 256, 128 * KI, 4, 256 * KI, 2048 * KI, 1, false},
    {"large", 16 * KI, 1024 * KI, 8, 2048 * KI, 20 * KI *KI, 1, true},
};

settings suite;
conditions trial;

static family *families; /* sorted by name */

static struct {
    char name[200];
    conditions trials[MAX_TRIALS];
    size_t count, begun;
    uint64_t seed;
    bool failed, fault_expected;
} sweep;

/* The exec that the EXEC_SET route keeps rewriting. */
static gpuc_exec *standing_exec;
static gpuc_node standing_node;

const budget *budget_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(budgets); i++)
        if (strcmp(budgets[i].name, name) == 0)
            return &budgets[i];
    return NULL;
}

const char *name_of(gpuc_type type)
{
    static char names[4][32];
    static size_t turn;
    if (!is_struct(type))
        return type ? gpuc_type_name(type) : "nothing";
    char *name = names[turn++ % LENGTH(names)];
    snprintf(name, sizeof *names, "%zu-byte structs", size_of(type));
    return name;
}

void family_register(family *entry)
{
    family **link = &families;
    while (*link && strcmp((*link)->name, entry->name) < 0)
        link = &(*link)->next;
    entry->next = *link;
    *link = entry;
}

/* ---- Failures ---- */

static void note_trial(void)
{
    static const char *const placements[] = {"aligned", "shifted", "no guards"};
    static const char *const holdings[] = {"", ", held count inside", ", held count 0",
                                           ", held count past the end"};
    static const char *const routes[] = {"a stream", "a new graph", "gpuc_exec_set",
                                         "a stream with given scratch"};
    tap_note("--size %s --seed %" PRIu64 " --only '%s'", suite.budget->name, suite.seed,
             sweep.name);
    tap_note("  trial %zu: count %" PRIu64 ", %s%s%s%s%s%s%s, by %s", sweep.begun, trial.count,
             placements[trial.placement], trial.strided ? ", strided" : "", holdings[trial.holding],
             trial.table_holding ? ", tables with" : "",
             holdings[trial.table_holding] + (trial.table_holding != NOT_HELD),
             trial.in_place ? ", in place if it can be" : "",
             trial.memory == GPUC_MEMORY_HOST ? ", page-locked" : "", routes[trial.route]);
}

bool require(bool condition, const char *format, ...)
{
    if (condition)
        return true;
    char text[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!sweep.failed)
        note_trial();
    tap_note("  %s", text);
    sweep.failed = true;
    return false;
}

bool succeeded(gpuc_status status, const char *call)
{
    return !status || require(false, "%s gave %d: %s", call, status, gpuc_last_error());
}

void needed(gpuc_status status, const char *call)
{
    if (!succeeded(status, call))
        tap_give_up(sweep.name, "the suite cannot go on");
}

void *need_memory(size_t bytes)
{
    void *memory = malloc(bytes + 1);
    if (!memory)
        tap_give_up(sweep.name, "out of host memory");
    return memory;
}

/* ---- Trials ---- */

static conditions *plan_trial(uint64_t count)
{
    static const route routes[] = {STREAM, STREAM, GIVEN_SCRATCH, EXEC_SET, EXEC_SET, NEW_GRAPH};
    static const holding holdings[] = {HELD_INSIDE, HELD_INSIDE, HELD_INSIDE, HELD_ZERO,
                                       HELD_PAST_END};
    conditions *next = &sweep.trials[sweep.count++];
    *next = (conditions){.count = count};
    next->placement = (placement)pick(3);
    next->route = PICK_FROM(routes);
    next->in_place = one_in(3);
    next->table_holding = count < 64 * KI && one_in(4) ? PICK_FROM(holdings) : NOT_HELD;
    next->memory = count < 64 * KI && one_in(16) ? GPUC_MEMORY_HOST : GPUC_MEMORY_DEVICE;
    return next;
}

/* Even in its logarithm. Half are next to a multiple of a power of two, as all tiles are. */
static uint64_t sample_count(uint64_t least)
{
    uint64_t power = suite.budget->sampled / 2;
    for (uint64_t halvings = pick(10); halvings && power > least; halvings--)
        power /= 2;
    return one_in(2) ? power + pick(power) : power + pick(9) * (power / 8) + pick(3) - 1;
}

static void plan_boundaries(uint64_t highest)
{
    for (uint64_t count = 0; count <= 2 && count <= highest + 1; count++)
        plan_trial(count);
    for (uint64_t power = 4; power <= highest; power *= 2)
        for (uint64_t count = power - 1; count <= power + 1; count++)
            plan_trial(count);
}

static void plan_samples(void)
{
    for (uint64_t i = 0; i < suite.budget->samples; i++) {
        plan_trial(sample_count(suite.budget->all_boundaries + 4));
        conditions *awkward = plan_trial(sample_count(4) / 2);
        const uint64_t turn = (sweep.seed + i) % 4;
        awkward->strided = turn < 2;
        awkward->holding = turn == 0 ? NOT_HELD : turn < 3 ? HELD_INSIDE : HELD_PAST_END;
        if (turn == 3)
            plan_trial(sample_count(4) / 4)->holding = HELD_ZERO;
    }
}

static void plan_rare(void)
{
    plan_trial(pick(3));
    plan_trial(3 + pick(300));
    plan_trial(suite.budget->sampled / 8 + pick(suite.budget->sampled / 8));
    plan_trial(sample_count(4) / 4)->holding = HELD_INSIDE;
    plan_trial(sample_count(4) / 4)->strided = true;
}

static void plan_many_tiles(void)
{
    const uint64_t count = suite.budget->many_tiles;
    plan_trial(count + pick(count / 16))->in_place = false;
    conditions *second = plan_trial(count / 2 + pick(count / 2));
    second->in_place = true;
    second->holding = one_in(2) ? HELD_INSIDE : NOT_HELD;
}

static uint64_t hash_of(const char *name, uint64_t hash)
{
    for (; *name; name++) {
        random_seed(hash + (uint8_t)*name);
        hash = random_bits();
    }
    return hash;
}

void sweep_begin(depth how, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sweep.name, sizeof sweep.name, format, arguments);
    va_end(arguments);
    sweep.count = sweep.begun = 0;
    sweep.failed = false;
    if (suite.only && !strstr(sweep.name, suite.only))
        return;

    sweep.seed = hash_of(sweep.name, suite.seed);
    if (how >= RARE &&
        (!suite.rare || hash_of(sweep.name, 0) % suite.rare != suite.seed % suite.rare))
        return;
    random_seed(sweep.seed);
    if (how == RARE) {
        plan_rare();
        return;
    }
    if (how == ONCE || how == RARE_ONCE) {
        sweep.trials[sweep.count++] = (conditions){0};
        return;
    }
    plan_boundaries(how == DEEP ? suite.budget->deep_boundaries : suite.budget->all_boundaries);
    plan_samples();
    if (how == DEEP)
        plan_many_tiles();
}

bool sweep_next(void)
{
    release_operands();
    sweep.fault_expected = false;
    if (sweep.begun < sweep.count && !sweep.failed) {
        trial = sweep.trials[sweep.begun++];
        random_seed(sweep.seed + sweep.begun);
        return true;
    }
    if (sweep.count)
        tap_ok(!sweep.failed, "%s", sweep.name);
    return false;
}

/* ---- Checking a command ---- */

static bool instantiate_alone(gpuc_command command, gpuc_exec **exec, gpuc_node *node)
{
    gpuc_graph *graph;
    NEED(gpuc_graph_create(suite.device, &graph));
    const bool made = MUST(gpuc_graph_add(graph, command, NULL, 0, node)) &&
                      MUST(gpuc_graph_instantiate(graph, exec));
    gpuc_graph_release(graph);
    return made;
}

static bool submit_with_scratch(gpuc_stream *stream, gpuc_command command, gpuc_view scratch)
{
    const gpuc_view too_little = gpuc_view_slice(scratch, 0, scratch.count - 1);
    const bool queued =
        MUST(gpuc_stream_set_scratch(stream, too_little)) &&
        require(gpuc_submit(stream, command) != GPUC_OK, "too little scratch is accepted") &&
        MUST(gpuc_stream_set_scratch(stream, scratch)) && MUST(gpuc_submit(stream, command));
    expect_anything_in(scratch);
    return MUST(gpuc_stream_set_scratch(stream, (gpuc_view){0})) && queued;
}

/* Absent unless the route gives scratch and the command needs some. */
static gpuc_view scratch_for(gpuc_command command)
{
    gpuc_command_info info = {0};
    if (trial.route != GIVEN_SCRATCH || !MUST(gpuc_command_check(suite.device, command, &info)) ||
        !info.scratch_bytes)
        return (gpuc_view){0};
    const conditions drawn = trial;
    trial.placement = ALIGNED;
    trial.memory = GPUC_MEMORY_DEVICE;
    const gpuc_view scratch = dense_operand(GPUC_U8, info.scratch_bytes);
    trial = drawn;
    return scratch;
}

/* Every route uses the default stream, so scratch is as dirty as the command before left it. */
static bool queue_by_route(gpuc_command command, gpuc_view scratch)
{
    gpuc_stream *stream = gpuc_device_stream(suite.device);
    if (scratch.buffer)
        return submit_with_scratch(stream, command, scratch);
    if (trial.route == STREAM || trial.route == GIVEN_SCRATCH)
        return MUST(gpuc_submit(stream, command));
    if (trial.route == EXEC_SET)
        return (standing_exec || instantiate_alone(command, &standing_exec, &standing_node)) &&
               MUST(gpuc_exec_set(standing_exec, standing_node, command)) &&
               MUST(gpuc_exec_launch(standing_exec, stream));
    gpuc_exec *exec = NULL;
    const bool queued =
        instantiate_alone(command, &exec, NULL) && MUST(gpuc_exec_launch(exec, stream));
    gpuc_exec_release(exec);
    return queued;
}

static void count_staging(family *owner, gpuc_command command)
{
    gpuc_command_info info;
    owner->commands++;
    if (MUST(gpuc_command_check(suite.device, command, &info)) && info.staged && !owner->staged++)
        snprintf(owner->reason, sizeof owner->reason, "%.*s", (int)strcspn(info.reason, "\n"),
                 info.reason);
}

void expect(gpuc_command command)
{
    family *owner = families;
    while (owner && !(owner->reference && owner->kind == command.kind))
        owner = owner->next;
    if (owner && suite.report_staging)
        count_staging(owner, command);
    if (owner)
        owner->reference(&command);
    else
        require(false, "no family has a reference for kind %d", command.kind);
}

void expect_fault(void)
{
    sweep.fault_expected = true;
}

/* The reads that follow would fail if the fault came twice, or if one came unexpected. */
void collect_fault(void)
{
    if (!sweep.fault_expected)
        return;
    sweep.fault_expected = false;
    const gpuc_status status = gpuc_stream_wait(gpuc_device_stream(suite.device));
    require(status == GPUC_ERROR_RANGE, "the wait after a fault gave %d", status);
}

void check(gpuc_command command)
{
    const gpuc_view scratch = scratch_for(command);
    upload();
    if (queue_by_route(command, scratch)) {
        expect(command);
        compare();
        MUST(gpuc_stream_wait(gpuc_device_stream(suite.device)));
    }
}

gpuc_graph *chain_of(const gpuc_command *commands, size_t count, gpuc_node *nodes)
{
    gpuc_graph *graph;
    gpuc_node last = 0;
    NEED(gpuc_graph_create(suite.device, &graph));
    for (size_t i = 0; i < count; i++) {
        NEED(gpuc_graph_add(graph, commands[i], (gpuc_node[]){last}, i != 0, &last));
        if (nodes)
            nodes[i] = last;
    }
    return graph;
}

gpuc_exec *exec_of(const gpuc_command *commands, size_t count, gpuc_node *nodes)
{
    gpuc_graph *graph = chain_of(commands, count, nodes);
    gpuc_exec *exec;
    NEED(gpuc_graph_instantiate(graph, &exec));
    gpuc_graph_release(graph);
    return exec;
}

/* ---- The whole suite ---- */

static void run_family(const char *name)
{
    const family *found = families;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    if (found)
        found->cases();
    else
        tap_ok(false, "there is a family named %s", name);
}

static void report_staging(void)
{
    uint64_t commands = 0, staged = 0;
    for (const family *each = families; each; each = each->next) {
        commands += each->commands;
        staged += each->staged;
        if (each->staged)
            printf("# staged %s, %" PRIu64 " of %" PRIu64 ": %s\n", each->name, each->staged,
                   each->commands, each->reason);
    }
    printf("# %" PRIu64 " of %" PRIu64 " commands were staged through the CPU\n", staged, commands);
}

int conform(settings chosen)
{
    const gpuc_device_info *info = gpuc_device_describe(chosen.device);
    printf("# %s: %.*s, with the template %s\n", info->id, (int)strcspn(info->name, "\n"),
           info->name, info->template_name);
    suite = chosen;
    if (suite.rare == DEFAULT_RARE)
        suite.rare = suite.only ? 1 : suite.budget->rare;
    for (size_t i = 0; i < suite.family_count; i++)
        run_family(suite.families[i]);
    for (const family *each = families; each && !suite.family_count; each = each->next)
        if (!suite.except || strcmp(each->name, suite.except) != 0)
            each->cases();
    gpuc_exec_release(standing_exec);
    standing_exec = NULL;
    if (!tap_count)
        tap_ok(false, "some sweep has the name that was asked for");
    if (suite.report_staging)
        report_staging();
    return tap_done();
}
