/* The sockets on which the daemon listens. */
#pragma once

#include "server/settings/settings.h"

#include <sys/un.h>

enum { FV_MAX_LISTENERS = 16 };

typedef struct {
    int socket;
    char address[sizeof(struct sockaddr_un) + 8]; /* HOST:PORT or unix:PATH, as bound */
    bool owns_file;                               /* a Unix socket's, to remove at the end */
} FvListener;

typedef struct {
    FvListener items[FV_MAX_LISTENERS];
    int count;
} FvListeners;

/* Close them after a failure too. */
bool fv_listeners_open(FvListeners *listeners, const FvSettings *settings, FvError *error);
void fv_listeners_close(FvListeners *listeners); /* leaves none */

/* The path of a Unix socket, or NULL. */
const char *fv_listener_path(const FvListener *listener);
