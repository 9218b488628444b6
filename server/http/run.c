/* POST /v1/run/STEP..., /v1/batch/STEP... and /v1/graph/ALGORITHM: a body in, and its job's result
 * out. */
#include "server/http/run.h"

#include "server/common/text.h"
#include "server/http/body.h"
#include "server/http/routes.h"
#include "server/stages/kind.h"

#include <string.h>

static bool refuse_busy(FvRequest *request)
{
    const char *trouble = fv_service_why_refusing(request->service);
    return fv_fail(&request->error, FV_BUSY, "%s",
                   trouble ? trouble : "The queue is full. Try again shortly.");
}

bool fv_run_read_spec(FvRequest *request, const char *steps)
{
    FvQuery query;
    return fv_query_read(request, &query) &&
           fv_job_spec_parse(&request->job.spec, steps, &query, fv_accept_header(request),
                             request->service->settings, &request->error);
}

bool fv_run_check_room(FvRequest *request)
{
    FvService *service = request->service;
    return (!fv_service_why_refusing(service) &&
            !fv_scheduler_is_full(service->scheduler, &request->client->share)) ||
           refuse_busy(request);
}

void fv_run_submit(FvRequest *request, FvHandler *next)
{
    FvService *service = request->service;
    FvJob *job = &request->job;
    if (!job->share)
        job->share = &request->client->share;
    if (!fv_scheduler_reserve(service->scheduler, job->share)) {
        refuse_busy(request);
        return;
    }
    job->spec.owner = request->client->owner;
    job->spec.body = fv_body(request);
    job->spec.content_type = fv_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    job->owner = request;
    if (!job->done) {
        job->done = fv_resume;
        job->abandoned = fv_is_abandoned;
    }
    /* Waking another thread, and being woken by it, would take a tenth of a small request's time.
     */
    bool has_thread = job->may_keep_submitter = fv_take_thread(request);
    fv_pause(request, next);
    fv_scheduler_submit(service->scheduler, job, service->settings->timeout);
    if (has_thread)
        fv_give_thread_back(request);
}

bool fv_run_succeeded(FvRequest *request)
{
    if (request->job.error.status == FV_CANCELED && request->service->draining)
        return refuse_busy(request);
    request->error = request->job.error;
    return !fv_failed(&request->error);
}

FvReply fv_run_reply(const FvRequest *request)
{
    const FvJob *job = &request->job;
    FvReply reply = fv_reply_of(job->reply, job->media_type);
    fv_reply_header(reply, "Fovea-Report", job->report);
    if (job->spec.negotiated)
        fv_reply_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
    return reply;
}

static enum MHD_Result note_preference(void *async, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    (void)kind;
    *(bool *)async |= strcasecmp(name, "Prefer") == 0 && strcasestr(value, "respond-async");
    return MHD_YES;
}

static bool prefers_async(const FvRequest *request)
{
    bool async = false;
    MHD_get_connection_values(request->mhd, MHD_HEADER_KIND, note_preference, &async);
    return async;
}

static void explain_file_name(FvRequest *request)
{
    FvError *error = &request->error;
    const char *last = strrchr(request->path, '/') + 1;
    if (fv_method_is(request, MHD_HTTP_METHOD_PUT) && strchr(last, '.') &&
        strcmp(last, error->step) == 0)
        fv_append(
            error->detail, sizeof error->detail,
            " curl -T adds the file's name to a path that ends in a slash: leave that slash out.");
}

/* A request that prefers to be asynchronous needs the store, not room in the queue. */
static void check_entry(FvRequest *request)
{
    if (prefers_async(request))
        fv_check_new_job(request);
    else
        fv_run_check_room(request);
}

static void check(FvRequest *request, const FvJobKind *kind)
{
    FvQuery query;
    if (fv_query_read(request, &query) &&
        kind->parse(&request->job.spec, request->rest, &query, fv_accept_header(request),
                    request->service->settings, &request->error))
        check_entry(request);
    else
        explain_file_name(request);
}

void fv_check_run(FvRequest *request)
{
    check(request, &fv_steps_kind);
}

void fv_check_batch(FvRequest *request)
{
    check(request, &fv_batch_kind);
}

void fv_check_graph(FvRequest *request)
{
    check(request, &fv_graph_kind);
}

static void send_result(FvRequest *request)
{
    fv_body_free(request);
    if (fv_run_succeeded(request))
        fv_reply_send(request, MHD_HTTP_OK, fv_run_reply(request));
}

void fv_answer_run(FvRequest *request)
{
    if (prefers_async(request))
        fv_answer_new_job(request);
    else
        fv_run_submit(request, send_result);
}
