/* The thread that renews this daemon's claims. Each renewal carries the job's progress to the
 * fleet, and brings back word of a cancel. */
#include "core/clock.h"
#include "server/store/fleet/member.h"

#include <string.h>
#include <unistd.h>

#define RENEWAL_SECONDS 0.2
enum { PAUSE_MILLISECONDS = 50 };

void fv_fleet_keep_lease(FvFleet *fleet, FvLease *lease, const FvItem *job, FvCancelToken *cancel)
{
    *lease = (FvLease){.job = *job, .cancel = cancel, .due = fv_now() + RENEWAL_SECONDS};
    lease->job.about = NULL;
    pthread_mutex_lock(&fleet->lock);
    LIST_INSERT_HEAD(&fleet->leases, lease, link);
    pthread_mutex_unlock(&fleet->lock);
}

void fv_fleet_release(FvFleet *fleet, FvLease *lease)
{
    pthread_mutex_lock(&fleet->lock);
    LIST_REMOVE(lease, link);
    pthread_mutex_unlock(&fleet->lock);
}

/* Copies the job whose renewal has been due for longest, with its progress. */
static bool take_due(FvFleet *fleet, FvItem *job)
{
    double now = fv_now();
    FvLease *first = NULL;
    pthread_mutex_lock(&fleet->lock);
    for (FvLease *lease = LIST_FIRST(&fleet->leases); lease; lease = LIST_NEXT(lease, link))
        if (lease->due <= (first ? first->due : now))
            first = lease;
    if (first) {
        first->due = now + RENEWAL_SECONDS;
        *job = first->job;
        job->progress = fv_cancel_token_progress(first->cancel);
    }
    pthread_mutex_unlock(&fleet->lock);
    return first != NULL;
}

static void stop_work(FvFleet *fleet, const FvItem *job)
{
    pthread_mutex_lock(&fleet->lock);
    for (FvLease *lease = LIST_FIRST(&fleet->leases); lease; lease = LIST_NEXT(lease, link))
        if (strcmp(lease->job.claim.text, job->claim.text) == 0)
            fv_cancel(lease->cancel);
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
