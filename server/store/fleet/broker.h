/* The daemon's connections to the broker. Any thread that may block may call it.
 *
 * Once a connection has failed, the broker counts as away: every session then fails at once with
 * FV_BUSY, until the subscriber has reconnected. */
#pragma once

#include "server/common/json.h"
#include "server/common/text.h"
#include "server/store/fleet/redis.h"

typedef struct FvBroker FvBroker;

/* It connects to nothing yet, and so begins as away. */
FvBroker *fv_broker_open(const FvSettings *settings, FvError *error);
void fv_broker_close(FvBroker *broker); /* takes NULL */
const FvBrokerAddress *fv_broker_address(const FvBroker *broker);

/* These two do not block. */
bool fv_broker_is_reachable(FvBroker *broker, FvError *error);
void fv_broker_set_reachable(FvBroker *broker);

/* One thread's use of one connection. The first failure sticks, and later calls do nothing. */
typedef struct {
    FvBroker *broker;
    FvRedisConnection *connection;
    FvError cause; /* for the operator. FV_NO_SPACE if the broker's memory is full */
} FvSession;

FvSession fv_session_begin(FvBroker *broker);
/* On a new connection, even while the broker is away. */
FvSession fv_session_connect(FvBroker *broker);
/* Keeps the connection for others, or gives the failure in words for a client. */
bool fv_session_end(FvSession *session, FvError *error);
/* Ends it, and closes the connection. */
void fv_session_close(FvSession *session);

/* Each command that is sent needs a receive. A reply lasts until the next call. The format is as
 * for FvRedisClient. */
void fv_session_send(FvSession *session, const char *format, ...);
FvRedisReply fv_session_receive(FvSession *session);
FvRedisReply fv_session_command(FvSession *session, const char *format, ...);
bool fv_session_has_input(FvSession *session, int milliseconds);

/* Runs one of the verbs in store.lua. Takes over `arguments`, and gives the reply for the caller
 * to free, or NULL. */
json_t *fv_session_call(FvSession *session, const char *verb, json_t *arguments);
