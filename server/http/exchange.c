#include "server/http/exchange.h"

#include "core/clock.h"
#include "server/http/access_log.h"
#include "server/http/auth.h"
#include "server/http/body.h"
#include "server/http/imgproxy.h"
#include "server/http/reply.h"
#include "server/http/routes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A refused body of up to this size is read and dropped, which keeps the connection open. */
#define SMALL_BODY (512 * FV_KIB)
/* The library cannot reply in the middle of a body. Past this much more, we hang up instead. */
#define LONGEST_DROP FV_GIB

FvRequest *fv_exchange_begin(FvService *service, FvAcceptor *acceptor,
                             struct MHD_Connection *connection, const char *target)
{
    FvConnection *tracked =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    FvRequest *request = tracked ? malloc(sizeof *request) : NULL;
    if (request)
        *request = (FvRequest){
            .service = service,
            .acceptor = acceptor,
            .connection = tracked,
            .mhd = connection,
            .has_nul = strstr(target, "%00") != NULL,
            .signed_target = fv_is_signed(target) ? strdup(target) : NULL,
            .imgproxy = fv_imgproxy_url_copy(service->settings, target),
            .file = -1,
            .body.lock = PTHREAD_MUTEX_INITIALIZER,
            .body.buffer.pool = service->context.device->host_pool,
        };
    return request;
}

/* A caller that has shown no token is never waited for. */
static bool must_refuse_at_once(const FvRequest *request)
{
    bool is_authorized = request->client && request->connection->is_authorized;
    return fv_header(request, MHD_HTTP_HEADER_EXPECT) ||
           request->declared > (is_authorized ? SMALL_BODY : 0) ||
           request->error.status == FV_TOO_LARGE || fv_body_is_chunked(request);
}

static bool check_connection(FvRequest *request)
{
    if (!request->client)
        return (request->declared == 0 && !fv_body_is_chunked(request)) ||
               fv_fail(&request->error, FV_BAD_REQUEST, "This path takes no body.");
    return fv_acceptor_authorize(request->acceptor, request->connection) ||
           fv_fail(&request->error, FV_BUSY,
                   "All connections that max-connections allows are busy. Try again.");
}

static enum MHD_Result send_problem(FvRequest *request)
{
    fv_reply_problem(request);
    return request->replied ? MHD_YES : MHD_NO;
}

static enum MHD_Result take_headers(FvRequest *request, const char *method, const char *path)
{
    request->method = method;
    request->path = path;
    request->began = fv_now();
    request->connection->idle = false;
    request->service->requests++;
    fv_allow_time(request, request->began, 0);
    fv_access_log_begin(request);

    const char *length = fv_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    request->declared = length && !fv_body_is_chunked(request) ? strtoull(length, NULL, 10) : 0;
    if (fv_route(request) && fv_auth_admit(request) && check_connection(request) &&
        request->route->check)
        request->route->check(request);
    if (!fv_failed(&request->error) && request->route->check &&
        fv_header(request, MHD_HTTP_HEADER_IF_MATCH))
        fv_refuse(request, MHD_HTTP_PRECONDITION_FAILED,
                  "This path has no ETag for If-Match to match. Leave that header out.");
    if (!fv_failed(&request->error))
        fv_body_expect(request);
    return fv_failed(&request->error) && must_refuse_at_once(request) ? send_problem(request)
                                                                      : MHD_YES;
}

static enum MHD_Result take_piece(FvRequest *request, const char *piece, size_t size)
{
    request->received += size;
    fv_allow_time(request, request->began, request->received);
    if (!fv_failed(&request->error))
        fv_body_append(request, piece, size);
    size_t max_body = request->service->settings->max_body;
    return request->received <= max_body + LONGEST_DROP ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(FvRequest *request)
{
    bool resumed = request->paused;
    fv_body_complete(request);
    request->paused = false;
    if (!fv_failed(&request->error))
        (resumed ? request->next : request->route->answer)(request);
    return request->paused || request->replied ? MHD_YES : send_problem(request);
}

enum MHD_Result fv_exchange_step(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_size, void **context)
{
    (void)unused, (void)connection, (void)version;
    FvRequest *request = *context;
    size_t size = *piece_size;
    *piece_size = 0;
    if (!request)
        return MHD_NO;
    if (!request->method)
        return take_headers(request, method, path);
    return size > 0 ? take_piece(request, piece, size) : answer(request);
}

void fv_exchange_end(void *unused, struct MHD_Connection *connection, void **context,
                     enum MHD_RequestTerminationCode how)
{
    (void)unused, (void)connection;
    FvRequest *request = *context;
    if (!request)
        return;
    *context = NULL;
    FvService *service = request->service;
    bool sent = how == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    if (sent && !request->complete)
        fv_acceptor_linger(request->acceptor, request->connection->socket);
    fv_allow_time(request, fv_now(), 0);
    request->connection->idle = true;
    if (request->method)
        fv_access_log_end(request, sent);
    fv_scheduler_release(service->scheduler, &request->job);
    fv_result_cache_release(service->results, request->result);
    fv_body_free(request);
    json_decref(request->item.about);
    if (request->file >= 0)
        close(request->file);
    free(request->signed_target);
    free(request->imgproxy);
    free(request->accept);
    service->watchers -= request->is_watcher;
    if (request->method)
        service->requests--;
    free(request);
}
