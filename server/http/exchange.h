/* The course of a request from its first line to its reply's last byte: libmicrohttpd's callbacks,
 * which it makes on the connection's thread. */
#pragma once

#include "server/http/request.h"

/* NULL without memory; then the connection is dropped. */
FvRequest *fv_exchange_begin(FvService *service, FvAcceptor *acceptor,
                             struct MHD_Connection *connection, const char *target);

enum MHD_Result fv_exchange_step(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_size, void **context);

void fv_exchange_end(void *unused, struct MHD_Connection *connection, void **context,
                     enum MHD_RequestTerminationCode how);
