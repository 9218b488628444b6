#include "core/parallel.h"
#include "tests/core/unit.h"

#include <sched.h>
#include <stdatomic.h>

enum { WIDTH = 4, MOST_TASKS = 100 };

typedef struct {
    int runs[MOST_TASKS];
    atomic_bool busy[WIDTH];
} Tally;

static void count_run(void *context, int index, int worker)
{
    Tally *tally = context;
    CHECK(worker >= 0 && worker < fv_parallel_width());
    CHECK(!atomic_exchange(&tally->busy[worker], true));
    tally->runs[index]++;
    if (index == 0)
        sched_yield();
    atomic_store(&tally->busy[worker], false);
}

static void check_loop(void *context, int count, int worker)
{
    Tally tally = {0};
    (void)context, (void)worker;
    fv_parallel_for(count, count_run, &tally);
    for (int i = 0; i < MOST_TASKS; i++)
        CHECK(tally.runs[i] == (i < count));
}

TEST(each_index_runs_once_and_no_two_threads_share_a_worker)
{
    for (int width = WIDTH; width > 0; width--) {
        fv_parallel_set_width(width);
        for (int count = 0; count <= MOST_TASKS; count += 1 + count / 2)
            check_loop(NULL, count, 0);
    }
}

TEST(loops_may_nest_and_run_at_once)
{
    fv_parallel_set_width(WIDTH);
    fv_parallel_for(MOST_TASKS, check_loop, NULL);
}

static void wait_for_all(void *arrived, int index, int worker)
{
    (void)index, (void)worker;
    atomic_fetch_add((atomic_int *)arrived, 1);
    while (atomic_load((atomic_int *)arrived) < WIDTH)
        sched_yield();
}

TEST(idle_workers_join_a_loop)
{
    atomic_int arrived = 0;
    fv_parallel_set_width(WIDTH);
    fv_parallel_for(WIDTH, wait_for_all, &arrived); /* ends only if all four run at once */
    CHECK(arrived == WIDTH);
}

TEST(the_core_count_follows_the_affinity)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(fv_core_count() == 1 && fv_parallel_width() == 1);
}
