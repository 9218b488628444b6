#include "server/http/reply.h"

#include "core/clock.h"
#include "server/common/text.h"
#include "server/http/auth.h"
#include "server/http/conditional.h"
#include "server/reply/problem.h"

#include <stdlib.h>

static FvReply make_reply(FvBytes body, enum MHD_ResponseMemoryMode mode, const char *media_type)
{
    FvReply reply = {MHD_create_response_from_buffer(body.size, (void *)body.data, mode),
                     body.size};
    fv_reply_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
    return reply;
}

FvReply fv_reply_empty(void)
{
    return fv_reply_of(fv_bytes_of(""), NULL);
}

FvReply fv_reply_of(FvBytes body, const char *media_type)
{
    return make_reply(body, MHD_RESPMEM_PERSISTENT, media_type);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library's type */
static ssize_t read_nothing(void *context, uint64_t position, char *buffer, size_t size)
{
    (void)context, (void)position, (void)buffer, (void)size;
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

FvReply fv_reply_without_body(size_t size)
{
    return (FvReply){MHD_create_response_from_callback(size, 1, read_nothing, NULL, NULL), size};
}

FvReply fv_reply_of_text(char *text, const char *media_type)
{
    if (!text)
        return (FvReply){0};
    FvReply reply = make_reply(fv_bytes_of(text), MHD_RESPMEM_MUST_FREE, media_type);
    if (!reply.response)
        free(text);
    return reply;
}

FvReply fv_reply_of_json(json_t *document)
{
    return fv_reply_of_text(fv_json_document(document), "application/json");
}

void fv_reply_header(FvReply reply, const char *name, const char *value)
{
    if (reply.response && value)
        MHD_add_response_header(reply.response, name, value);
}

static void add_timing(const FvJob *job, FvReply reply)
{
    const FvTimes *times = &job->times;
    char text[FV_MAX_STEPS * 64];
    strcpy(text, "queue;dur=0.000, decode;dur=0.000, compute;dur=0.000, encode;dur=0.000");
    if (times->queue + times->decode > 0) /* formatting would be felt in a cache hit */
        snprintf(
            text, sizeof text, "queue;dur=%.3f, decode;dur=%.3f, compute;dur=%.3f, encode;dur=%.3f",
            times->queue * 1e3, times->decode * 1e3, times->compute * 1e3, times->encode * 1e3);
    for (int i = 0; times->steps && i < fv_plan_step_count(job->spec.plan); i++)
        fv_append(text, sizeof text, ", step%d;desc=\"%s\";dur=%.3f", i + 1,
                  fv_plan_op(job->spec.plan, i)->name, times->steps[i] * 1e3);
    fv_reply_header(reply, "Server-Timing", text);
}

void fv_reply_send(FvRequest *request, int status, FvReply reply)
{
    if (!reply.response)
        return;
    int conditional =
        status == MHD_HTTP_OK && fv_method_reads(request) ? fv_precondition_status(request) : 0;
    if (conditional == MHD_HTTP_PRECONDITION_FAILED) {
        MHD_destroy_response(reply.response);
        fv_preconditions_hold(request);
        return;
    }
    if (conditional && reply.size > 0) { /* an event stream has no size to state */
        status = conditional;
        reply.size = 0;
    }
    if (request->etag.text[0] && status < MHD_HTTP_BAD_REQUEST) {
        char quoted[FV_HEX_LENGTH + 3];
        snprintf(quoted, sizeof quoted, "\"%s\"", request->etag.text);
        fv_reply_header(reply, MHD_HTTP_HEADER_ETAG, quoted);
    }
    const char *own_backend = request->service->context.device->backend->name;
    add_timing(&request->job, reply);
    fv_reply_header(reply, "Fovea-Backend", request->backend ? request->backend : own_backend);
    fv_reply_header(reply, "X-Request-Id", request->id);
    fv_reply_header(reply, "X-Content-Type-Options", "nosniff");
    if (request->traceparent[0])
        fv_reply_header(reply, "traceparent", request->traceparent);
    fv_auth_add_cors_headers(request, reply);
    if (request->service->draining)
        fv_reply_header(reply, MHD_HTTP_HEADER_CONNECTION, "close");
    request->status = status;
    request->reply_size = reply.size;
    request->replied = MHD_queue_response(request->mhd, status, reply.response) == MHD_YES;
    MHD_destroy_response(reply.response);
    fv_allow_time(request, fv_now(), reply.size);
}

void fv_reply_send_cacheable(FvRequest *request, FvReply reply, bool is_public, int64_t seconds)
{
    if (request->signed_until) {
        int64_t left = request->signed_until - fv_unix_time();
        seconds = FV_CLAMP(left, 0, seconds);
    }
    char text[64];
    snprintf(text, sizeof text, "%s, %smax-age=%d", is_public ? "public" : "private",
             request->signed_until ? "must-revalidate, " : "", (int)seconds);
    fv_reply_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, text);
    fv_reply_send(request, MHD_HTTP_OK, reply);
}

void fv_reply_json(FvRequest *request, json_t *document)
{
    fv_reply_send(request, MHD_HTTP_OK, fv_reply_of_json(document));
}

void fv_reply_problem(FvRequest *request)
{
    fv_out_of_memory(&request->error);
    int status = request->status >= 400 ? request->status : fv_http_status(request->error.status);
    FvReply reply =
        fv_reply_of_text(fv_json_document(fv_problem(&request->error, status)), FV_PROBLEM_TYPE);
    if (status == MHD_HTTP_UNAUTHORIZED)
        fv_reply_header(reply, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"fovea\"");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        fv_reply_header(reply, MHD_HTTP_HEADER_ALLOW, request->route->methods);
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS) {
        char seconds[16];
        snprintf(seconds, sizeof seconds, "%d", FV_MAX(request->retry_after, 1));
        fv_reply_header(reply, MHD_HTTP_HEADER_RETRY_AFTER, seconds);
    }
    fv_reply_send(request, status, reply);
}
