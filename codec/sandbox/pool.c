#include "codec/sandbox/pool.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDLE_HELPER_BYTES (8 * FV_MIB) /* at most: its own pages, and the heap that it keeps */
#define LEAST_HEADROOM (16 * FV_MIB)
#define MOST_HEADROOM (256 * FV_MIB)

enum { CALLERS_PER_SPARE = 8, MOST_HELPERS = 64 };

typedef TAILQ_HEAD(HelperList, FvHelper) HelperList;

struct FvHelperPool {
    FvHelperPoolOptions options;
    int most_helpers, spares; /* the first does not count the second */
    FvSharedCache shared;
    atomic_uint_least64_t last_input;
    atomic_size_t started, canceled, failed;

    pthread_mutex_t lock; /* guards the rest, and what FvHelper calls the pool's own */
    HelperList idle;      /* the last used first */
    HelperList busy;
    int bound_count, spare_count;
};

/* ---- Spares ---- */

static FvHelper *start_helper(FvHelperPool *pool, FvFormat specialty, FvError *error)
{
    FvHelper *helper = fv_helper_start(specialty, error);
    pool->started += helper != NULL;
    return helper;
}

/* A failure is left to the job that finds no spare. Takes the lock, and drops it for each start. */
static void start_spares(FvHelperPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    for (bool started = true; started && pool->spare_count < pool->spares;) {
        pool->spare_count++;
        pthread_mutex_unlock(&pool->lock);
        FvHelper *helper = start_helper(pool, FV_FORMAT_DEFAULT, &(FvError){0});
        pthread_mutex_lock(&pool->lock);
        started = helper != NULL;
        if (started)
            TAILQ_INSERT_TAIL(&pool->idle, helper, link);
        else
            pool->spare_count--;
    }
    pthread_mutex_unlock(&pool->lock);
}

FvHelperPool *fv_helper_pool_start(const FvHelperPoolOptions *options, FvError *error)
{
    FvHelperPool *pool = fv_calloc(sizeof *pool, error);
    if (!pool)
        return NULL;
    int affordable = (int)FV_MIN(options->memory / 4 / IDLE_HELPER_BYTES, MOST_HELPERS);
    *pool = (FvHelperPool){.options = *options,
                           .most_helpers = FV_MAX(affordable, options->callers),
                           .spares = FV_DIV_UP(options->callers, CALLERS_PER_SPARE),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&pool->idle);
    TAILQ_INIT(&pool->busy);
    fv_shared_cache_init(&pool->shared, options->memory / 4 * 3);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, a dead helper's id could go to another process */
    start_spares(pool);
    return pool;
}

void fv_helper_pool_stop(FvHelperPool *pool)
{
    if (!pool)
        return;
    for (FvHelper *helper = TAILQ_FIRST(&pool->idle), *next; helper; helper = next) {
        next = TAILQ_NEXT(helper, link);
        fv_helper_stop(helper);
    }
    fv_shared_cache_clear(&pool->shared);
    free(pool);
}

/* ---- Lending ---- */

static bool serves(const FvHelper *helper, const char *client)
{
    return helper->is_bound && strcmp(helper->client, client) == 0;
}

/* 0 for one that will not do. */
static int fitness(const FvHelper *helper, const char *client, uint64_t input)
{
    if (!serves(helper, client))
        return helper->is_bound ? 0 : 1;
    if (input && helper->input == input)
        return 4;
    return helper->input ? 2 : 3;
}

static FvHelper *take_best(FvHelperPool *pool, const char *client, FvFormat specialty,
                           uint64_t input)
{
    FvHelper *best = NULL, *helper;
    int its_fitness = 0;
    TAILQ_FOREACH(helper, &pool->idle, link)
    if (helper->specialty == specialty && fitness(helper, client, input) > its_fitness)
        its_fitness = fitness(best = helper, client, input);
    if (best) {
        TAILQ_REMOVE(&pool->idle, best, link);
        --*(best->is_bound ? &pool->bound_count : &pool->spare_count);
    }
    return best;
}

/* A client never waits for another, so that one's slow header holds up nobody else. */
static bool must_wait(const FvHelperPool *pool, const char *client, size_t unbooked_bytes)
{
    bool has_its_turn = false;
    size_t total = unbooked_bytes;
    const FvHelper *helper;
    TAILQ_FOREACH(helper, &pool->busy, link)
    {
        total += helper->unbooked_bytes;
        has_its_turn |= helper->unbooked_bytes && serves(helper, client);
    }
    return unbooked_bytes && has_its_turn && total > pool->options.memory;
}

/* Under the lock, which it drops to start or stop a process. */
static FvHelper *find_or_start(FvHelperPool *pool, const char *client, FvFormat specialty,
                               uint64_t input, FvError *error)
{
    FvHelper *helper;
    while ((helper = take_best(pool, client, specialty, input)) && fv_helper_has_ended(helper)) {
        pool->failed++;
        fv_helper_stop(helper);
    }
    if (helper)
        return helper;
    pthread_mutex_unlock(&pool->lock);
    helper = start_helper(pool, specialty, error);
    pthread_mutex_lock(&pool->lock);
    return helper;
}

FvHelper *fv_helper_borrow(const FvSandbox *sandbox, FvFormat format, uint64_t input,
                           size_t unbooked_bytes, FvError *error)
{
    FvHelperPool *pool = sandbox->helpers;
    FvFormat specialty = fv_format_info(format)->load ? format : FV_FORMAT_DEFAULT;
    pthread_mutex_lock(&pool->lock);
    FvHelper *helper = find_or_start(pool, sandbox->client, specialty, input, error);
    if (helper) {
        helper->is_bound = true;
        snprintf(helper->client, sizeof helper->client, "%s", sandbox->client);
        pool->bound_count++;
        TAILQ_INSERT_TAIL(&pool->busy, helper, link);
        while (must_wait(pool, sandbox->client, unbooked_bytes) &&
               fv_cancel_check(sandbox->cancel, error)) {
            pthread_mutex_unlock(&pool->lock);
            usleep(1000);
            pthread_mutex_lock(&pool->lock);
        }
        helper->unbooked_bytes = unbooked_bytes;
    }
    pthread_mutex_unlock(&pool->lock);
    return helper;
}

/* Gives the helper that has to go, if any. */
static FvHelper *take_back(FvHelperPool *pool, FvHelper *helper)
{
    TAILQ_REMOVE(&pool->busy, helper, link);
    helper->unbooked_bytes = 0;
    if (helper->health == FV_HELPER_HEALTHY) {
        TAILQ_INSERT_HEAD(&pool->idle, helper, link);
        if (pool->bound_count <= pool->most_helpers)
            return NULL;
        helper = TAILQ_LAST(&pool->idle, HelperList);
        while (!helper->is_bound)
            helper = TAILQ_PREV(helper, HelperList, link);
        TAILQ_REMOVE(&pool->idle, helper, link);
    }
    pool->bound_count--;
    return helper;
}

bool fv_helper_use(const FvSandbox *sandbox, FvHelper *helper, FvHelperCall *call,
                   uint64_t open_input, FvError *error)
{
    FvHelperPool *pool = sandbox->helpers;
    if (!fv_failed(error)) {
        bool done = fv_helper_call(helper, call, pool->options.memory, sandbox->cancel, error);
        helper->input = done ? open_input : 0;
    }
    pool->canceled += helper->health == FV_HELPER_CANCELED;
    pool->failed += helper->health == FV_HELPER_FAILED;
    if (helper->health == FV_HELPER_FAILED && pool->options.on_failure)
        pool->options.on_failure(error->detail);

    pthread_mutex_lock(&pool->lock);
    FvHelper *surplus = take_back(pool, helper);
    pthread_mutex_unlock(&pool->lock);
    if (surplus)
        fv_helper_stop(surplus);
    start_spares(pool);
    return !fv_failed(error);
}

/* ---- The rest ---- */

uint64_t fv_helper_pool_name_input(FvHelperPool *pool)
{
    return ++pool->last_input;
}

void fv_helper_pool_retire_input(FvHelperPool *pool, uint64_t input)
{
    FvHelper *helper;
    pthread_mutex_lock(&pool->lock);
    TAILQ_FOREACH(helper, &pool->idle, link)
    if (helper->input == input) {
        helper->input = 0;
        fv_helper_close_input(helper);
    }
    pthread_mutex_unlock(&pool->lock);
}

FvSharedCache *fv_helper_pool_shared(FvHelperPool *pool)
{
    return &pool->shared;
}

size_t fv_helper_pool_memory(const FvHelperPool *pool)
{
    return pool->options.memory;
}

size_t fv_helper_pool_headroom(const FvHelperPool *pool)
{
    return FV_CLAMP(2 * pool->options.memory / pool->options.callers, LEAST_HEADROOM,
                    MOST_HEADROOM);
}

FvHelperUsage fv_helper_pool_usage(FvHelperPool *pool)
{
    FvHelperUsage usage = {.started = pool->started,
                           .canceled = pool->canceled,
                           .failed = pool->failed,
                           .shared_bytes = fv_shared_cache_usage(&pool->shared).reserved};
    const FvHelper *helper;
    pthread_mutex_lock(&pool->lock);
    usage.count = pool->bound_count + pool->spare_count;
    TAILQ_FOREACH(helper, &pool->busy, link)
    usage.busy++;
    pthread_mutex_unlock(&pool->lock);
    return usage;
}
