#include "server/http/access_log.h"

#include "core/clock.h"
#include "server/common/log.h"
#include "server/common/text.h"
#include "server/http/routes.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

enum { CLIENT_LEFT = 499 }; /* as nginx logs it */

/* As W3C Trace Context's version 00 has it, in which an id of zeros is no id. */
static bool is_traceparent(const char *text)
{
    static const char form[] = "00-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
    if (strlen(text) != strlen(form))
        return false;
    for (size_t i = 0; form[i]; i++)
        if (form[i] == 'x' ? !strchr("0123456789abcdef", text[i]) : text[i] != form[i])
            return false;
    return strspn(text + 3, "0") < 32 && strspn(text + 36, "0") < 16;
}

/* Each thread counts on from a random start. */
static uint64_t fresh_id(void)
{
    static _Thread_local uint64_t next;
    if (next == 0 && getrandom(&next, sizeof next, 0) < 0)
        next = (uint64_t)(fv_now() * 1e9);
    return next++;
}

void fv_access_log_begin(FvRequest *request)
{
    const char *given = fv_header(request, "X-Request-Id");
    if (given && fv_is_plain_name(given, FV_MAX_REQUEST_ID))
        snprintf(request->id, sizeof request->id, "%s", given);
    else
        snprintf(request->id, sizeof request->id, "%016" PRIx64, fresh_id());
    const char *trace = fv_header(request, "traceparent");
    if (trace && is_traceparent(trace))
        memcpy(request->traceparent, trace, sizeof request->traceparent);
    fv_append_escaped(request->log_method, sizeof request->log_method, request->method);
    if (!request->imgproxy || fv_route_for(request->path)) {
        fv_append_escaped(request->log_path, sizeof request->log_path, request->path);
        return;
    }
    /* This path holds a signature, and maybe the origin's too. The route adds the file's name. */
    const char *prefix = request->service->settings->imgproxy_prefix;
    fv_append_escaped(request->log_path, sizeof request->log_path, prefix);
    fv_append(request->log_path, sizeof request->log_path, "%s",
              prefix[strlen(prefix) - 1] == '/' ? "-/" : "/-/");
}

void fv_access_log_end(const FvRequest *request, bool sent)
{
    /* A short reply to a client that has gone is written without a failure. */
    int status = sent && request->error.status != FV_CANCELED ? request->status : CLIENT_LEFT;
    fv_metrics_count_request(&request->service->metrics, status, request->received,
                             sent ? request->reply_size : 0);
    bool is_our_fault = status == MHD_HTTP_INTERNAL_SERVER_ERROR;
    FvLogLevel level = is_our_fault ? FV_LOG_ERROR : FV_LOG_INFO;
    if (!fv_log_wants(level))
        return;
    char details[1024] = "";
    if (request->client && request->client->name[0])
        fv_append(details, sizeof details, " client=%s", request->client->name);
    if (request->traceparent[0])
        fv_append(details, sizeof details, " trace_id=%.32s", request->traceparent + 3);
    const FvTimes *times = &request->job.times;
    if (request->job.state == FV_JOB_DONE)
        fv_append(
            details, sizeof details, " queue_ms=%.2f decode_ms=%.2f compute_ms=%.2f encode_ms=%.2f",
            times->queue * 1e3, times->decode * 1e3, times->compute * 1e3, times->encode * 1e3);
    if (fv_failed(&request->error)) {
        fv_append(details, sizeof details, " error=\"");
        fv_append_escaped(details, sizeof details - 1, request->error.detail);
        fv_append(details, sizeof details, "\"");
    }
    fv_log_line(level, "request id=%s method=%s path=\"%s\" status=%d in=%zu out=%zu ms=%.2f%s",
                request->id, request->log_method, request->log_path, status, request->received,
                request->reply_size, (fv_now() - request->began) * 1e3, details);
}
