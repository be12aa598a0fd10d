#include "pool.h"

/* Needs the mutex. */
static void gpuc__withdraw(gpuc__pool *pool, gpuc__team *team)
{
    gpuc__team **link = &pool->teams;
    while (*link && *link != team)
        link = &(*link)->next;
    if (*link)
        gpuc__store(link, team->next);
}

/* Returns with the mutex held, when there is a team or the pool is stopping. It spins for a while
 * before it sleeps, since commands tend to come in runs. */
static void gpuc__await_team(gpuc__pool *pool)
{
    for (;;) {
        for (uint32_t turns = 0; turns < GPUC__SPIN_TURNS; gpuc__spin(&turns)) {
            if (!gpuc__load(&pool->teams) || pthread_mutex_trylock(&pool->mutex))
                continue;
            if (pool->teams)
                return;
            pthread_mutex_unlock(&pool->mutex);
        }
        pthread_mutex_lock(&pool->mutex);
        if (!pool->teams && !pool->stopping) {
            pool->sleeping++;
            pthread_cond_wait(&pool->posted, &pool->mutex);
            pool->sleeping--;
        }
        if (pool->teams || pool->stopping)
            return;
        pthread_mutex_unlock(&pool->mutex);
    }
}

/* Needs the mutex, and lets go of it. False if there is no team. */
static bool gpuc__join_team(gpuc__pool *pool, gpuc__team *team, void *workspace)
{
    if (team) {
        __atomic_add_fetch(&team->helpers, 1, __ATOMIC_RELAXED);
        if (!--team->seats)
            gpuc__withdraw(pool, team);
    }
    pthread_mutex_unlock(&pool->mutex);
    if (!team)
        return false;
    team->work(team, workspace);
    __atomic_sub_fetch(&team->helpers, 1, __ATOMIC_RELEASE);
    return true;
}

static __thread uint32_t gpuc__own_number;

GPUC__SHARED uint32_t gpuc__worker_number(void)
{
    return gpuc__own_number;
}

static void *gpuc__work(void *argument)
{
    const gpuc__worker *worker = (const gpuc__worker *)argument;
    gpuc__own_number = (uint32_t)(worker - worker->pool->workers) + 1;
    do
        gpuc__await_team(worker->pool);
    while (gpuc__join_team(worker->pool, worker->pool->teams, worker->workspace));
    return NULL;
}

GPUC__SHARED bool gpuc__pool_help(gpuc__pool *pool, void *workspace)
{
    if (!gpuc__load(&pool->teams) || pthread_mutex_trylock(&pool->mutex))
        return false;
    gpuc__team *team = pool->teams;
    while (team && team->open_ended)
        team = team->next;
    return gpuc__join_team(pool, team, workspace);
}

/* Needs the mutex. The work gets done without the workers that cannot start. */
static void gpuc__start_workers(gpuc__pool *pool, uint32_t wanted)
{
    for (; pool->started < wanted; pool->started++) {
        gpuc__worker *worker = &pool->workers[pool->started];
        if (gpuc__thread_start(&worker->thread, gpuc__work, worker)) {
            gpuc__log(pool->host, GPUC_LOG_WARNING, "working with %u threads: %s",
                      pool->started + 1, gpuc_last_error());
            return;
        }
    }
}

GPUC__SHARED void gpuc__pool_offer(gpuc__pool *pool, gpuc__team *team, uint32_t seats)
{
    pthread_mutex_lock(&pool->mutex);
    gpuc__withdraw(pool, team);
    team->seats = (uint32_t)gpuc__min((uint64_t)team->seats + seats, pool->size);
    gpuc__start_workers(pool,
                        (uint32_t)gpuc__min(team->seats + gpuc__load(&team->helpers), pool->size));
    const uint32_t awake = pool->started - pool->sleeping;
    const bool wake = pool->sleeping && (awake < team->seats || pool->teams);
    team->next = pool->teams;
    gpuc__store(&pool->teams, team);
    pthread_mutex_unlock(&pool->mutex);
    if (wake)
        pthread_cond_broadcast(&pool->posted);
}

GPUC__SHARED void gpuc__pool_dismiss(gpuc__pool *pool, gpuc__team *team)
{
    pthread_mutex_lock(&pool->mutex);
    gpuc__withdraw(pool, team);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t turns = 0; gpuc__load(&team->helpers);)
        gpuc__spin(&turns);
}

GPUC__SHARED void gpuc__pool_run(gpuc__pool *pool, gpuc__team *team, void *workspace)
{
    const bool shared = team->seats && pool->size;
    if (shared)
        gpuc__pool_offer(pool, team, 0);
    team->work(team, workspace);
    if (shared)
        gpuc__pool_dismiss(pool, team);
}

GPUC__SHARED gpuc_status gpuc__pool_create(gpuc__pool *pool, const gpuc_host *host, uint32_t size,
                                           size_t workspace_bytes)
{
    memset(pool, 0, sizeof *pool);
    pool->host = host;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pool->workers = GPUC__NEW(host, gpuc__worker, size);
    for (; pool->workers && pool->size < size; pool->size++) {
        gpuc__worker *worker = &pool->workers[pool->size];
        worker->pool = pool;
        worker->workspace = gpuc__allocate_dirty(host, workspace_bytes);
        if (!worker->workspace)
            return GPUC_ERROR_MEMORY;
    }
    return pool->workers ? GPUC_OK : GPUC_ERROR_MEMORY;
}

GPUC__SHARED void gpuc__pool_destroy(gpuc__pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->size; i++) {
        if (i < pool->started)
            pthread_join(pool->workers[i].thread, NULL);
        gpuc__free(pool->host, pool->workers[i].workspace);
    }
    gpuc__free(pool->host, pool->workers);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->mutex);
}
