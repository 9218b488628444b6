/* Threads that share a queue of jobs: the host pool, or the lanes. Any thread may call it.
 *
 * A job goes straight to the worker that fell idle last, whose caches are warm, and wakes no
 * other. Where all are busy, jobs go by their turns, so that begun work ends before more begins. */
#pragma once

#include "server/stages/job.h"

typedef struct FvCrew FvCrew;

typedef struct {
    const char *name; /* of the threads */
    int size;
    int urgent_count; /* that many workers, from the first, are kept for short jobs */
    void (*work)(void *owner, FvJob *job, int worker);
    void *owner;
} FvCrewOptions;

FvCrew *fv_crew_start(const FvCrewOptions *options, FvError *error);
/* Waits for the workers, whose queue must be empty. Takes NULL. */
void fv_crew_stop(FvCrew *crew);

void fv_crew_post(FvCrew *crew, FvJob *job);
/* Takes the job back if it is in the queue. */
bool fv_crew_withdraw(FvCrew *crew, FvJob *job);

typedef struct {
    int busy, waiting;
} FvCrewLoad;

FvCrewLoad fv_crew_load(FvCrew *crew);
