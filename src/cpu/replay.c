/* ---- Replaying a schedule ----
 *
 * Nothing tells how long a user's code takes, so a schedule is shared among threads if its last
 * replay took long enough for that to pay. */
#include "../base/system.h"
#include "schedule.h"

/* About what it takes to wake the threads, and for one to pass a unit to another. */
enum { GPUC__SHARING_NANOSECONDS = 20000, GPUC__UNIT_NANOSECONDS = 500 };

static bool gpuc__holds(const gpuc__act *act)
{
    bool set = false;
    for (size_t i = 0; i < act->as.condition.size; i++)
        set |= act->as.condition.address[i] != 0;
    return set;
}

static void gpuc__run_acts(const gpuc__schedule *schedule, uint32_t first, uint32_t end,
                           gpuc__workspace *workspace)
{
    for (const gpuc__act *act = schedule->acts + first, *stop = schedule->acts + end; act < stop;
         act++) {
        if (act->kind == GPUC__ACT_LOOP) {
            act->as.loop.call(&act->as.loop.span);
        } else if (act->kind == GPUC__ACT_CALLBACK) {
            act->as.callback.call(act->as.callback.user);
        } else if (act->kind == GPUC__ACT_TASK) {
            gpuc__cpu_execute(schedule->cpu, &act->as.work, workspace);
        } else if (act->kind != GPUC__ACT_NOTHING && gpuc__holds(act)) {
            do
                gpuc__replay(act->as.condition.body, workspace);
            while (act->kind == GPUC__ACT_WHILE && gpuc__holds(act));
        }
    }
}

/* The team's ticket is the next place to take from in the schedule's `ready`. */
typedef struct gpuc__sharing {
    gpuc__team team;
    gpuc__schedule *schedule;
    char apart[64 - sizeof(gpuc__schedule *)]; /* what is only read from what all write */
    uint32_t readied, finished;
} gpuc__sharing;

static void gpuc__make_ready(gpuc__sharing *sharing, uint32_t unit)
{
    const uint32_t place = __atomic_fetch_add(&sharing->readied, 1, __ATOMIC_RELAXED);
    gpuc__store(&sharing->schedule->ready[place], unit + 1);
}

/* A unit plus 1, or 0 if none is ready. */
static uint32_t gpuc__take_unit(gpuc__sharing *sharing)
{
    const gpuc__schedule *schedule = sharing->schedule;
    uint64_t place = gpuc__load(&sharing->team.ticket);
    for (;;) {
        const uint32_t taken =
            place < schedule->unit_count ? gpuc__load(&schedule->ready[place]) : 0;
        if (!taken || __atomic_compare_exchange_n(&sharing->team.ticket, &place, place + 1, true,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return taken;
    }
}

/* Runs a unit, and goes on with one of those that it frees. False if none was ready. */
static bool gpuc__run_units(gpuc__sharing *sharing, gpuc__workspace *workspace)
{
    const gpuc__schedule *schedule = sharing->schedule;
    uint32_t ran = 0;
    for (uint32_t next = gpuc__take_unit(sharing); next; ran++) {
        const gpuc__unit *unit = &schedule->units[next - 1];
        gpuc__run_acts(schedule, unit->first_act, unit[1].first_act, workspace);
        uint32_t spare = next = 0;
        for (uint32_t at = unit->first_follower; at < unit[1].first_follower; at++) {
            const uint32_t follower = schedule->followers[at];
            if (__atomic_sub_fetch(&schedule->units[follower].waiting, 1, __ATOMIC_ACQ_REL))
                continue;
            if (next) {
                gpuc__make_ready(sharing, follower);
                spare++;
            } else {
                next = follower + 1;
            }
        }
        if (spare && gpuc__load(&sharing->team.helpers) < schedule->cpu->pool.size)
            gpuc__pool_offer(&schedule->cpu->pool, &sharing->team, spare);
    }
    if (ran)
        __atomic_add_fetch(&sharing->finished, ran, __ATOMIC_RELEASE);
    return ran;
}

static bool gpuc__all_finished(gpuc__sharing *sharing)
{
    return gpuc__load(&sharing->finished) == sharing->schedule->unit_count;
}

/* A helper that finds nothing soon goes back to the pool, where a large node may want it. */
static void gpuc__help_replay(gpuc__team *team, void *workspace)
{
    gpuc__sharing *sharing = (gpuc__sharing *)team;
    for (uint32_t turns = 0; turns < GPUC__SPIN_TURNS / 2 && !gpuc__all_finished(sharing);
         gpuc__spin(&turns))
        if (gpuc__run_units(sharing, (gpuc__workspace *)workspace))
            turns = 0;
}

static void gpuc__replay_shared(gpuc__schedule *schedule, gpuc__workspace *workspace)
{
    gpuc__pool *pool = &schedule->cpu->pool;
    gpuc__sharing sharing = {.team = {.work = gpuc__help_replay, .open_ended = true},
                             .schedule = schedule};
    for (uint32_t unit = 0; unit < schedule->unit_count; unit++) {
        schedule->units[unit].waiting = schedule->units[unit].leaders;
        if (!schedule->units[unit].leaders)
            schedule->ready[sharing.readied++] = unit + 1;
    }
    if (sharing.readied > 1)
        gpuc__pool_offer(pool, &sharing.team, sharing.readied - 1);
    for (uint32_t turns = 0; !gpuc__all_finished(&sharing);) {
        if (gpuc__run_units(&sharing, workspace) || gpuc__pool_help(pool, workspace))
            turns = 0;
        else if (turns < 4 * GPUC__SPIN_TURNS)
            gpuc__spin(&turns);
        else
            gpuc__doze();
    }
    gpuc__pool_dismiss(pool, &sharing.team);
    memset(schedule->ready, 0, sharing.readied * sizeof *schedule->ready);
}

GPUC__SHARED void gpuc__replay(gpuc__schedule *schedule, gpuc__workspace *workspace)
{
    const uint64_t start = schedule->unit_count ? gpuc__nanoseconds() : 0;
    if (schedule->shared)
        gpuc__replay_shared(schedule, workspace);
    else
        gpuc__run_acts(schedule, 0, schedule->act_count, workspace);
    if (schedule->unit_count)
        schedule->shared =
            gpuc__nanoseconds() - start >
            GPUC__SHARING_NANOSECONDS + (uint64_t)GPUC__UNIT_NANOSECONDS * schedule->unit_count;
}
