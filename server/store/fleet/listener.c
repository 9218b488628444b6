/* The thread that keeps in touch with the broker. */
#include "server/common/log.h"
#include "server/store/fleet/member.h"

#include <string.h>
#include <unistd.h>

enum { PAUSE_MILLISECONDS = 100 };

/* Each daemon offers the secret that it has, so that it outlasts a broker that has lost its data.
 */
static void agree_on_secret(FvFleet *fleet)
{
    FvHex offer = fv_fleet_secret(fleet);
    json_t *reply = fv_talk_call(
        &fleet->news, "greet", fv_fleet_arguments(fleet, json_pack("{ss}", "secret", offer.text)));
    const char *agreed = json_string_value(json_object_get(reply, "secret"));
    pthread_mutex_lock(&fleet->lock);
    if (agreed)
        snprintf(fleet->secret.text, sizeof fleet->secret.text, "%s", agreed);
    pthread_mutex_unlock(&fleet->lock);
    json_decref(reply);
}

/* After a failure, the talk has the cause. */
static bool greet(FvFleet *fleet)
{
    char channel[sizeof fleet->node + 16];
    snprintf(channel, sizeof channel, "fovea:news:%s", fleet->node);
    fleet->news = fv_talk_begin_anew(fleet->broker);
    agree_on_secret(fleet);
    fv_talk_ask(&fleet->news, FV_COMMAND(FV_WORD("SUBSCRIBE"), FV_WORD(channel)));
    if (fv_failed(&fleet->news.cause))
        return false;
    fv_broker_note_return(fleet->broker);
    fv_log_line(FV_LOG_NOTICE, "in the fleet at %s as %s, with its files in the %s",
                fv_broker_address(fleet->broker)->shown, fleet->node, fleet->blob_store->name);
    return true;
}

static void log_absence(FvFleet *fleet)
{
    fv_log_line(FV_LOG_WARNING, "waiting for the broker at %s: %s",
                fv_broker_address(fleet->broker)->shown, fleet->news.cause.detail);
}

static void greet_again(FvFleet *fleet)
{
    FvError before = fleet->news.cause;
    fv_talk_hang_up(&fleet->news);
    if (greet(fleet))
        return;
    if (strcmp(before.detail, fleet->news.cause.detail) != 0)
        log_absence(fleet);
    usleep(PAUSE_MILLISECONDS * 1000);
}

static void pass_news_on(FvFleet *fleet)
{
    FvAnswer id = fv_talk_hear(&fleet->news);
    if (id.text.data)
        fv_store_notify(&fleet->base, (const char *)id.text.data);
}

void *fv_listen_for_news(void *argument)
{
    FvFleet *fleet = argument;
    pthread_setname_np(pthread_self(), "fovea-listener");
    while (!fleet->closing) {
        if (fv_failed(&fleet->news.cause) || !fv_fleet_is_there(fleet, &(FvError){0}))
            greet_again(fleet);
        else if (fv_talk_has_input(&fleet->news, PAUSE_MILLISECONDS))
            pass_news_on(fleet);
    }
    return NULL;
}

bool fv_greet_first(FvFleet *fleet, FvError *error)
{
    if (greet(fleet))
        return true;
    if (fleet->news.cause.status != FV_BUSY)
        return fv_fail(error, FV_UNUSABLE, "Cannot use the broker at %s. %s.",
                       fv_broker_address(fleet->broker)->shown, fleet->news.cause.detail);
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
