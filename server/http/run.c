/* POST /v1/run/STEP...: a file in, and the steps' result out. */
#include "server/http/body.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/routes.h"

static void refuse_busy(FvRequest *request)
{
    const char *trouble = fv_service_trouble(request->service);
    fv_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
              trouble ? trouble : "The queue is full. Try again shortly.");
}

void fv_check_run(FvRequest *request)
{
    FvService *service = request->service;
    FvQuery query;
    if (fv_query_read(request, &query) &&
        fv_order_parse(&request->job.order, request->rest, &query,
                       fv_header(request, MHD_HTTP_HEADER_ACCEPT), service->settings,
                       &request->error) &&
        (fv_service_trouble(service) ||
         fv_scheduler_is_full(service->scheduler, &request->client->share)))
        refuse_busy(request);
}

static void send_result(FvRequest *request)
{
    const FvJob *job = &request->job;
    fv_body_free(request);
    if (job->error.status == FV_CANCELED && request->service->draining)
        refuse_busy(request);
    else
        request->error = job->error;
    if (fv_failed(&request->error))
        return;
    FvReply reply = fv_reply_of(job->reply, job->media_type);
    fv_reply_header(reply, "Fovea-Report", job->report);
    if (job->order.negotiated)
        fv_reply_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
    fv_reply_send(request, MHD_HTTP_OK, reply);
}

void fv_answer_run(FvRequest *request)
{
    FvService *service = request->service;
    if (!fv_scheduler_reserve(service->scheduler, &request->client->share)) {
        refuse_busy(request);
        return;
    }
    FvJob *job = &request->job;
    job->order.body = fv_body(request);
    job->order.content_type = fv_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    job->share = &request->client->share;
    job->owner = request;
    job->done = fv_resume;
    job->abandoned = fv_is_abandoned;
    fv_pause(request, send_result);
    fv_scheduler_submit(service->scheduler, job, service->settings->timeout);
}
