/* Takes asynchronous jobs from the store, gives them to the scheduler, and stores what comes of
 * them. Any thread that may block may call it. */
#pragma once

#include "server/scheduler/scheduler.h"

typedef struct FvRunner FvRunner;

typedef struct {
    const FvSettings *settings;
    FvStore *store;
    FvScheduler *scheduler;
    int workers;
} FvRunnerOptions;

FvRunner *fv_runner_create(const FvRunnerOptions *options, FvError *error);
void fv_runner_begin(FvRunner *runner);
/* Begins no more jobs. Those that the scheduler then cancels go back to the queue. */
void fv_runner_drain(FvRunner *runner);
/* These two do not block. The second is how long a job has now been running alone, or 0. */
bool fv_runner_is_busy(FvRunner *runner);
double fv_runner_seconds_alone(FvRunner *runner);
/* Once the scheduler is closed. Takes NULL. */
void fv_runner_stop(FvRunner *runner);
