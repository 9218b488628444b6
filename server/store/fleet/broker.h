/* The daemon's connections to the broker. Any thread that may block may call it.
 *
 * Once a connection has failed, the broker counts as away: every talk then fails at once with
 * FV_BUSY, until somebody has greeted it anew and notes its return. */
#pragma once

#include "server/common/json.h"
#include "server/common/text.h"
#include "server/store/fleet/wire.h"

typedef struct FvBroker FvBroker;

/* It connects to nothing yet, and so begins as away. */
FvBroker *fv_broker_open(const FvSettings *settings, FvError *error);
void fv_broker_close(FvBroker *broker); /* takes NULL */
const FvBrokerAddress *fv_broker_address(const FvBroker *broker);

/* These two do not block. */
bool fv_broker_is_there(FvBroker *broker, FvError *error);
void fv_broker_note_return(FvBroker *broker);

/* One thread's use of one connection. The first failure sticks, and later calls do nothing. */
typedef struct {
    FvBroker *broker;
    FvLink *link;
    FvError cause; /* for the operator. FV_NO_SPACE if the broker's memory is full */
} FvTalk;

#define FV_WORD(text) fv_bytes_of(text)
#define FV_COMMAND(...) (&(FvCommand){{__VA_ARGS__}})

FvTalk fv_talk_begin(FvBroker *broker);
/* On a new connection, even while the broker is away. */
FvTalk fv_talk_begin_anew(FvBroker *broker);
/* Keeps the connection for others, or gives the failure in words for a client. */
bool fv_talk_end(FvTalk *talk, FvError *error);
/* Ends it, and closes the connection. */
void fv_talk_hang_up(FvTalk *talk);

/* Each command that is said must be heard. An answer lasts until the next call. */
void fv_talk_say(FvTalk *talk, const FvCommand *command);
FvAnswer fv_talk_hear(FvTalk *talk);
FvAnswer fv_talk_ask(FvTalk *talk, const FvCommand *command);
bool fv_talk_has_input(FvTalk *talk, int milliseconds);

/* Runs one of the verbs in store.lua. Takes over `arguments`, and gives the reply for the caller
 * to free, or NULL. */
json_t *fv_talk_call(FvTalk *talk, const char *verb, json_t *arguments);
