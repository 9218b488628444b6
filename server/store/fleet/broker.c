#include "server/store/fleet/broker.h"

#include "server/common/log.h"

#include <nettle/base16.h>
#include <nettle/sha1.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IDLE_LINKS = 32 };

extern const char fv_store_script[]; /* the build makes it from store.lua */

struct FvBroker {
    FvBrokerAddress address;
    double timeout;
    const FvWire *wire;
    FvTlsStart *start_tls; /* or NULL */
    char script_name[2 * SHA1_DIGEST_SIZE + 1];
    atomic_bool is_there;

    pthread_mutex_t lock; /* guards the rest */
    FvLink *idle[MOST_IDLE_LINKS];
    int idle_count;
};

/* As the broker knows it. */
static void name_script(FvBroker *broker)
{
    struct sha1_ctx sha1;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&sha1);
    sha1_update(&sha1, strlen(fv_store_script), (const uint8_t *)fv_store_script);
    sha1_digest(&sha1, sizeof digest, digest);
    base16_encode_update(broker->script_name, sizeof digest, digest);
}

FvBroker *fv_broker_open(const FvSettings *settings, FvError *error)
{
    FvBroker *broker = malloc(sizeof *broker);
    if (!broker) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to use the broker.");
        return NULL;
    }
    *broker = (FvBroker){.timeout = settings->broker_timeout, .lock = PTHREAD_MUTEX_INITIALIZER};
    name_script(broker);
    if (fv_broker_address_read(&broker->address, settings, error))
        broker->wire = fv_wire_load(error);
    if (broker->wire && broker->address.uses_tls)
        broker->start_tls = fv_tls_load(settings->broker_ca_file, error);
    if (!fv_failed(error))
        return broker;
    free(broker);
    return NULL;
}

static FvLink *take_idle_link(FvBroker *broker)
{
    pthread_mutex_lock(&broker->lock);
    FvLink *link = broker->idle_count > 0 ? broker->idle[--broker->idle_count] : NULL;
    pthread_mutex_unlock(&broker->lock);
    return link;
}

static void close_idle_links(FvBroker *broker)
{
    for (FvLink *link; (link = take_idle_link(broker));)
        broker->wire->close(link);
}

void fv_broker_close(FvBroker *broker)
{
    if (broker)
        close_idle_links(broker);
    free(broker);
}

const FvBrokerAddress *fv_broker_address(const FvBroker *broker)
{
    return &broker->address;
}

static bool fail_as_away(FvError *error)
{
    return fv_fail(error, FV_BUSY,
                   "The fleet's broker is away, and with it stored images and asynchronous jobs. "
                   "Try again shortly. Plain requests still work.");
}

bool fv_broker_is_there(FvBroker *broker, FvError *error)
{
    return broker->is_there || fail_as_away(error);
}

void fv_broker_note_return(FvBroker *broker)
{
    close_idle_links(broker); /* they may lead to a machine that is gone */
    broker->is_there = true;
}

/* ---- Talks ---- */

/* The broker's refusal is not quoted, since it may quote the password. */
static void sign_in(FvTalk *talk)
{
    const FvBrokerAddress *address = &talk->broker->address;
    FvBytes password = FV_WORD(address->password);
    fv_talk_say(talk, *address->user ? FV_COMMAND(FV_WORD("AUTH"), FV_WORD(address->user), password)
                                     : FV_COMMAND(FV_WORD("AUTH"), password));
    FvAnswer answer;
    if (!fv_failed(&talk->cause) &&
        talk->broker->wire->receive(talk->link, &answer, &talk->cause) && answer.is_refusal) {
        bool is_crowded = strstr((const char *)answer.text.data, "max number of clients");
        fv_fail(&talk->cause, is_crowded ? FV_BUSY : FV_UNUSABLE, "%s",
                is_crowded ? "It has too many clients" : "It refuses the password, or wants none");
    }
}

FvTalk fv_talk_begin_anew(FvBroker *broker)
{
    const FvBrokerAddress *address = &broker->address;
    FvTalk talk = {.broker = broker};
    talk.link = broker->wire->connect(address, broker->timeout, broker->start_tls, &talk.cause);
    if (*address->password)
        sign_in(&talk);
    char database[16];
    snprintf(database, sizeof database, "%d", address->database);
    if (address->database != 0)
        fv_talk_ask(&talk, FV_COMMAND(FV_WORD("SELECT"), FV_WORD(database)));
    return talk;
}

FvTalk fv_talk_begin(FvBroker *broker)
{
    FvTalk talk = {.broker = broker};
    if (!broker->is_there) {
        fv_fail(&talk.cause, FV_CANCELED, "It is away");
        return talk;
    }
    /* An idle connection has input only if the broker has closed it. */
    while ((talk.link = take_idle_link(broker)) && broker->wire->has_input(talk.link, 0))
        broker->wire->close(talk.link);
    return talk.link ? talk : fv_talk_begin_anew(broker);
}

void fv_talk_hang_up(FvTalk *talk)
{
    FvBroker *broker = talk->broker;
    broker->wire->close(talk->link);
    talk->link = NULL;
    FvStatus status = talk->cause.status;
    if ((status == FV_BUSY || status == FV_UNUSABLE) && atomic_exchange(&broker->is_there, false))
        fv_log_line(FV_LOG_ERROR, "the broker is away: %s", talk->cause.detail);
}

bool fv_talk_end(FvTalk *talk, FvError *error)
{
    FvBroker *broker = talk->broker;
    FvStatus status = talk->cause.status;
    pthread_mutex_lock(&broker->lock);
    if (status == FV_OK && broker->idle_count < MOST_IDLE_LINKS) {
        broker->idle[broker->idle_count++] = talk->link;
        talk->link = NULL;
    }
    pthread_mutex_unlock(&broker->lock);
    fv_talk_hang_up(talk);
    if (status == FV_BUSY || status == FV_UNUSABLE || status == FV_CANCELED)
        return fail_as_away(error);
    return status == FV_OK || fv_fail(error, status, "%s.", talk->cause.detail);
}

void fv_talk_say(FvTalk *talk, const FvCommand *command)
{
    if (!fv_failed(&talk->cause))
        talk->broker->wire->send(talk->link, command, &talk->cause);
}

static void note_refusal(FvTalk *talk, const char *text)
{
    static const struct {
        const char *start;
        FvStatus status;
        const char *meaning; /* or NULL for the broker's own words */
    } refusals[] = {
        {"OOM ", FV_NO_SPACE,
         "The broker's memory is full. Delete images or jobs, wait for them to expire, or raise "
         "its maxmemory"},
        {"NOAUTH ", FV_UNUSABLE, "It wants a password. Set broker-password-file"},
        {"ERR Error compiling", FV_UNUSABLE, "It is too old. Use Valkey, or Redis 7.0 or later"},
        {"ERR Can not run script on cluster", FV_UNUSABLE, "It must not be in cluster mode"},
        {"ERR DB index", FV_UNUSABLE, "It has no database of that number"},
        {"ERR max number", FV_BUSY, NULL},
        {"ERR unknown command", FV_UNUSABLE, NULL},
        {"NOPERM ", FV_UNUSABLE, NULL},
        {"DENIED ", FV_UNUSABLE, NULL},
        {"MISFIT ", FV_UNUSABLE, NULL}, /* from store.lua */
        {"ERR ", FV_INTERNAL, NULL},
        {"WRONGTYPE ", FV_INTERNAL, NULL},
        {"", FV_BUSY, NULL}, /* it is loading, has become a replica, or cannot write its file */
    };
    int i = 0;
    while (strncmp(text, refusals[i].start, strlen(refusals[i].start)) != 0)
        i++;
    const char *arguments = strstr(text, ", with args"); /* which may hold the fleet's secret */
    int length = (int)(arguments ? (size_t)(arguments - text) : strlen(text));
    if (refusals[i].meaning)
        fv_fail(&talk->cause, refusals[i].status, "%s", refusals[i].meaning);
    else
        fv_fail(&talk->cause, refusals[i].status, "The broker says: %.*s", length, text);
}

static FvAnswer receive(FvTalk *talk)
{
    FvAnswer answer = {0};
    if (!fv_failed(&talk->cause))
        talk->broker->wire->receive(talk->link, &answer, &talk->cause);
    return answer;
}

static FvAnswer accepted(FvTalk *talk, FvAnswer answer)
{
    if (!answer.is_refusal)
        return answer;
    note_refusal(talk, (const char *)answer.text.data);
    return (FvAnswer){0};
}

FvAnswer fv_talk_hear(FvTalk *talk)
{
    return accepted(talk, receive(talk));
}

FvAnswer fv_talk_ask(FvTalk *talk, const FvCommand *command)
{
    fv_talk_say(talk, command);
    return fv_talk_hear(talk);
}

bool fv_talk_has_input(FvTalk *talk, int milliseconds)
{
    return !fv_failed(&talk->cause) && talk->broker->wire->has_input(talk->link, milliseconds);
}

/* By the script's name, unless the broker does not know that yet. */
static FvAnswer run_script(FvTalk *talk, const char *verb, const char *arguments)
{
    FvCommand command = {{FV_WORD("EVALSHA"), FV_WORD(talk->broker->script_name), FV_WORD("0"),
                          FV_WORD(verb), FV_WORD(arguments)}};
    fv_talk_say(talk, &command);
    FvAnswer answer = receive(talk);
    if (!answer.is_refusal || !strstr((const char *)answer.text.data, "NOSCRIPT"))
        return accepted(talk, answer);
    command.words[0] = FV_WORD("EVAL");
    command.words[1] = FV_WORD(fv_store_script);
    return fv_talk_ask(talk, &command);
}

json_t *fv_talk_call(FvTalk *talk, const char *verb, json_t *arguments)
{
    char *text = fv_json_dump(arguments, 0);
    FvAnswer answer = text ? run_script(talk, verb, text) : (FvAnswer){0};
    free(text);
    json_t *reply = answer.text.data ? json_loads((const char *)answer.text.data, 0, NULL) : NULL;
    if (!reply)
        fv_fail(&talk->cause, FV_OUT_OF_MEMORY, "There is no memory to talk to the broker");
    return reply;
}
