/* Accepts connections, decides which of them keep their place at the limit, and closes those that
 * time out.
 *
 * A connection is authorized by its first request that passes authentication, and only those count
 * against max-connections. The others, among them the probes', have the places that are left and a
 * reserve, and there a new one evicts the oldest.
 *
 * libmicrohttpd could accept for itself, but whichever of its threads woke first would take a whole
 * burst of clients and then copy all their uploads alone. Nor does its timeout see a trickle. */
#pragma once

#include "server/sockets/listeners.h"

#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/socket.h>

/* The most sockets that it holds beyond max_connections. */
enum { FV_RESERVE_CONNECTIONS = 128, FV_MAX_LINGERERS = 256 };

typedef struct FvAcceptor FvAcceptor;

typedef struct FvConnection {
    int socket;
    _Atomic double deadline; /* on fv_now's clock, or 0 for none; past it, the socket is shut */
    atomic_bool idle;        /* between requests */
    bool is_authorized;      /* for its own thread */

    /* The acceptor's. */
    double opened;
    struct FvConnectionList *list; /* NULL once it is evicted */
    TAILQ_ENTRY(FvConnection) link;
} FvConnection;

typedef struct {
    const FvListeners *listeners;
    int max_connections;
    double client_timeout; /* by which a deadline lies after the time when bytes are due */
    /* Takes over the socket, on the acceptor's thread. */
    void (*admit)(void *owner, int socket, const struct sockaddr *peer, socklen_t peer_size);
    void *owner;
} FvAcceptorOptions;

FvAcceptor *fv_acceptor_create(const FvAcceptorOptions *options, FvError *error);
bool fv_acceptor_start(FvAcceptor *acceptor, FvError *error);
/* When it returns, `admit` is not called again. */
void fv_acceptor_stop_accepting(FvAcceptor *acceptor);
void fv_acceptor_destroy(FvAcceptor *acceptor); /* takes NULL */

/* Any thread may call the rest. A connection must be removed before its socket is closed. */
FvConnection *fv_acceptor_add_connection(FvAcceptor *acceptor, int socket);
void fv_acceptor_remove_connection(FvAcceptor *acceptor, FvConnection *connection);
/* At the limit it evicts one that is idle or has stalled. False if all are busy. */
bool fv_acceptor_authorize(FvAcceptor *acceptor, FvConnection *connection);
bool fv_connection_has_hung_up(const FvConnection *connection);

/* For a socket that is about to be closed while its client may still be sending: reads on for a
 * while, since a close with unread bytes resets the connection and can lose the reply. */
void fv_acceptor_linger(FvAcceptor *acceptor, int socket);
