/* The thread that reconnects to the broker, and hears over pub/sub which jobs have ended. */
#include "server/common/log.h"
#include "server/store/fleet/internal.h"

#include <string.h>
#include <unistd.h>

enum { PAUSE_MILLISECONDS = 100 };

/* Each daemon offers the secret that it has, so that it outlasts a broker that has lost its data.
 */
static void agree_on_secret(FvFleet *fleet)
{
    FvHex offer = fv_fleet_secret(fleet);
    json_t *reply =
        fv_session_call(&fleet->subscription, "greet",
                        fv_fleet_arguments(fleet, json_pack("{ss}", "secret", offer.text)));
    const char *agreed = json_string_value(json_object_get(reply, "secret"));
    pthread_mutex_lock(&fleet->lock);
    if (agreed)
        fleet->secret = fv_hex_copy(agreed);
    pthread_mutex_unlock(&fleet->lock);
    json_decref(reply);
}

/* After a failure, the session has the cause. */
static bool greet(FvFleet *fleet)
{
    fleet->subscription = fv_session_connect(fleet->broker);
    agree_on_secret(fleet);
    fv_session_command(&fleet->subscription, "SUBSCRIBE fovea:news:%s", fleet->node);
    if (fv_failed(&fleet->subscription.cause))
        return false;
    fv_broker_set_reachable(fleet->broker);
    fv_log_line(FV_LOG_NOTICE, "in the fleet at %s as %s, with its files in the %s",
                fv_broker_address(fleet->broker)->shown, fleet->node, fleet->blob_store->name);
    return true;
}

static void log_absence(FvFleet *fleet)
{
    fv_log_line(FV_LOG_WARNING, "waiting for the broker at %s: %s",
                fv_broker_address(fleet->broker)->shown, fleet->subscription.cause.detail);
}

static void rejoin(FvFleet *fleet)
{
    FvError before = fleet->subscription.cause;
    fv_session_close(&fleet->subscription);
    if (greet(fleet))
        return;
    if (strcmp(before.detail, fleet->subscription.cause.detail) != 0)
        log_absence(fleet);
    usleep(PAUSE_MILLISECONDS * 1000);
}

static void forward_message(FvFleet *fleet)
{
    FvRedisReply id = fv_session_receive(&fleet->subscription);
    if (id.text.data)
        fv_store_notify(&fleet->base, (const char *)id.text.data);
}

void *fv_subscribe(void *argument)
{
    FvFleet *fleet = argument;
    pthread_setname_np(pthread_self(), "fovea-subscribe");
    while (!fleet->closing) {
        if (fv_failed(&fleet->subscription.cause) || !fv_fleet_is_reachable(fleet, &(FvError){0}))
            rejoin(fleet);
        else if (fv_session_has_input(&fleet->subscription, PAUSE_MILLISECONDS))
            forward_message(fleet);
    }
    return NULL;
}

bool fv_fleet_join(FvFleet *fleet, FvError *error)
{
    if (greet(fleet))
        return true;
    if (fleet->subscription.cause.status != FV_BUSY)
        return fv_fail(error, FV_UNUSABLE, "Cannot use the broker at %s. %s.",
                       fv_broker_address(fleet->broker)->shown, fleet->subscription.cause.detail);
    log_absence(fleet);
    return true;
}

FvHex fv_fleet_secret(FvFleet *fleet)
{
    pthread_mutex_lock(&fleet->lock);
    FvHex secret = fleet->secret;
    pthread_mutex_unlock(&fleet->lock);
    return secret;
}
