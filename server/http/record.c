#include "server/http/record.h"

#include "core/clock.h"
#include "server/log.h"
#include "server/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

enum { CLIENT_LEFT = 499 }; /* as nginx logs it */

static bool is_usable_id(const char *id)
{
    size_t length =
        strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:");
    return length > 0 && length <= FV_MAX_REQUEST_ID && !id[length];
}

/* Each thread counts on from a random start. */
static uint64_t fresh_id(void)
{
    static _Thread_local uint64_t next;
    if (next == 0 && getrandom(&next, sizeof next, 0) < 0)
        next = (uint64_t)(fv_now() * 1e9);
    return next++;
}

void fv_record_begin(FvRequest *request)
{
    const char *given = fv_header(request, "X-Request-Id");
    if (given && is_usable_id(given))
        snprintf(request->id, sizeof request->id, "%s", given);
    else
        snprintf(request->id, sizeof request->id, "%016" PRIx64, fresh_id());
    fv_append_escaped(request->log_method, sizeof request->log_method, request->method);
    fv_append_escaped(request->log_path, sizeof request->log_path, request->path);
}

void fv_record_end(const FvRequest *request, bool sent)
{
    int status = sent ? request->status : CLIENT_LEFT;
    bool is_our_fault = status == MHD_HTTP_INTERNAL_SERVER_ERROR;
    FvLogLevel level = is_our_fault ? FV_LOG_ERROR : FV_LOG_INFO;
    if (!fv_log_wants(level))
        return;
    char details[1024] = "";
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
