/* The HTTP side of the daemon. For the main thread. */
#pragma once

#include "server/service/service.h"
#include "server/sockets/listeners.h"

typedef struct FvHttp FvHttp;

FvHttp *fv_http_start(FvService *service, const FvListeners *listeners, FvError *error);
/* Afterward the listeners may be closed. Open connections are still served. */
void fv_http_stop_accepting(FvHttp *http);
/* Drops all connections. No request may still wait for a job. */
void fv_http_stop(FvHttp *http);
