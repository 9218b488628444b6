#include "server/http/acceptor.h"

#include "core/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_LINGERERS = 256, SWEEP_MILLISECONDS = 200 };
#define LINGER_SECONDS 5.0

typedef struct {
    int socket;
    double deadline;
} Lingerer;

struct FvAcceptor {
    FvAcceptorOptions options;
    pthread_t thread;
    bool running;
    int wakeup; /* wakes the thread */
    atomic_bool accepts, stopping;
    sem_t stopped_accepting; /* posted once the thread has done with the listeners */

    pthread_mutex_t lock; /* guards the rest */
    TAILQ_HEAD(, FvConnection) connections;
    int connection_count;
    Lingerer lingerers[MAX_LINGERERS]; /* others only add to the end */
    int lingerer_count;
};

/* Under the lock. The socket's own thread sees it end, and closes it. */
static void close_connection(FvConnection *connection)
{
    connection->deadline = 0;
    connection->idle = false;
    shutdown(connection->socket, SHUT_RDWR);
}

/* libmicrohttpd misses an end of file that comes along with the last bytes, and would hold the
 * upload's memory until its timeout. This wakes it again, and leaves the reply's way open. */
static void repeat_hang_up(const FvConnection *connection)
{
    if (fv_connection_has_hung_up(connection))
        shutdown(connection->socket, SHUT_RD);
}

static void sweep(FvAcceptor *acceptor, double now)
{
    pthread_mutex_lock(&acceptor->lock);
    FvConnection *connection;
    TAILQ_FOREACH(connection, &acceptor->connections, link)
    {
        double deadline = connection->deadline;
        if (deadline > 0 && now > deadline)
            close_connection(connection);
        else if (deadline > 0 && !connection->idle)
            repeat_hang_up(connection);
    }
    pthread_mutex_unlock(&acceptor->lock);
}

/* Where all places are taken, the connection that has been idle for longest gives up its own. */
static bool make_room(FvAcceptor *acceptor)
{
    pthread_mutex_lock(&acceptor->lock);
    bool full = acceptor->connection_count >= acceptor->options.max_connections;
    FvConnection *connection, *idlest = NULL;
    if (full)
        TAILQ_FOREACH(connection, &acceptor->connections, link)
    if (connection->idle && (!idlest || connection->deadline < idlest->deadline))
        idlest = connection;
    if (idlest)
        close_connection(idlest);
    pthread_mutex_unlock(&acceptor->lock);
    return !full || idlest;
}

static void turn_away(FvAcceptor *acceptor, int socket)
{
    static const char reply[] =
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
        "Content-Type: application/problem+json\r\n\r\n"
        "{\"type\":\"about:blank\",\"title\":\"Service Unavailable\",\"status\":503,"
        "\"detail\":\"All connections that max-connections allows are busy. Try again.\"}\n";
    send(socket, reply, strlen(reply), MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
    fv_acceptor_linger(acceptor, socket);
    close(socket);
}

static void accept_some(FvAcceptor *acceptor, int listener)
{
    for (int i = 0; i < 64; i++) {
        struct sockaddr_storage storage;
        struct sockaddr *peer = (struct sockaddr *)&storage;
        socklen_t size = sizeof storage;
        int socket = accept4(listener, peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            if (errno == EMFILE || errno == ENFILE)
                usleep(10000); /* the client stays in the backlog, so poll would not wait */
            return;
        }
        if (make_room(acceptor))
            acceptor->options.admit(acceptor->options.owner, socket, peer, size);
        else
            turn_away(acceptor, socket);
    }
}

/* False once the client has finished. */
static bool discard_input(int socket)
{
    char bytes[64 * FV_KIB];
    for (int i = 0; i < 16; i++) {
        ssize_t size = recv(socket, bytes, sizeof bytes, MSG_DONTWAIT);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
    }
    return true;
}

static int list_lingerers(FvAcceptor *acceptor, struct pollfd *polls)
{
    pthread_mutex_lock(&acceptor->lock);
    int count = acceptor->lingerer_count;
    for (int i = 0; i < count; i++)
        polls[i] = (struct pollfd){.fd = acceptor->lingerers[i].socket, .events = POLLIN};
    pthread_mutex_unlock(&acceptor->lock);
    return count;
}

static void serve_lingerers(FvAcceptor *acceptor, const struct pollfd *polls, int count, double now)
{
    for (int i = count - 1; i >= 0; i--) {
        if (now < acceptor->lingerers[i].deadline &&
            (!polls[i].revents || discard_input(polls[i].fd)))
            continue;
        close(polls[i].fd);
        pthread_mutex_lock(&acceptor->lock);
        acceptor->lingerers[i] = acceptor->lingerers[--acceptor->lingerer_count];
        pthread_mutex_unlock(&acceptor->lock);
    }
}

static void wait_and_serve(FvAcceptor *acceptor, int listener_count)
{
    struct pollfd polls[1 + FV_MAX_LISTENERS + MAX_LINGERERS];
    struct pollfd *listeners = polls + 1, *lingerers = listeners + listener_count;
    polls[0] = (struct pollfd){.fd = acceptor->wakeup, .events = POLLIN};
    for (int i = 0; i < listener_count; i++)
        listeners[i] = (struct pollfd){acceptor->options.listeners->items[i].socket, POLLIN, 0};
    int lingerer_count = list_lingerers(acceptor, lingerers);

    poll(polls, 1 + listener_count + lingerer_count, SWEEP_MILLISECONDS);
    if (polls[0].revents)
        eventfd_read(acceptor->wakeup, &(eventfd_t){0});
    for (int i = 0; i < listener_count; i++)
        if (listeners[i].revents)
            accept_some(acceptor, listeners[i].fd);
    serve_lingerers(acceptor, lingerers, lingerer_count, fv_now());
}

static void *accept_loop(void *argument)
{
    FvAcceptor *acceptor = argument;
    pthread_setname_np(pthread_self(), "fovea-accept");
    int listener_count = acceptor->options.listeners->count;
    for (double swept = 0; listener_count > 0 || !acceptor->stopping;) {
        wait_and_serve(acceptor, listener_count);
        if (listener_count > 0 && !acceptor->accepts) {
            listener_count = 0;
            sem_post(&acceptor->stopped_accepting);
        }
        double now = fv_now();
        if (now - swept > SWEEP_MILLISECONDS * 1e-3)
            sweep(acceptor, swept = now);
    }
    return NULL;
}

FvAcceptor *fv_acceptor_create(const FvAcceptorOptions *options, FvError *error)
{
    FvAcceptor *acceptor = malloc(sizeof *acceptor);
    if (!acceptor) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to accept connections.");
        return NULL;
    }
    *acceptor = (FvAcceptor){
        .options = *options,
        .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .accepts = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .connections = TAILQ_HEAD_INITIALIZER(acceptor->connections),
    };
    sem_init(&acceptor->stopped_accepting, 0, 0);
    return acceptor;
}

bool fv_acceptor_start(FvAcceptor *acceptor, FvError *error)
{
    acceptor->running = acceptor->wakeup >= 0 &&
                        pthread_create(&acceptor->thread, NULL, accept_loop, acceptor) == 0;
    return acceptor->running || fv_fail(error, FV_INTERNAL, "Cannot start to accept connections.");
}

void fv_acceptor_stop_accepting(FvAcceptor *acceptor)
{
    if (!acceptor->running || !atomic_exchange(&acceptor->accepts, false))
        return;
    eventfd_write(acceptor->wakeup, 1);
    while (sem_wait(&acceptor->stopped_accepting) != 0)
        continue;
}

void fv_acceptor_destroy(FvAcceptor *acceptor)
{
    if (!acceptor)
        return;
    fv_acceptor_stop_accepting(acceptor);
    acceptor->stopping = true;
    eventfd_write(acceptor->wakeup, 1);
    if (acceptor->running)
        pthread_join(acceptor->thread, NULL);
    for (int i = 0; i < acceptor->lingerer_count; i++)
        close(acceptor->lingerers[i].socket);
    close(acceptor->wakeup);
    free(acceptor);
}

FvConnection *fv_acceptor_add_connection(FvAcceptor *acceptor, int socket, double deadline)
{
    FvConnection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (FvConnection){.socket = socket, .deadline = deadline, .idle = true};
    pthread_mutex_lock(&acceptor->lock);
    TAILQ_INSERT_TAIL(&acceptor->connections, connection, link);
    acceptor->connection_count++;
    pthread_mutex_unlock(&acceptor->lock);
    return connection;
}

void fv_acceptor_remove_connection(FvAcceptor *acceptor, FvConnection *connection)
{
    if (!connection)
        return;
    pthread_mutex_lock(&acceptor->lock);
    TAILQ_REMOVE(&acceptor->connections, connection, link);
    acceptor->connection_count--;
    pthread_mutex_unlock(&acceptor->lock);
    free(connection);
}

bool fv_connection_has_hung_up(const FvConnection *connection)
{
    struct pollfd probe = {.fd = connection->socket, .events = POLLRDHUP};
    return poll(&probe, 1, 0) > 0;
}

void fv_acceptor_linger(FvAcceptor *acceptor, int socket)
{
    pthread_mutex_lock(&acceptor->lock);
    int copy = acceptor->lingerer_count < MAX_LINGERERS ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        acceptor->lingerers[acceptor->lingerer_count++] =
            (Lingerer){copy, fv_now() + LINGER_SECONDS};
    pthread_mutex_unlock(&acceptor->lock);
    eventfd_write(acceptor->wakeup, 1);
}
