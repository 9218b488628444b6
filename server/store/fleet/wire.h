/* Connections to the broker, through hiredis. Each belongs to one thread at a time, and is good
 * only for closing after a failure. FV_BUSY is a failure that may pass. */
#pragma once

#include "server/store/fleet/address.h"

enum { FV_MOST_WORDS = 8 };

/* It ends before the first word that has no data. */
typedef struct {
    FvBytes words[FV_MOST_WORDS];
} FvCommand;

typedef struct {
    bool is_refusal;
    FvBytes text;   /* ends with a NUL. Of a list, its last text; no data if there is none */
    int64_t number; /* or 0 */
} FvAnswer;

typedef struct FvLink FvLink;
struct redisContext;

/* Checks that the certificate is for this host. */
typedef bool FvTlsStart(struct redisContext *context, const char *host, FvError *error);

typedef struct {
    /* `start_tls` may be NULL. No later wait is longer than `timeout`. */
    FvLink *(*connect)(const FvBrokerAddress *address, double timeout, FvTlsStart *start_tls,
                       FvError *error);
    void (*close)(FvLink *link); /* takes NULL */
    /* Commands leave with the next `receive`, whose answer lasts until the one after it. */
    bool (*send)(FvLink *link, const FvCommand *command, FvError *error);
    bool (*receive)(FvLink *link, FvAnswer *answer, FvError *error);
    /* Whether an answer, or the connection's end, comes within that time. */
    bool (*has_input)(FvLink *link, int milliseconds);
} FvWire;

/* Both are for the start, before other threads. `ca_file` may be NULL. */
const FvWire *fv_wire_load(FvError *error);
FvTlsStart *fv_tls_load(const char *ca_file, FvError *error);
