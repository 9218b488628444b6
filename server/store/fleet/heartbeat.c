/* The thread that renews this daemon's leases. Each renewal carries the job's progress to the
 * fleet, and learns of a cancel. */
#include "core/clock.h"
#include "server/store/fleet/internal.h"

#include <unistd.h>

enum { PAUSE_MILLISECONDS = 50 };

/* Copies the job whose renewal has been due for longest, with its progress. */
static bool take_due(FvStore *store, FvItem *job)
{
    double now = fv_now();
    FvLease *first = NULL;
    pthread_mutex_lock(&store->lease_lock);
    for (FvLease *lease = LIST_FIRST(&store->leases); lease; lease = LIST_NEXT(lease, link))
        if (lease->renewal_due <= (first ? first->renewal_due : now))
            first = lease;
    if (first) {
        first->renewal_due = now + FV_RENEWAL_SECONDS;
        *job = first->job;
        job->progress = fv_cancel_token_progress(first->cancel);
    }
    pthread_mutex_unlock(&store->lease_lock);
    return first != NULL;
}

void *fv_heartbeat(void *argument)
{
    FvFleet *fleet = argument;
    pthread_setname_np(pthread_self(), "fovea-heartbeat");
    while (!fleet->closing) {
        FvItem job;
        FvError error = {0};
        if (!take_due(&fleet->base, &job))
            usleep(PAUSE_MILLISECONDS * 1000);
        else if (!fv_fleet_renew_lease(fleet, &job, &error) && error.status == FV_CONFLICT)
            fv_store_cancel_leases(&fleet->base, &job);
    }
    return NULL;
}
