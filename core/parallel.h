/* A parallel for loop on one thread pool for the whole process, shared by the CPU back end and the
 * codecs. Any number of threads may call it at once: each works on its own loop, and idle workers
 * join in. */
#pragma once

#include "core/base.h"

FV_BEGIN_C

/* `worker` is under fv_parallel_width(), and no two threads in one loop have the same: it picks
 * scratch. The calling thread is worker 0. Results must not depend on it. */
typedef void FvTask(void *context, int index, int worker);

/* Runs task for each index from 0 to count - 1, begun in that order, and returns when all have. */
void fv_parallel_for(int count, FvTask *task, void *context);

/* The most threads that work on one loop. Set it while no loop runs; 0 is fv_core_count(). */
int fv_parallel_width(void);
void fv_parallel_set_width(int threads);
/* The width less the threads that are in some loop right now. It may be negative. */
int fv_parallel_idle(void);

/* Cores that this process may use, by its affinity and its cgroup's quota. */
int fv_core_count(void);

FV_END_C
