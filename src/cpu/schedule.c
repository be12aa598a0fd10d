/* A path on which nothing forks or joins is a chain, and a chain's level is the most chains that
 * lead to it one after another. A unit is chains of one level, which cannot depend on one another,
 * so a fan of a million nodes takes a few atomic operations for each thread. */
#include "schedule.h"

enum { GPUC__UNITS_A_THREAD = 16 }; /* in one level */

/* What is worked out for a node, and for the level and the act that have its number. */
typedef struct gpuc__draft {
    uint32_t dependents, chain, level, unit;
    uint32_t level_width, level_taken, level_first_unit;
    uint32_t act_node;
} gpuc__draft;

typedef struct gpuc__drafting {
    const gpuc_graph_node *nodes; /* from the first on, which all indices here count from */
    uint32_t first, count;
    gpuc__draft *drafts;
} gpuc__drafting;

#define GPUC__EACH_MEMBER(node, drafting)             \
    for (uint32_t node = 0; node < (drafting)->count; \
         node += 1 + (uint32_t)(drafting)->nodes[node].body_count)

/* The draft of a node's dependency, or NULL if that is outside the schedule. */
static gpuc__draft *gpuc__dependency_draft(const gpuc__drafting *drafting, uint32_t node,
                                           size_t which)
{
    const uint32_t other = drafting->nodes[node].dependencies[which];
    return other < drafting->first ? NULL : &drafting->drafts[other - drafting->first];
}

static void gpuc__find_chains(const gpuc__drafting *drafting)
{
    gpuc__draft *drafts = drafting->drafts;
    GPUC__EACH_MEMBER (node, drafting)
        for (size_t i = 0; i < drafting->nodes[node].dependency_count; i++) {
            gpuc__draft *other = gpuc__dependency_draft(drafting, node, i);
            if (other)
                other->dependents++;
        }
    GPUC__EACH_MEMBER (node, drafting) {
        gpuc__draft *draft = &drafts[node];
        draft->chain = node;
        for (size_t i = 0; i < drafting->nodes[node].dependency_count; i++) {
            const gpuc__draft *other = gpuc__dependency_draft(drafting, node, i);
            if (!other)
                continue;
            const bool goes_on =
                drafting->nodes[node].dependency_count == 1 && other->dependents == 1;
            draft->chain = goes_on ? other->chain : node;
            draft->level = (uint32_t)gpuc__max(draft->level, other->level + !goes_on);
        }
        drafts[draft->level].level_width += draft->chain == node;
    }
}

/* Returns how many units there are, and whether any level has two. */
static uint32_t gpuc__find_units(const gpuc__drafting *drafting, uint32_t threads, bool *forks)
{
    gpuc__draft *drafts = drafting->drafts;
    const uint64_t most = threads > 1 ? GPUC__UNITS_A_THREAD * threads : 1;
    uint32_t units = 0, levels = 0;
    for (; levels < drafting->count && drafts[levels].level_width; levels++) {
        drafts[levels].level_first_unit = units;
        units += (uint32_t)gpuc__min(drafts[levels].level_width, most);
    }
    GPUC__EACH_MEMBER (node, drafting) {
        gpuc__draft *level = &drafts[drafts[node].level];
        const uint64_t width = level->level_width;
        drafts[node].unit =
            drafts[node].chain != node
                ? drafts[drafts[node].chain].unit
                : level->level_first_unit +
                      (uint32_t)(level->level_taken++ * gpuc__min(width, most) / width);
    }
    *forks = units > levels;
    return units;
}

static void gpuc__place_acts(gpuc__schedule *schedule, const gpuc__drafting *drafting,
                             gpuc__act **places)
{
    gpuc__unit *units = schedule->units;
    GPUC__EACH_MEMBER (node, drafting)
        units[drafting->drafts[node].unit + 1].first_act++;
    for (uint32_t unit = 0; unit < schedule->unit_count; unit++)
        units[unit + 1].first_act += units[unit].first_act;
    GPUC__EACH_MEMBER (node, drafting) {
        gpuc__unit *unit = &units[drafting->drafts[node].unit];
        const uint32_t act = unit->first_act + unit->waiting++;
        drafting->drafts[act].act_node = node;
        places[drafting->first + node] = &schedule->acts[act];
    }
    schedule->act_count = units[schedule->unit_count].first_act;
}

/* Goes through the distinct edges between units: once to count them, and again to list them from
 * the back. Meanwhile `ready` has the last unit that each was seen to lead to. */
static void gpuc__visit_unit_edges(gpuc__schedule *schedule, const gpuc__drafting *drafting)
{
    gpuc__unit *units = schedule->units;
    for (uint32_t unit = schedule->unit_count; unit--;)
        for (uint32_t act = units[unit].first_act; act < units[unit + 1].first_act; act++) {
            const uint32_t node = drafting->drafts[act].act_node;
            for (size_t i = 0; i < drafting->nodes[node].dependency_count; i++) {
                const gpuc__draft *other = gpuc__dependency_draft(drafting, node, i);
                if (!other || other->unit == unit || schedule->ready[other->unit] == unit)
                    continue;
                schedule->ready[other->unit] = unit;
                if (schedule->followers) {
                    schedule->followers[--units[other->unit].first_follower] = unit;
                } else {
                    units[other->unit].first_follower++;
                    units[unit].leaders++;
                }
            }
        }
    memset(schedule->ready, 0, schedule->unit_count * sizeof *schedule->ready);
}

static gpuc_status gpuc__connect_units(gpuc__schedule *schedule, const gpuc__drafting *drafting)
{
    const gpuc_host *host = schedule->cpu->host;
    gpuc__unit *units = schedule->units;
    schedule->ready = GPUC__NEW(host, uint32_t, schedule->unit_count);
    if (!schedule->ready)
        return GPUC_ERROR_MEMORY;
    gpuc__visit_unit_edges(schedule, drafting);
    for (uint32_t unit = 0; unit < schedule->unit_count; unit++)
        units[unit + 1].first_follower += units[unit].first_follower;
    schedule->followers = GPUC__NEW(host, uint32_t, units[schedule->unit_count].first_follower);
    if (!schedule->followers)
        return GPUC_ERROR_MEMORY;
    gpuc__visit_unit_edges(schedule, drafting);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__schedule_build(gpuc__schedule *schedule,
                                              const gpuc_graph_node *nodes, uint32_t first,
                                              uint32_t end, gpuc__act **places)
{
    const gpuc_host *host = schedule->cpu->host;
    const gpuc__drafting drafting = {nodes + first, first, end - first,
                                     GPUC__NEW(host, gpuc__draft, end - first)};
    if (!drafting.drafts)
        return GPUC_ERROR_MEMORY;
    gpuc__find_chains(&drafting);
    schedule->unit_count =
        gpuc__find_units(&drafting, schedule->cpu->pool.size + 1, &schedule->shared);
    schedule->units = GPUC__NEW(host, gpuc__unit, schedule->unit_count + 1);
    gpuc_status status = GPUC_ERROR_MEMORY;
    if (schedule->units) {
        gpuc__place_acts(schedule, &drafting, places);
        status = schedule->shared ? gpuc__connect_units(schedule, &drafting) : GPUC_OK;
    }
    if (!schedule->shared)
        schedule->unit_count = 0;
    gpuc__free(host, drafting.drafts);
    return status;
}

GPUC__SHARED void gpuc__schedule_clear(gpuc__schedule *schedule)
{
    gpuc__free(schedule->cpu->host, schedule->units);
    gpuc__free(schedule->cpu->host, schedule->followers);
    gpuc__free(schedule->cpu->host, schedule->ready);
}
