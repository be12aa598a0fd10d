/* Races between whole pieces of work: two streams, or two nodes of a graph, that touch the same
 * bytes with no event, edge or wait on the host between them. They are found from the order that
 * was asked for, whichever order they happened to run in. */
#include "queue.h"

#include <inttypes.h>
#include <stdio.h>

enum { TASKS_REMEMBERED = 1024 };

static task_id recent[TASKS_REMEMBERED];
static uint64_t recent_count;

/* The first address that one writes and the other touches, or 0. Atomics on both sides are fine. */
static uint64_t first_conflict(const footprint *a, const footprint *b)
{
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const extent *x = &a->items[i], *y = &b->items[j];
        uint64_t begin = larger(x->begin, y->begin);
        if (begin < smaller(x->end, y->end) && (x->written || y->written) &&
            !(x->strong && y->strong))
            return begin;
        if (x->end < y->end)
            i++;
        else
            j++;
    }
    return 0;
}

static bool plainly_precedes(const task *earlier, const task *later)
{
    return (earlier->seen_before && earlier->seen_before <= later->id) ||
           (earlier->stream == later->stream && earlier->launch != later->launch);
}

static void describe(const task *which, char *text, size_t room)
{
    int used = snprintf(text, room, "%s on stream %" PRIu64, which->name, which->stream);
    if (which->launch != which->id)
        snprintf(text + used, room - (size_t)used, ", node %zu of its graph", which->node);
}

static void report_hazard(const task *earlier, const task *latest, uint64_t address)
{
    char first[192], second[192];
    const region *memory = region_near(address);
    describe(earlier, first, sizeof first);
    describe(latest, second, sizeof second);
    report("unordered work: both touch offset %" PRIu64 " of an allocation of %" PRIu64
           " bytes, and one writes it\n  %s\n  %s\n  seed %" PRIu64,
           address - memory->base, memory->size, first, second, driver.seed);
}

bool has_hazard(task *latest)
{
    const task *suspects[TASKS_REMEMBERED];
    size_t count = 0;
    task_id oldest = latest->id;
    for (size_t i = smaller(recent_count, TASKS_REMEMBERED); i--;) {
        const task *earlier = queue_find(recent[i]);
        if (earlier && !plainly_precedes(earlier, latest)) {
            suspects[count++] = earlier;
            oldest = smaller(oldest, earlier->id);
        }
    }
    recent[recent_count++ % TASKS_REMEMBERED] = latest->id;
    uint64_t ancestor = count ? queue_mark_ancestors(latest, oldest) : 0;
    while (count--) {
        const task *earlier = suspects[count];
        uint64_t address =
            earlier->visit == ancestor ? 0 : first_conflict(&earlier->touched, &latest->touched);
        if (address) {
            report_hazard(earlier, latest, address);
            return true;
        }
    }
    return false;
}
