#include "server/http/http.h"

#include "server/access/certificate.h"
#include "server/common/log.h"
#include "server/http/auth.h"
#include "server/http/exchange.h"
#include "server/http/imgproxy.h"
#include "server/http/sources.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { SPARE_FILES = FV_RESERVE_CONNECTIONS + FV_MAX_LINGERERS + 256 };

/* One thread with its own epoll set. */
typedef struct {
    FvHttp *http;
    struct MHD_Daemon *daemon;
    atomic_int load; /* see FvRequest's thread_load */
} Loop;

struct FvHttp {
    FvService *service;
    FvAcceptor *acceptor;
    int loop_count, last_loop;
    Loop loops[];
};

/* Among equals, each in turn. */
static Loop *least_loaded(FvHttp *http)
{
    int best = (http->last_loop + 1) % http->loop_count;
    for (int i = 0; i < http->loop_count; i++)
        if (http->loops[i].load < http->loops[best].load)
            best = i;
    http->last_loop = best;
    return &http->loops[best];
}

static void admit(void *owner, int socket, const struct sockaddr *peer, socklen_t peer_size)
{
    Loop *loop;
    while ((loop = least_loaded(owner))->load++ >= FV_THREAD_IS_TAKEN) /* just now */
        loop->load--;
    if (MHD_add_connection(loop->daemon, socket, peer, peer_size) != MHD_YES)
        loop->load--;
}

static void track_connection(void *owner, struct MHD_Connection *connection, void **tracked,
                             enum MHD_ConnectionNotificationCode event)
{
    Loop *loop = owner;
    FvHttp *http = loop->http;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *tracked = fv_acceptor_add_connection(http->acceptor, socket);
    } else {
        fv_acceptor_remove_connection(http->acceptor, *tracked);
        loop->load--;
    }
}

static void *begin_request(void *owner, const char *target, struct MHD_Connection *connection)
{
    Loop *loop = owner;
    FvRequest *request =
        fv_exchange_begin(loop->http->service, loop->http->acceptor, connection, target);
    if (request)
        request->thread_load = &loop->load;
    return request;
}

/* Holds a request's headers, and half of it each piece of an upload. The library clears it several
 * times for each request, which at twice this size takes a quarter of a cache hit's time. */
static size_t connection_bytes(const FvSettings *settings)
{
    size_t share = settings->memory / 4 / settings->max_connections;
    return FV_CLAMP(share, 64 * FV_KIB, 128 * FV_KIB);
}

static bool start_loop(FvHttp *http, Loop *loop)
{
    const FvSettings *settings = http->service->settings;
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET |
                     MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)fv_certificate_offer},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    if (settings->tls_cert)
        flags |= MHD_USE_TLS;
    else
        tls[0].option = MHD_OPTION_END;
    loop->http = http;
    /* clang-format off */
    loop->daemon = MHD_start_daemon(flags, 0, NULL, NULL, fv_exchange_step, NULL,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_bytes(settings),
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX, /* the acceptor enforces ours */
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)ceil(settings->client_timeout),
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, loop,
        MHD_OPTION_URI_LOG_CALLBACK, begin_request, loop,
        MHD_OPTION_NOTIFY_COMPLETED, fv_exchange_end, NULL,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    return loop->daemon != NULL;
}

/* As many as are wanted, if the limit on open files can be raised that far. */
static int possible_connections(int wanted)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = FV_CLAMP((rlim_t)wanted + SPARE_FILES, files.rlim_cur, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
    rlim_t room = files.rlim_cur - FV_MIN(SPARE_FILES, files.rlim_cur / 2);
    if (room >= (rlim_t)wanted)
        return wanted;
    fv_log_line(FV_LOG_WARNING, "the limit on open files leaves room for only %d connections",
                (int)room);
    return (int)room;
}

static bool start(FvHttp *http, const FvListeners *listeners, FvError *error)
{
    const FvSettings *settings = http->service->settings;
    if (!fv_auth_check_settings(settings, error) || !fv_presets_check(settings, error) ||
        !fv_imgproxy_check_settings(settings, error))
        return false;
    FvAcceptorOptions options = {listeners, possible_connections(settings->max_connections),
                                 settings->client_timeout, admit, http};
    http->acceptor = fv_acceptor_create(&options, error);
    if (!http->acceptor)
        return false;
    for (; http->loop_count < settings->http_threads; http->loop_count++)
        if (!start_loop(http, &http->loops[http->loop_count]))
            return fv_fail(error, FV_INTERNAL, "Cannot start the HTTP threads.");
    return fv_acceptor_start(http->acceptor, error);
}

FvHttp *fv_http_start(FvService *service, const FvListeners *listeners, FvError *error)
{
    FvHttp *http = fv_calloc(sizeof *http + service->settings->http_threads * sizeof(Loop), error);
    if (!http)
        return NULL;
    http->service = service;
    if (start(http, listeners, error))
        return http;
    fv_http_stop(http);
    return NULL;
}

void fv_http_stop_accepting(FvHttp *http)
{
    fv_acceptor_stop_accepting(http->acceptor);
}

void fv_http_stop(FvHttp *http)
{
    for (int i = 0; i < http->loop_count; i++)
        MHD_stop_daemon(http->loops[i].daemon);
    fv_acceptor_destroy(http->acceptor);
    free(http);
}
