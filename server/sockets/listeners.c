#include "server/sockets/listeners.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define UNIX_PREFIX "unix:"

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un file;
    };
    socklen_t size;
} Address;

static const char *unix_path(const char *text)
{
    return strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0 ? text + strlen(UNIX_PREFIX) : NULL;
}

static bool parse_unix(const char *path, Address *address, FvError *error)
{
    *address = (Address){.file.sun_family = AF_UNIX, .size = sizeof address->file};
    if (!*path || strlen(path) >= sizeof address->file.sun_path)
        return fv_fail(error, FV_BAD_REQUEST, "listen: a socket's path has 1 to %zu bytes.",
                       sizeof address->file.sun_path - 1);
    memcpy(address->file.sun_path, path, strlen(path));
    return true;
}

/* A port alone is on loopback. */
static bool parse_inet(const char *text, Address *address, FvError *error)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    char host[NI_MAXHOST] = "127.0.0.1";
    int brackets = colon && text[0] == '[' && colon[-1] == ']';
    if (colon)
        snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    bool is_port = *port && !port[strspn(port, "0123456789")] && strtod(port, NULL) <= UINT16_MAX;
    if (!is_port || (!brackets && strpbrk(host, ":/")))
        return fv_fail(error, FV_BAD_REQUEST,
                       "listen must be HOST:PORT, [IPV6]:PORT or unix:PATH, not '%s'.", text);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE};
    if (strcmp(host, "localhost") == 0)
        hints.ai_family = AF_INET; /* clients try that whichever they prefer */
    int failure = getaddrinfo(*host ? host : NULL, port, &hints, &found);
    if (failure)
        return fv_fail(error, FV_BAD_REQUEST, "listen: cannot find '%s': %s.", host,
                       gai_strerror(failure));
    memcpy(&address->any, found->ai_addr, found->ai_addrlen);
    address->size = found->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

static bool is_local(const Address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return address->any.sa_family == AF_UNIX || IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static bool check_exposure(const Address *address, const char *text, const FvSettings *settings,
                           FvError *error)
{
    return is_local(address) || settings->token_file || settings->allow_anonymous ||
           fv_fail(error, FV_BAD_REQUEST,
                   "Anybody who can reach %s could use the daemon. Give it a --token-file, or add "
                   "--allow-anonymous.",
                   text);
}

/* A daemon that was killed leaves its socket's file behind. */
static void remove_stale_socket(const Address *address)
{
    struct stat file;
    if (lstat(address->file.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect(probe, &address->any, address->size) != 0 && errno == ECONNREFUSED)
        unlink(address->file.sun_path);
    close(probe);
}

static Address name_listener(FvListener *listener)
{
    Address bound = {.size = sizeof bound.file};
    getsockname(listener->socket, &bound.any, &bound.size);
    char host[INET6_ADDRSTRLEN + 16] = "", port[8] = "";
    getnameinfo(&bound.any, bound.size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    char *text = listener->address;
    if (bound.any.sa_family == AF_UNIX)
        snprintf(text, sizeof listener->address, UNIX_PREFIX "%.107s", bound.file.sun_path);
    else if (bound.any.sa_family == AF_INET6)
        snprintf(text, sizeof listener->address, "[%s]:%s", host, port);
    else
        snprintf(text, sizeof listener->address, "%s:%s", host, port);
    return bound;
}

static bool open_listener(FvListeners *listeners, const char *text, const FvSettings *settings,
                          FvError *error)
{
    Address address = {0};
    const char *path = unix_path(text);
    if (!(path ? parse_unix(path, &address, error) : parse_inet(text, &address, error)) ||
        !check_exposure(&address, text, settings, error))
        return false;
    if (path)
        remove_stale_socket(&address);
    FvListener *listener = &listeners->items[listeners->count++];
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *listener = (FvListener){.socket = fd};
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, &address.any, address.size) != 0 || listen(fd, SOMAXCONN) != 0)
        return fv_fail(error, errno == EADDRINUSE ? FV_CONFLICT : FV_UNUSABLE,
                       "Cannot listen on %s: %s. Choose another with --listen.", text,
                       strerror(errno));
    listener->owns_file = path != NULL;
    name_listener(listener);
    return true;
}

/* Sockets that systemd holds for us take the place of the setting. */
static bool inherit_listeners(FvListeners *listeners, int count, const FvSettings *settings,
                              FvError *error)
{
    for (int fd = SD_LISTEN_FDS_START; listeners->count < count; fd++) {
        if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, true) <= 0 ||
            fcntl(fd, F_SETFL, O_NONBLOCK) != 0)
            return fv_fail(error, FV_BAD_REQUEST,
                           "The socket unit needs ListenStream= and Accept=no.");
        FvListener *listener = &listeners->items[listeners->count++];
        *listener = (FvListener){.socket = fd};
        Address bound = name_listener(listener);
        if (!check_exposure(&bound, listener->address, settings, error))
            return false;
    }
    return true;
}

bool fv_listeners_open(FvListeners *listeners, const FvSettings *settings, FvError *error)
{
    listeners->count = 0;
    int inherited = sd_listen_fds(true), count = inherited > 0 ? inherited : settings->listen.count;
    if (count < 1 || count > FV_MAX_LISTENERS)
        return fv_fail(error, FV_BAD_REQUEST, "listen takes 1 to %d addresses.", FV_MAX_LISTENERS);
    if (inherited > 0)
        return inherit_listeners(listeners, count, settings, error);
    for (int i = 0; i < settings->listen.count; i++)
        if (!open_listener(listeners, settings->listen.items[i], settings, error))
            return false;
    return true;
}

void fv_listeners_close(FvListeners *listeners)
{
    for (int i = 0; i < listeners->count; i++) {
        const FvListener *listener = &listeners->items[i];
        if (listener->owns_file)
            unlink(listener->address + strlen(UNIX_PREFIX));
        if (listener->socket >= 0)
            close(listener->socket);
    }
    listeners->count = 0;
}

const char *fv_listener_path(const FvListener *listener)
{
    return unix_path(listener->address);
}
