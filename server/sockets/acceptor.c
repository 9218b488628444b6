#include "server/sockets/acceptor.h"

#include "core/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { SWEEP_MILLISECONDS = 200, NAP_MICROSECONDS = 10000 };
#define LINGER_SECONDS 5.0
/* Even in a flood, a new connection has this long to show a token. */
#define GRACE_SECONDS 0.1
/* A transfer that is this far behind min-rate has stalled. */
#define STALL_SECONDS 0.25

typedef struct FvConnectionList {
    TAILQ_HEAD(, FvConnection) items; /* oldest first */
    int count;
} FvConnectionList;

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
    FvConnectionList authorized, unauthorized;
    int pending; /* handed over, and not yet added; a sweep forgets those that were lost */
    Lingerer lingerers[FV_MAX_LINGERERS]; /* others only add to the end */
    int lingerer_count;
};

/* Under the lock. `list` may be NULL. */
static void move_to(FvConnection *connection, FvConnectionList *list)
{
    if (connection->list) {
        TAILQ_REMOVE(&connection->list->items, connection, link);
        connection->list->count--;
    }
    connection->list = list;
    if (list) {
        TAILQ_INSERT_TAIL(&list->items, connection, link);
        list->count++;
    }
}

/* Under the lock. The socket's own thread sees it end, and closes it. */
static void evict(FvConnection *connection)
{
    move_to(connection, NULL);
    shutdown(connection->socket, SHUT_RDWR);
}

static bool has_event(const FvConnection *connection, short event)
{
    return poll(&(struct pollfd){connection->socket, event, 0}, 1, 0) > 0;
}

/* libmicrohttpd misses an end of file that comes along with the last bytes, and would hold the
 * upload's memory until its timeout. This wakes it again, and leaves the reply's way open. */
static void repeat_hang_up(const FvConnection *connection)
{
    if (fv_connection_has_hung_up(connection))
        shutdown(connection->socket, SHUT_RD);
}

static void sweep_list(FvConnectionList *list, double now)
{
    for (FvConnection *connection = TAILQ_FIRST(&list->items), *next; connection;
         connection = next) {
        next = TAILQ_NEXT(connection, link);
        double deadline = connection->deadline;
        if (deadline > 0 && now > deadline)
            evict(connection);
        else if (deadline > 0 && !connection->idle)
            repeat_hang_up(connection);
    }
}

static void sweep(FvAcceptor *acceptor, double now)
{
    pthread_mutex_lock(&acceptor->lock);
    acceptor->pending = 0;
    sweep_list(&acceptor->authorized, now);
    sweep_list(&acceptor->unauthorized, now);
    pthread_mutex_unlock(&acceptor->lock);
}

/* Under the lock. */
static bool is_full(const FvAcceptor *acceptor)
{
    return acceptor->authorized.count + acceptor->unauthorized.count + acceptor->pending >=
           acceptor->options.max_connections + FV_RESERVE_CONNECTIONS;
}

/* Under the lock. The oldest unauthorized connection, if it has had its time. */
static FvConnection *overdue(FvAcceptor *acceptor)
{
    FvConnection *oldest = TAILQ_FIRST(&acceptor->unauthorized.items);
    return oldest && oldest->opened + GRACE_SECONDS < fv_now() ? oldest : NULL;
}

static bool has_room(FvAcceptor *acceptor)
{
    pthread_mutex_lock(&acceptor->lock);
    bool fits = !is_full(acceptor) || overdue(acceptor);
    pthread_mutex_unlock(&acceptor->lock);
    return fits;
}

static void take_room(FvAcceptor *acceptor)
{
    pthread_mutex_lock(&acceptor->lock);
    for (FvConnection *victim; is_full(acceptor) && (victim = overdue(acceptor));)
        evict(victim);
    acceptor->pending++;
    pthread_mutex_unlock(&acceptor->lock);
}

static void accept_some(FvAcceptor *acceptor, int listener)
{
    for (int i = 0; i < 64; i++) {
        struct sockaddr_storage storage;
        struct sockaddr *peer = (struct sockaddr *)&storage;
        socklen_t size = sizeof storage;
        bool fits = has_room(acceptor);
        int socket = fits ? accept4(listener, peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
        if (socket < 0) {
            if (!fits || errno == EMFILE || errno == ENFILE)
                usleep(NAP_MICROSECONDS); /* the client stays in the backlog, so poll would spin */
            return;
        }
        take_room(acceptor);
        acceptor->options.admit(acceptor->options.owner, socket, peer, size);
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
    struct pollfd polls[1 + FV_MAX_LISTENERS + FV_MAX_LINGERERS];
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
    FvAcceptor *acceptor = fv_calloc(sizeof *acceptor, error);
    if (!acceptor)
        return NULL;
    *acceptor = (FvAcceptor){
        .options = *options,
        .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .accepts = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .authorized.items = TAILQ_HEAD_INITIALIZER(acceptor->authorized.items),
        .unauthorized.items = TAILQ_HEAD_INITIALIZER(acceptor->unauthorized.items),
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
    TEMP_FAILURE_RETRY(sem_wait(&acceptor->stopped_accepting));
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

FvConnection *fv_acceptor_add_connection(FvAcceptor *acceptor, int socket)
{
    FvConnection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    double now = fv_now();
    *connection =
        (FvConnection){socket, now + acceptor->options.client_timeout, .idle = true, .opened = now};
    pthread_mutex_lock(&acceptor->lock);
    acceptor->pending -= acceptor->pending > 0;
    move_to(connection, &acceptor->unauthorized);
    pthread_mutex_unlock(&acceptor->lock);
    return connection;
}

void fv_acceptor_remove_connection(FvAcceptor *acceptor, FvConnection *connection)
{
    if (!connection)
        return;
    pthread_mutex_lock(&acceptor->lock);
    move_to(connection, NULL);
    pthread_mutex_unlock(&acceptor->lock);
    free(connection);
}

/* Under the lock. The one that has been idle for longest, or else the one that has stalled for
 * longest. One with bytes that we have yet to read has not stalled. */
static FvConnection *choose_victim(FvAcceptor *acceptor)
{
    FvConnection *idle = NULL, *stalled = NULL;
    double earliest_idle = INFINITY;
    double earliest_stalled = fv_now() + acceptor->options.client_timeout - STALL_SECONDS;
    for (FvConnection *at = TAILQ_FIRST(&acceptor->authorized.items); at;
         at = TAILQ_NEXT(at, link)) {
        double deadline = at->deadline;
        if (at->idle && deadline < earliest_idle) {
            idle = at;
            earliest_idle = deadline;
        } else if (!idle && deadline > 0 && deadline < earliest_stalled && !has_event(at, POLLIN)) {
            stalled = at;
            earliest_stalled = deadline;
        }
    }
    return idle ? idle : stalled;
}

bool fv_acceptor_authorize(FvAcceptor *acceptor, FvConnection *connection)
{
    if (connection->is_authorized)
        return true;
    pthread_mutex_lock(&acceptor->lock);
    bool is_at_limit = acceptor->authorized.count >= acceptor->options.max_connections;
    FvConnection *victim = is_at_limit && connection->list ? choose_victim(acceptor) : NULL;
    if (victim)
        evict(victim);
    connection->is_authorized = connection->list && (!is_at_limit || victim);
    if (connection->is_authorized)
        move_to(connection, &acceptor->authorized);
    pthread_mutex_unlock(&acceptor->lock);
    return connection->is_authorized;
}

bool fv_connection_has_hung_up(const FvConnection *connection)
{
    return has_event(connection, POLLRDHUP);
}

void fv_acceptor_linger(FvAcceptor *acceptor, int socket)
{
    shutdown(socket, SHUT_WR);
    pthread_mutex_lock(&acceptor->lock);
    int copy = acceptor->lingerer_count < FV_MAX_LINGERERS ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        acceptor->lingerers[acceptor->lingerer_count++] =
            (Lingerer){copy, fv_now() + LINGER_SECONDS};
    pthread_mutex_unlock(&acceptor->lock);
    eventfd_write(acceptor->wakeup, 1);
}
