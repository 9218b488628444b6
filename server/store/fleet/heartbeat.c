/* The thread that renews this daemon's claims. Each renewal carries the job's progress to the
 * fleet, and brings back word of a cancel. */
#include "core/clock.h"
#include "server/store/fleet/member.h"

#include <string.h>
#include <unistd.h>

#define RENEWAL_SECONDS 0.2
enum { PAUSE_MILLISECONDS = 50 };

void fv_fleet_hold(FvFleet *fleet, FvHold *hold, const FvItem *job, FvWatch *watch)
{
    *hold = (FvHold){.job = *job, .watch = watch, .due = fv_now() + RENEWAL_SECONDS};
    hold->job.about = NULL;
    pthread_mutex_lock(&fleet->lock);
    LIST_INSERT_HEAD(&fleet->holds, hold, link);
    pthread_mutex_unlock(&fleet->lock);
}

void fv_fleet_release(FvFleet *fleet, FvHold *hold)
{
    pthread_mutex_lock(&fleet->lock);
    LIST_REMOVE(hold, link);
    pthread_mutex_unlock(&fleet->lock);
}

/* Copies the job whose renewal has been due for longest, with its progress. */
static bool take_due(FvFleet *fleet, FvItem *job)
{
    double now = fv_now();
    FvHold *first = NULL;
    pthread_mutex_lock(&fleet->lock);
    for (FvHold *hold = LIST_FIRST(&fleet->holds); hold; hold = LIST_NEXT(hold, link))
        if (hold->due <= (first ? first->due : now))
            first = hold;
    if (first) {
        first->due = now + RENEWAL_SECONDS;
        *job = first->job;
        job->progress = fv_watch_progress(first->watch);
    }
    pthread_mutex_unlock(&fleet->lock);
    return first != NULL;
}

static void stop_work(FvFleet *fleet, const FvItem *job)
{
    pthread_mutex_lock(&fleet->lock);
    for (FvHold *hold = LIST_FIRST(&fleet->holds); hold; hold = LIST_NEXT(hold, link))
        if (strcmp(hold->job.claim.text, job->claim.text) == 0)
            fv_watch_cancel(hold->watch);
    pthread_mutex_unlock(&fleet->lock);
}

void *fv_keep_claims(void *argument)
{
    FvFleet *fleet = argument;
    pthread_setname_np(pthread_self(), "fovea-keeper");
    while (!fleet->closing) {
        FvItem job;
        FvError error = {0};
        if (!take_due(fleet, &job))
            usleep(PAUSE_MILLISECONDS * 1000);
        else if (!fv_fleet_renew_claim(fleet, &job, &error) && error.status == FV_CONFLICT)
            stop_work(fleet, &job);
    }
    return NULL;
}
