/* A thread pool for work that waits for the disk, which the HTTP threads must not. Any thread may
 * call it. The queue is as long as there are connections, since each has at most one task. */
#pragma once

#include "core/error.h"

#include <sys/queue.h>

typedef struct FvIoTask {
    void (*run)(void *context);
    void *context;
    const char *topic; /* of one that is deferred */
    double due;
    bool was_notified;      /* it runs again because of a notification */
    uint64_t notifications; /* that there had been when it began to run */
    TAILQ_ENTRY(FvIoTask) link;
} FvIoTask;

typedef struct FvIoPool FvIoPool;

FvIoPool *fv_io_pool_start(FvError *error);
/* Runs all that are queued or deferred. Later ones run at once, on the thread that posts them. */
void fv_io_pool_close(FvIoPool *pool);
void fv_io_pool_free(FvIoPool *pool); /* closes it; takes NULL */

void fv_io_pool_post(FvIoPool *pool, FvIoTask *task);
/* For a task that waits for something: runs it in 0.1 s, or once its topic is notified.
 * A notification since it began its last run counts too, since that run may have missed the change.
 */
void fv_io_pool_defer(FvIoPool *pool, FvIoTask *task, const char *topic);
void fv_io_pool_notify(FvIoPool *pool, const char *topic);
