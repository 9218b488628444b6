#include "server/store/fleet/broker.h"

#include "server/common/log.h"

#include <nettle/base16.h>
#include <nettle/sha1.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IDLE_CONNECTIONS = 32 };

extern const char fv_store_script[]; /* the build makes it from store.lua */

struct FvBroker {
    FvBrokerAddress address;
    double timeout;
    const FvRedisClient *redis;
    FvTlsStart *start_tls; /* or NULL */
    char script_name[2 * SHA1_DIGEST_SIZE + 1];
    atomic_bool is_reachable;

    pthread_mutex_t lock; /* guards the rest */
    FvRedisConnection *idle[MAX_IDLE_CONNECTIONS];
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
    FvBroker *broker = fv_calloc(sizeof *broker, error);
    if (!broker)
        return NULL;
    *broker = (FvBroker){.timeout = settings->broker_timeout, .lock = PTHREAD_MUTEX_INITIALIZER};
    name_script(broker);
    if (fv_broker_address_read(&broker->address, settings, error))
        broker->redis = fv_redis_load(error);
    if (broker->redis && broker->address.uses_tls)
        broker->start_tls = fv_tls_load(settings->broker_ca_file, error);
    if (!fv_failed(error))
        return broker;
    free(broker);
    return NULL;
}

static FvRedisConnection *take_idle_connection(FvBroker *broker)
{
    pthread_mutex_lock(&broker->lock);
    FvRedisConnection *connection =
        broker->idle_count > 0 ? broker->idle[--broker->idle_count] : NULL;
    pthread_mutex_unlock(&broker->lock);
    return connection;
}

static void close_idle_connections(FvBroker *broker)
{
    for (FvRedisConnection *connection; (connection = take_idle_connection(broker));)
        broker->redis->close(connection);
}

void fv_broker_close(FvBroker *broker)
{
    if (broker)
        close_idle_connections(broker);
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

bool fv_broker_is_reachable(FvBroker *broker, FvError *error)
{
    return broker->is_reachable || fail_as_away(error);
}

void fv_broker_set_reachable(FvBroker *broker)
{
    close_idle_connections(broker); /* they may lead to a machine that is gone */
    broker->is_reachable = true;
}

/* ---- Sessions ---- */

/* The broker's refusal is not quoted, since it may quote the password. */
static void authenticate(FvSession *session)
{
    const FvBrokerAddress *address = &session->broker->address;
    if (*address->user)
        fv_session_send(session, "AUTH %s %s", address->user, address->password);
    else
        fv_session_send(session, "AUTH %s", address->password);
    FvRedisReply answer;
    if (!fv_failed(&session->cause) &&
        session->broker->redis->receive(session->connection, &answer, &session->cause) &&
        answer.is_error) {
        bool is_crowded = strstr((const char *)answer.text.data, "max number of clients");
        fv_fail(&session->cause, is_crowded ? FV_BUSY : FV_UNUSABLE, "%s",
                is_crowded ? "It has too many clients" : "It refuses the password, or wants none");
    }
}

FvSession fv_session_connect(FvBroker *broker)
{
    const FvBrokerAddress *address = &broker->address;
    FvSession session = {.broker = broker};
    session.connection =
        broker->redis->connect(address, broker->timeout, broker->start_tls, &session.cause);
    if (*address->password)
        authenticate(&session);
    if (address->database != 0)
        fv_session_command(&session, "SELECT %d", address->database);
    return session;
}

FvSession fv_session_begin(FvBroker *broker)
{
    FvSession session = {.broker = broker};
    if (!broker->is_reachable) {
        fv_fail(&session.cause, FV_CANCELED, "It is away");
        return session;
    }
    /* An idle connection has input only if the broker has closed it. */
    while ((session.connection = take_idle_connection(broker)) &&
           broker->redis->has_input(session.connection, 0))
        broker->redis->close(session.connection);
    return session.connection ? session : fv_session_connect(broker);
}

void fv_session_close(FvSession *session)
{
    FvBroker *broker = session->broker;
    broker->redis->close(session->connection);
    session->connection = NULL;
    FvStatus status = session->cause.status;
    if ((status == FV_BUSY || status == FV_UNUSABLE) &&
        atomic_exchange(&broker->is_reachable, false))
        fv_log_line(FV_LOG_ERROR, "the broker is away: %s", session->cause.detail);
}

bool fv_session_end(FvSession *session, FvError *error)
{
    FvBroker *broker = session->broker;
    FvStatus status = session->cause.status;
    pthread_mutex_lock(&broker->lock);
    if (status == FV_OK && broker->idle_count < MAX_IDLE_CONNECTIONS) {
        broker->idle[broker->idle_count++] = session->connection;
        session->connection = NULL;
    }
    pthread_mutex_unlock(&broker->lock);
    fv_session_close(session);
    if (status == FV_BUSY || status == FV_UNUSABLE || status == FV_CANCELED)
        return fail_as_away(error);
    return status == FV_OK || fv_fail(error, status, "%s.", session->cause.detail);
}

static void send_list(FvSession *session, const char *format, va_list arguments)
{
    if (!fv_failed(&session->cause))
        session->broker->redis->send(session->connection, format, arguments, &session->cause);
}

void fv_session_send(FvSession *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_list(session, format, arguments);
    va_end(arguments);
}

static void note_error(FvSession *session, const char *text)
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
        fv_fail(&session->cause, refusals[i].status, "%s", refusals[i].meaning);
    else
        fv_fail(&session->cause, refusals[i].status, "The broker says: %.*s", length, text);
}

static FvRedisReply receive(FvSession *session)
{
    FvRedisReply answer = {0};
    if (!fv_failed(&session->cause))
        session->broker->redis->receive(session->connection, &answer, &session->cause);
    return answer;
}

static FvRedisReply accepted(FvSession *session, FvRedisReply answer)
{
    if (!answer.is_error)
        return answer;
    note_error(session, (const char *)answer.text.data);
    return (FvRedisReply){0};
}

FvRedisReply fv_session_receive(FvSession *session)
{
    return accepted(session, receive(session));
}

FvRedisReply fv_session_command(FvSession *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_list(session, format, arguments);
    va_end(arguments);
    return fv_session_receive(session);
}

bool fv_session_has_input(FvSession *session, int milliseconds)
{
    return !fv_failed(&session->cause) &&
           session->broker->redis->has_input(session->connection, milliseconds);
}

/* By the script's name, unless the broker does not know that yet. */
static FvRedisReply run_script(FvSession *session, const char *verb, const char *arguments)
{
    fv_session_send(session, "EVALSHA %s 0 %s %s", session->broker->script_name, verb, arguments);
    FvRedisReply answer = receive(session);
    if (!answer.is_error || !strstr((const char *)answer.text.data, "NOSCRIPT"))
        return accepted(session, answer);
    return fv_session_command(session, "EVAL %s 0 %s %s", fv_store_script, verb, arguments);
}

json_t *fv_session_call(FvSession *session, const char *verb, json_t *arguments)
{
    char *text = fv_json_dump(arguments);
    FvRedisReply answer = text ? run_script(session, verb, text) : (FvRedisReply){0};
    free(text);
    json_t *reply = answer.text.data ? json_loads((const char *)answer.text.data, 0, NULL) : NULL;
    if (!reply)
        fv_fail(&session->cause, FV_OUT_OF_MEMORY, "There is no memory to talk to the broker");
    return reply;
}
