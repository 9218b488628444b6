/* /v1/jobs: runs that are answered once they are on disk, and fetched later. */
#include "core/clock.h"
#include "server/http/body.h"
#include "server/http/conditional.h"
#include "server/http/routes.h"
#include "server/http/stored.h"
#include "server/queue/job_record.h"
#include "server/reply/problem.h"
#include "server/stages/kind.h"

#include <stdlib.h>
#include <string.h>

#define KEY_HEADER "Idempotency-Key"
enum { LONGEST_KEY = 255, LONGEST_WAIT_SECONDS = 300, HEARTBEAT_SECONDS = 15 };

static FvReply status_reply(const FvRequest *request)
{
    FvReply reply = fv_reply_of_json(fv_job_record_describe(&request->item, request->progress));
    fv_reply_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    return reply;
}

static void send_status(FvRequest *request)
{
    fv_reply_send(request, MHD_HTTP_OK, status_reply(request));
}

/* Only a job's status takes a key, and that is `wait`. */
static bool name_job(FvRequest *request, bool may_wait)
{
    FvQuery query;
    if (!fv_name_item(request, FV_ITEM_JOB) || !fv_query_read(request, &query))
        return false;
    for (int i = 0; i < query.count; i++)
        if (!may_wait || strcmp(query.items[i].key, "wait") != 0)
            return fv_fail_parameter(&request->error, FV_BAD_REQUEST, query.items[i].key,
                                     "This URL takes no '%.40s'. /v1/jobs/ID takes wait=SECONDS, "
                                     "and the format is chosen when the job is submitted.",
                                     query.items[i].key);
    return true;
}

/* ---- Submitting ---- */

void fv_check_new_job(FvRequest *request)
{
    const char *key = fv_header(request, KEY_HEADER);
    if (key && (!*key || strlen(key) > LONGEST_KEY))
        fv_fail(&request->error, FV_BAD_REQUEST, KEY_HEADER " must have 1 to %d bytes.",
                LONGEST_KEY);
    else if (fv_needs_store(request) && request->service->draining)
        fv_fail(&request->error, FV_BUSY, "%s", fv_service_why_refusing(request->service));
}

/* A key decides the id, so that a retry finds its job. */
static FvHex id_for(const FvRequest *request)
{
    const char *key = fv_header(request, KEY_HEADER);
    if (!key)
        return fv_random_hex();
    FvDigest digest = {0};
    fv_digest_add_text(&digest, key);
    return fv_digest_hex(&digest);
}

static void add_job(FvRequest *request)
{
    FvJobSpec *spec = &request->job.spec;
    spec->body = fv_body(request);
    spec->content_type = fv_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    const FvJobKind *kind = spec->kind ? spec->kind : &fv_steps_kind;
    if (!kind->validate(spec, request->body.buffer.pool, &request->error))
        return;
    FvQuery query;
    fv_query_read(request, &query);
    FvJobRecordRequest asked = {request->rest,
                                &query,
                                fv_accept_header(request),
                                fv_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                                fv_body(request),
                                request->id,
                                request->job.spec.kind};
    json_t *record = fv_job_record_create(&asked);
    FvItem *item = &request->item;
    *item = (FvItem){.key = {FV_ITEM_JOB, request->client->owner, id_for(request)},
                     .about = json_incref(record)};
    if (fv_store_add(request->service->context.store, item, asked.body, &request->error) &&
        !fv_job_record_is_for_same_request(item->about, record))
        fv_fail(&request->error, FV_UNUSABLE,
                "This " KEY_HEADER " belongs to another request. Use a new key for each.");
    json_decref(record);
}

static void send_receipt(FvRequest *request)
{
    FvReply reply = status_reply(request);
    fv_reply_locate(reply, &request->item);
    fv_reply_header(reply, "Preference-Applied", "respond-async");
    fv_reply_send(request, MHD_HTTP_ACCEPTED, reply);
}

void fv_answer_new_job(FvRequest *request)
{
    fv_run_on_io_pool(request, add_job, send_receipt);
}

/* ---- Watching ---- */

static bool count_watcher(FvRequest *request)
{
    FvService *service = request->service;
    request->is_watcher = true; /* counted until the request ends */
    return ++service->watchers <= service->settings->max_watchers ||
           fv_fail(&request->error, FV_BUSY,
                   "As many long polls and event streams are open as max-watchers allows. Ask "
                   "without wait.");
}

static bool has_more_to_watch(FvRequest *request)
{
    return !fv_failed(&request->error) && !fv_item_has_ended(&request->item) &&
           !request->service->draining && !fv_is_abandoned(request);
}

static void read_status(FvRequest *request)
{
    fv_find_item(request);
    request->progress = request->item.progress;
}

/* A job's end is notified. Polling each second too covers a lost notification, and polling more
 * often would keep a fleet's broker busy. */
static void await_end(FvRequest *request)
{
    double now = fv_now();
    bool is_last = now >= request->watch_until || request->service->draining;
    if (is_last || request->io_task.was_notified || now >= request->next_poll) {
        request->next_poll = now + 1;
        read_status(request);
    }
    if (!is_last && has_more_to_watch(request))
        fv_retry_on_io_pool(request);
}

static bool read_wait(FvRequest *request)
{
    const char *text = MHD_lookup_connection_value(request->mhd, MHD_GET_ARGUMENT_KIND, "wait");
    char *end = NULL;
    double seconds = text ? strtod(text, &end) : 0;
    if (text && (end == text || *end || !(seconds >= 0)))
        return fv_fail_parameter(&request->error, FV_BAD_REQUEST, "wait",
                                 "wait must be a number of seconds, not '%.40s'.", text);
    request->watch_until = request->began + FV_MIN(seconds, LONGEST_WAIT_SECONDS);
    return seconds == 0 || count_watcher(request);
}

static void await_change(FvRequest *request)
{
    FvItemState state = request->item.state;
    double progress = request->progress;
    read_status(request);
    if (request->item.state == state && request->progress == progress &&
        fv_now() < request->watch_until && has_more_to_watch(request))
        fv_retry_on_io_pool(request);
}

/* Alternates between giving an event and pausing until there is another. */
static ssize_t next_event(void *context, uint64_t position, char *buffer, size_t size)
{
    (void)position;
    FvRequest *request = context;
    if (request->reported) {
        if (!has_more_to_watch(request))
            return MHD_CONTENT_READER_END_OF_STREAM;
        request->reported = false;
        request->watch_until = fv_now() + HEARTBEAT_SECONDS;
        fv_run_on_io_pool(request, await_change, NULL);
        return 0;
    }
    if (fv_failed(&request->error))
        return MHD_CONTENT_READER_END_OF_STREAM;
    char *status = fv_json_dump(fv_job_record_describe(&request->item, request->progress));
    int length = status ? snprintf(buffer, size, "data: %s\n\n", status) : -1;
    free(status);
    request->reported = true;
    fv_allow_time(request, fv_now(), 0);
    return length >= 0 && (size_t)length < size ? length : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void open_stream(FvRequest *request)
{
    FvReply reply = {
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 8 * FV_KIB, next_event, request, NULL),
        0};
    fv_reply_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, "text/event-stream");
    fv_reply_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    fv_reply_header(reply, "X-Accel-Buffering", "no");
    fv_reply_send(request, MHD_HTTP_OK, reply);
}

void fv_answer_job_events(FvRequest *request)
{
    if (name_job(request, false) && count_watcher(request))
        fv_run_on_io_pool(request, read_status, open_stream);
}

/* ---- Canceling ---- */

/* Cancels a job, or removes one that had ended. */
static void delete_job(FvRequest *request)
{
    FvStore *store = request->service->context.store;
    FvItem *job = &request->item;
    if (!fv_store_find(store, job, &request->error) || !fv_preconditions_hold(request))
        return;
    if (fv_item_has_ended(job)) {
        fv_store_remove(store, job->key, &request->error);
        request->next = fv_send_no_content;
        return;
    }
    job->state = FV_ITEM_CANCELED;
    fv_store_end_job(store, job, (FvBytes){0}, &request->error);
}

void fv_answer_job(FvRequest *request)
{
    if (!name_job(request, true))
        return;
    if (fv_method_is(request, MHD_HTTP_METHOD_DELETE))
        fv_run_on_io_pool(request, delete_job, send_status);
    else if (read_wait(request))
        fv_run_on_io_pool(request, await_end, send_status);
}

/* ---- The result ---- */

static void send_result(FvRequest *request)
{
    const FvItem *job = &request->item;
    request->job.times = fv_job_record_times(job);
    request->backend = fv_job_record_text(job, "backend");
    if (job->state == FV_ITEM_DONE) {
        FvReply reply = fv_reply_of_item(request, fv_job_record_text(job, "media_type"));
        fv_reply_header(reply, "Fovea-Report", fv_job_record_text(job, "report"));
        fv_reply_send(request, MHD_HTTP_OK, reply);
    } else if (job->state == FV_ITEM_FAILED) {
        json_t *problem = fv_job_record_problem(job);
        fv_reply_send(request, (int)json_integer_value(json_object_get(problem, "status")),
                      fv_reply_of_text(fv_json_document(json_incref(problem)), FV_PROBLEM_TYPE));
    } else {
        fv_fail(&request->error, FV_CONFLICT, "The job is %s, so it has no result.%s",
                fv_job_record_state_name(job),
                fv_item_has_ended(job) ? "" : " Wait for it with /v1/jobs/ID?wait=60.");
    }
}

void fv_answer_job_result(FvRequest *request)
{
    if (name_job(request, false))
        fv_run_on_io_pool(request, fv_open_item, send_result);
}
