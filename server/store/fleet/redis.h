/* Connections to the broker, through hiredis. Each belongs to one thread at a time, and is good
 * only for closing after a failure. FV_BUSY is a failure that may pass. */
#pragma once

#include "server/store/fleet/address.h"
#include <stdarg.h>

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
    /* Commands leave with the next `receive`, whose answer lasts until the one after it. The
     * format is hiredis's: spaces part the words, and %b takes a pointer and a size. */
    bool (*send)(FvRedisConnection *connection, const char *format, va_list arguments,
                 FvError *error);
    bool (*receive)(FvRedisConnection *connection, FvRedisReply *answer, FvError *error);
    /* Whether an answer, or the connection's end, comes within that time. */
    bool (*has_input)(FvRedisConnection *connection, int milliseconds);
} FvRedisClient;

/* Both are for the start, before other threads. `ca_file` may be NULL. */
const FvRedisClient *fv_redis_load(FvError *error);
FvTlsStart *fv_tls_load(const char *ca_file, FvError *error);
