/* A job on a mock back end, which has memory of its own that can run out, and no primitives. */
#pragma once

#include "core/arena.h"

enum { JOB_MAX_PIXELS = 10000 };

typedef struct {
    FvDevice device;
    FvStream stream;
    FvError error;
    FvExec x;
    int allocations;      /* that are not freed yet */
    int allocations_left; /* before one fails */
} Job;

FvExec *begin_job(Job *job, bool dry);
/* Also checks that the job has given all its memory back. */
void end_job(Job *job);
