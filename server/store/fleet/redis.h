/* Connections to the broker, through hiredis. Each belongs to one thread at a time, and is good
 * only for closing after a failure. FV_BUSY is a failure that may pass. */
#pragma once

#include "server/store/fleet/address.h"

enum { FV_MAX_ARGUMENTS = 8 };

/* It ends before the first word that has no data. */
typedef struct {
    FvBytes words[FV_MAX_ARGUMENTS];
} FvCommand;

typedef struct {
    bool is_error;
    FvBytes text;   /* ends with a NUL. Of a list, its last text; no data if there is none */
    int64_t number; /* or 0 */
} FvRedisReply;

typedef struct FvRedisConnection FvRedisConnection;
struct redisContext;

/* Checks that the certificate is for this host. */
typedef bool FvTlsStart(struct redisContext *context, const char *host, FvError *error);

typedef struct {
    /* `start_tls` may be NULL. No later wait is longer than `timeout`. */
    FvRedisConnection *(*connect)(const FvBrokerAddress *address, double timeout,
                                  FvTlsStart *start_tls, FvError *error);
    void (*close)(FvRedisConnection *connection); /* takes NULL */
    /* Commands leave with the next `receive`, whose answer lasts until the one after it. */
    bool (*send)(FvRedisConnection *connection, const FvCommand *command, FvError *error);
    bool (*receive)(FvRedisConnection *connection, FvRedisReply *answer, FvError *error);
    /* Whether an answer, or the connection's end, comes within that time. */
    bool (*has_input)(FvRedisConnection *connection, int milliseconds);
} FvRedisClient;

/* Both are for the start, before other threads. `ca_file` may be NULL. */
const FvRedisClient *fv_redis_load(FvError *error);
FvTlsStart *fv_tls_load(const char *ca_file, FvError *error);
