/* Who may use the daemon: the clients that the token file lists, or else one anonymous client. Any
 * thread may call it. A client lasts until the end, whatever a reload removes. */
#pragma once

#include "server/common/digest.h"
#include "server/stages/job.h"

#include <stdatomic.h>

enum { FV_MAX_CLIENT_NAME = 64 };

typedef struct FvClient {
    char name[FV_MAX_CLIENT_NAME + 1]; /* for the log; empty if the file gives none */
    FvHex owner;                       /* under which its images and jobs are stored */
    FvShare share;
    _Atomic double rate;       /* requests a second, or 0 for any */
    _Atomic double paid_until; /* GCRA's theoretical arrival time, for that rate limit */
    struct FvClient *next;
} FvClient;

typedef struct FvClients FvClients;

FvClients *fv_clients_open(const FvSettings *settings, FvError *error);
/* Reads the token file again. After a failure the tokens stay as they were. For one thread. */
bool fv_clients_reload(FvClients *clients, FvError *error);
void fv_clients_close(FvClients *clients); /* takes NULL */

/* NULL where there is a token file. */
FvClient *fv_clients_anonymous(FvClients *clients);
/* For requests that a URL alone allows. It has no stored images, and no rate. */
FvClient *fv_clients_public(FvClients *clients);
/* NULL if it is not a listed token. The time taken tells nothing of the tokens. */
FvClient *fv_clients_find(FvClients *clients, const char *token);
/* The first client that may now use the daemon and passes the test, or NULL. */
FvClient *fv_clients_search(FvClients *clients, bool (*test)(const FvClient *, const void *),
                            const void *context);

/* Counts a request and returns 0, or gives the seconds until one is allowed. */
double fv_client_spend(FvClient *client, double now);
