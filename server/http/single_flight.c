#include "server/http/single_flight.h"

#include "server/http/run.h"
#include "server/stages/fetches.h"

#include <string.h>

/* It is taken under the scheduler's lock, so nothing here calls the scheduler while holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, FvRequest) leaders; /* as many as there are jobs */
/* For jobs that most likely only confirm a cached result, which a full queue should not withhold.
 */
static FvShare revalidations = {.is_exempt = true};

/* Under the lock. Nobody joins after this. */
static void close_flight(FvRequest *leader)
{
    if (leader->flight.name.text[0])
        LIST_REMOVE(leader, flight.link);
    leader->flight.name = (FvHex){0};
}

static bool is_abandoned(void *owner)
{
    FvRequest *leader = owner;
    pthread_mutex_lock(&lock);
    bool have_all_left = fv_is_abandoned(leader);
    for (FvRequest *other = leader->flight.follower; other && have_all_left;
         other = other->flight.follower)
        have_all_left = fv_is_abandoned(other);
    if (have_all_left)
        close_flight(leader);
    pthread_mutex_unlock(&lock);
    return have_all_left;
}

static void resume_followers(FvRequest *leader)
{
    pthread_mutex_lock(&lock);
    close_flight(leader);
    pthread_mutex_unlock(&lock);
    for (FvRequest *follower = leader->flight.follower, *next; follower; follower = next) {
        next = follower->flight.follower;
        follower->error = leader->error;
        follower->status = leader->status;
        follower->result = leader->result;
        follower->cache_outcome = leader->job.is_cached ? FV_CACHE_HIT : FV_CACHE_COLLAPSED;
        if (leader->result)
            leader->result->references++;
        fv_resume(follower);
    }
}

static void deliver(void *owner)
{
    FvRequest *leader = owner;
    if (fv_run_succeeded(leader)) {
        leader->result = fv_fetches_take_result(&leader->job);
        leader->cache_outcome = leader->job.is_cached ? FV_CACHE_HIT : FV_CACHE_MISS;
        if (!leader->result)
            fv_out_of_memory(&leader->error);
    } else if (leader->job.is_origins_fault) {
        leader->status = MHD_HTTP_BAD_GATEWAY;
    }
    resume_followers(leader);
    fv_resume(leader);
}

/* Pauses the request if there is a flight to join. Otherwise it leads a new one. */
static bool join(FvRequest *request, FvHex name, FvHandler *next)
{
    pthread_mutex_lock(&lock);
    FvRequest *leader = LIST_FIRST(&leaders);
    while (leader && strcmp(leader->flight.name.text, name.text) != 0)
        leader = LIST_NEXT(leader, flight.link);
    if (leader) {
        fv_pause(request, next);
        request->flight.follower = leader->flight.follower;
        leader->flight.follower = request;
    } else {
        request->flight.name = name;
        LIST_INSERT_HEAD(&leaders, request, flight.link);
    }
    pthread_mutex_unlock(&lock);
    return leader != NULL;
}

void fv_single_flight_run(FvRequest *request, FvHex name, FvHandler *next)
{
    if (join(request, name, next))
        return;
    request->job.done = deliver;
    request->job.abandoned = is_abandoned;
    if (fv_fetches_have_candidate(&request->job))
        request->job.share = &revalidations;
    if (fv_scheduler_is_pool_full(request->service->scheduler, request->job.next_fetch_pool))
        fv_fail(&request->error, FV_BUSY, "Too many requests wait for this source. Try again.");
    else if (request->job.share || fv_run_check_room(request))
        fv_run_submit(request, next);
    if (!request->paused)
        resume_followers(request);
}
