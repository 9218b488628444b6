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

struct FvDoor {
    FvDoorOptions options;
    pthread_t thread;
    bool running;
    int bell; /* wakes the thread */
    atomic_bool accepts, stopping;
    sem_t let_go; /* posted once the thread has done with the listeners */

    pthread_mutex_t lock; /* guards the rest */
    TAILQ_HEAD(, FvVisit) visits;
    int visit_count;
    Lingerer lingerers[MAX_LINGERERS]; /* others only add to the end */
    int lingerer_count;
};

/* Under the lock. The socket's own thread sees it end, and closes it. */
static void show_out(FvVisit *visit)
{
    visit->deadline = 0;
    visit->idle = false;
    shutdown(visit->socket, SHUT_RDWR);
}

/* libmicrohttpd misses an end of file that comes along with the last bytes, and would hold the
 * upload's memory until its timeout. This wakes it again, and leaves the reply's way open. */
static void repeat_hang_up(const FvVisit *visit)
{
    if (fv_visit_has_hung_up(visit))
        shutdown(visit->socket, SHUT_RD);
}

static void sweep(FvDoor *door, double now)
{
    pthread_mutex_lock(&door->lock);
    FvVisit *visit;
    TAILQ_FOREACH(visit, &door->visits, link)
    {
        double deadline = visit->deadline;
        if (deadline > 0 && now > deadline)
            show_out(visit);
        else if (deadline > 0 && !visit->idle)
            repeat_hang_up(visit);
    }
    pthread_mutex_unlock(&door->lock);
}

/* Where all places are taken, the connection that has been idle for longest gives up its own. */
static bool make_room(FvDoor *door)
{
    pthread_mutex_lock(&door->lock);
    bool full = door->visit_count >= door->options.max_connections;
    FvVisit *visit, *idlest = NULL;
    if (full)
        TAILQ_FOREACH(visit, &door->visits, link)
    if (visit->idle && (!idlest || visit->deadline < idlest->deadline))
        idlest = visit;
    if (idlest)
        show_out(idlest);
    pthread_mutex_unlock(&door->lock);
    return !full || idlest;
}

static void turn_away(FvDoor *door, int socket)
{
    static const char reply[] =
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
        "Content-Type: application/problem+json\r\n\r\n"
        "{\"type\":\"about:blank\",\"title\":\"Service Unavailable\",\"status\":503,"
        "\"detail\":\"All connections that max-connections allows are busy. Try again.\"}\n";
    send(socket, reply, strlen(reply), MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
    fv_door_linger(door, socket);
    close(socket);
}

static void accept_some(FvDoor *door, int listener)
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
        if (make_room(door))
            door->options.admit(door->options.owner, socket, peer, size);
        else
            turn_away(door, socket);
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

static int watch_lingerers(FvDoor *door, struct pollfd *watches)
{
    pthread_mutex_lock(&door->lock);
    int count = door->lingerer_count;
    for (int i = 0; i < count; i++)
        watches[i] = (struct pollfd){.fd = door->lingerers[i].socket, .events = POLLIN};
    pthread_mutex_unlock(&door->lock);
    return count;
}

static void serve_lingerers(FvDoor *door, const struct pollfd *watches, int count, double now)
{
    for (int i = count - 1; i >= 0; i--) {
        if (now < door->lingerers[i].deadline &&
            (!watches[i].revents || discard_input(watches[i].fd)))
            continue;
        close(watches[i].fd);
        pthread_mutex_lock(&door->lock);
        door->lingerers[i] = door->lingerers[--door->lingerer_count];
        pthread_mutex_unlock(&door->lock);
    }
}

static void wait_and_serve(FvDoor *door, int listener_count)
{
    struct pollfd watches[1 + FV_MAX_LISTENERS + MAX_LINGERERS];
    struct pollfd *listeners = watches + 1, *lingerers = listeners + listener_count;
    watches[0] = (struct pollfd){.fd = door->bell, .events = POLLIN};
    for (int i = 0; i < listener_count; i++)
        listeners[i] = (struct pollfd){door->options.listeners->items[i].socket, POLLIN, 0};
    int lingerer_count = watch_lingerers(door, lingerers);

    poll(watches, 1 + listener_count + lingerer_count, SWEEP_MILLISECONDS);
    if (watches[0].revents)
        eventfd_read(door->bell, &(eventfd_t){0});
    for (int i = 0; i < listener_count; i++)
        if (listeners[i].revents)
            accept_some(door, listeners[i].fd);
    serve_lingerers(door, lingerers, lingerer_count, fv_now());
}

static void *keep_door(void *argument)
{
    FvDoor *door = argument;
    pthread_setname_np(pthread_self(), "fovea-door");
    int listener_count = door->options.listeners->count;
    for (double swept = 0; listener_count > 0 || !door->stopping;) {
        wait_and_serve(door, listener_count);
        if (listener_count > 0 && !door->accepts) {
            listener_count = 0;
            sem_post(&door->let_go);
        }
        double now = fv_now();
        if (now - swept > SWEEP_MILLISECONDS * 1e-3)
            sweep(door, swept = now);
    }
    return NULL;
}

FvDoor *fv_door_create(const FvDoorOptions *options, FvError *error)
{
    FvDoor *door = malloc(sizeof *door);
    if (!door) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to accept connections.");
        return NULL;
    }
    *door = (FvDoor){
        .options = *options,
        .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .accepts = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .visits = TAILQ_HEAD_INITIALIZER(door->visits),
    };
    sem_init(&door->let_go, 0, 0);
    return door;
}

bool fv_door_open(FvDoor *door, FvError *error)
{
    door->running = door->bell >= 0 && pthread_create(&door->thread, NULL, keep_door, door) == 0;
    return door->running || fv_fail(error, FV_INTERNAL, "Cannot start to accept connections.");
}

void fv_door_stop_accepting(FvDoor *door)
{
    if (!door->running || !atomic_exchange(&door->accepts, false))
        return;
    eventfd_write(door->bell, 1);
    while (sem_wait(&door->let_go) != 0)
        continue;
}

void fv_door_destroy(FvDoor *door)
{
    if (!door)
        return;
    fv_door_stop_accepting(door);
    door->stopping = true;
    eventfd_write(door->bell, 1);
    if (door->running)
        pthread_join(door->thread, NULL);
    for (int i = 0; i < door->lingerer_count; i++)
        close(door->lingerers[i].socket);
    close(door->bell);
    free(door);
}

FvVisit *fv_door_begin_visit(FvDoor *door, int socket, double deadline)
{
    FvVisit *visit = malloc(sizeof *visit);
    if (!visit)
        return NULL;
    *visit = (FvVisit){.socket = socket, .deadline = deadline, .idle = true};
    pthread_mutex_lock(&door->lock);
    TAILQ_INSERT_TAIL(&door->visits, visit, link);
    door->visit_count++;
    pthread_mutex_unlock(&door->lock);
    return visit;
}

void fv_door_end_visit(FvDoor *door, FvVisit *visit)
{
    if (!visit)
        return;
    pthread_mutex_lock(&door->lock);
    TAILQ_REMOVE(&door->visits, visit, link);
    door->visit_count--;
    pthread_mutex_unlock(&door->lock);
    free(visit);
}

bool fv_visit_has_hung_up(const FvVisit *visit)
{
    struct pollfd watch = {.fd = visit->socket, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

void fv_door_linger(FvDoor *door, int socket)
{
    pthread_mutex_lock(&door->lock);
    int copy = door->lingerer_count < MAX_LINGERERS ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        door->lingerers[door->lingerer_count++] = (Lingerer){copy, fv_now() + LINGER_SECONDS};
    pthread_mutex_unlock(&door->lock);
    eventfd_write(door->bell, 1);
}
