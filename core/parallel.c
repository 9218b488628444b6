#include "core/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_WIDTH = 256 };

/* Lives on its caller's stack, and is in the pool's list while it has room for a worker. */
typedef struct Loop {
    struct Loop *next;
    FvTask *task;
    void *context;
    int count;
    atomic_int next_index;
    int most_workers, joined, working; /* under the pool's lock */
    pthread_cond_t finished;
} Loop;

static struct {
    atomic_int width, busy;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work_waits;
    Loop *loops; /* oldest first */
    int workers;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .work_waits = PTHREAD_COND_INITIALIZER};

static void work_on(Loop *loop, int worker)
{
    atomic_fetch_add(&pool.busy, 1);
    for (int index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
        loop->task(loop->context, index, worker);
    atomic_fetch_sub(&pool.busy, 1);
}

static Loop **link_to(const Loop *loop)
{
    Loop **link = &pool.loops;
    while (*link && *link != loop)
        link = &(*link)->next;
    return link;
}

static void unlist(const Loop *loop)
{
    Loop **link = link_to(loop);
    if (*link)
        *link = loop->next;
}

static void *run_worker(void *unused)
{
    pthread_setname_np(pthread_self(), "fv-compute");
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.loops)
            pthread_cond_wait(&pool.work_waits, &pool.lock);
        Loop *loop = pool.loops;
        int worker = ++loop->joined;
        loop->working++;
        if (loop->joined == loop->most_workers)
            unlist(loop);
        pthread_mutex_unlock(&pool.lock);

        work_on(loop, worker);

        pthread_mutex_lock(&pool.lock);
        unlist(loop);
        if (--loop->working == 0)
            pthread_cond_signal(&loop->finished);
    }
    return unused;
}

/* Workers last as long as the process and take no signals. Without them loops are only slower. */
static void start_workers(int workers)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pthread_t thread;
         pool.workers < workers && !pthread_create(&thread, NULL, run_worker, NULL); pool.workers++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void fv_parallel_for(int count, FvTask *task, void *context)
{
    Loop loop = {.task = task,
                 .context = context,
                 .count = count,
                 .most_workers = FV_MIN(count, fv_parallel_width()) - 1,
                 .finished = PTHREAD_COND_INITIALIZER};
    if (loop.most_workers < 1) {
        work_on(&loop, 0);
        return;
    }

    pthread_mutex_lock(&pool.lock);
    if (pool.workers < loop.most_workers)
        start_workers(loop.most_workers);
    *link_to(NULL) = &loop;
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < loop.most_workers; i++)
        pthread_cond_signal(&pool.work_waits);

    work_on(&loop, 0);

    pthread_mutex_lock(&pool.lock);
    unlist(&loop);
    while (loop.working)
        pthread_cond_wait(&loop.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&loop.finished);
}

int fv_parallel_width(void)
{
    if (!atomic_load(&pool.width))
        fv_parallel_set_width(0);
    return atomic_load(&pool.width);
}

int fv_parallel_idle(void)
{
    return fv_parallel_width() - atomic_load(&pool.busy);
}

void fv_parallel_set_width(int threads)
{
    int width = threads > 0 ? threads : fv_core_count();
    atomic_store(&pool.width, FV_MIN(width, MAX_WIDTH));
}

/* A container's share of the machine, or 0 where it has no limit. */
static long quota_in_cores(void)
{
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    bool was_read = fgets(line, sizeof line, file);
    fclose(file);
    char *rest = line;
    long quota = was_read ? strtol(line, &rest, 10) : 0;
    long period = strtol(rest, NULL, 10);
    return quota > 0 && period > 0 ? FV_DIV_UP(quota, period) : 0;
}

int fv_core_count(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    long quota = quota_in_cores();
    return quota > 0 && quota < cores ? (int)quota : cores;
}
