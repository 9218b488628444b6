/* The memory budget of jobs and their replies. It has no lock; the scheduler's guards it.
 *
 * A job gets all that it needs at once, so none that has begun ever waits for memory. Jobs enter
 * in order, except that one may overtake with memory that the first in line will not need: a
 * thumbnail then passes a waiting deblur, and never delays it. */
#pragma once

#include "server/stages/job.h"

/* The host's memory, which all jobs share, and each GPU's. */
typedef struct {
    size_t host, gpus[FV_MAX_GPUS];
} FvMemoryBudget;

typedef struct {
    FvMemoryBudget limit, used;
    FvMemoryBudget overtaking; /* the part of `used` that jobs hold out of turn */
    FvJobList waiting;
} FvAdmission;

void fv_admission_init(FvAdmission *admission, const FvMemoryBudget *limit);

/* False, with the reason in job->error, if the job would not fit even alone. The smallest GPU
 * decides, so that the answer does not depend on which was free. */
bool fv_admission_possible(const FvAdmission *admission, FvJob *job);

/* Grants the job its need, or puts it in line and returns false. */
bool fv_admission_enter(FvAdmission *admission, FvJob *job);
void fv_admission_dequeue(FvAdmission *admission, FvJob *job);
/* Takes a job out of the line and grants it its need; NULL if none fits. */
FvJob *fv_admission_next(FvAdmission *admission);

/* Changes what the job holds. */
void fv_admission_book(FvAdmission *admission, FvJob *job, FvMemory memory);
