#include "server/queue/job_record.h"

#include "server/reply/problem.h"
#include "server/request/multipart.h"
#include "server/stages/kind.h"

static bool add_part(void *digest, const FvPart *part, FvError *error)
{
    (void)error;
    fv_digest_add_text(digest, part->name);
    fv_digest_add(digest, part->content);
    return true;
}

/* A batch's reply repeats the names of its files. */
static bool add_batch_part(void *digest, const FvPart *part, FvError *error)
{
    if (part->file_name.size > 0)
        fv_digest_add(digest, part->file_name);
    return add_part(digest, part, error);
}

/* Of a form's parts and not its bytes, since a retry may choose another boundary. */
static FvHex fingerprint(const FvJobRecordRequest *request)
{
    FvDigest digest = {0};
    bool is_batch = request->kind == &fv_batch_kind;
    if (is_batch)
        fv_digest_add_text(&digest, request->kind->name);
    fv_digest_add_run(&digest, request->steps, request->query);
    if (fv_is_form(request->content_type, request->body))
        fv_form_visit(request->content_type, request->body, is_batch ? add_batch_part : add_part,
                      &digest, &(FvError){0});
    else
        add_part(&digest, &(FvPart){"image", .content = request->body}, NULL);
    return fv_digest_hex(&digest);
}

json_t *fv_job_record_create(const FvJobRecordRequest *request)
{
    json_t *query = json_object();
    for (int i = 0; i < request->query->count; i++)
        fv_json_set(&query, request->query->items[i].key,
                    fv_json_text(request->query->items[i].value));
    return json_pack("{ss* so so so so ss ss}", "kind", request->kind ? request->kind->name : NULL,
                     "steps", fv_json_text(request->steps), "query", query, "accept",
                     fv_json_text(request->accept), "content_type",
                     fv_json_text(request->content_type), "request_id", request->request_id,
                     "fingerprint", fingerprint(request).text);
}

bool fv_job_record_is_for_same_request(const json_t *record, const json_t *other)
{
    return json_equal(json_object_get(record, "fingerprint"),
                      json_object_get(other, "fingerprint"));
}

const char *fv_job_record_text(const FvItem *item, const char *name)
{
    return json_string_value(json_object_get(item->about, name));
}

bool fv_job_record_read_spec(const FvItem *item, const FvSettings *settings, FvJobSpec *spec,
                             FvError *error)
{
    const char *steps = fv_job_record_text(item, "steps"), *key;
    if (!steps)
        return fv_out_of_memory(error);
    const FvJobKind *kind = fv_job_kind_named(fv_job_record_text(item, "kind"));
    if (!kind)
        return fv_fail(error, FV_INTERNAL, "The job is of a kind that this version cannot run.");
    FvQuery query = {0};
    json_t *value;
    json_object_foreach(json_object_get(item->about, "query"), key, value)
        query.items[query.count++] = (FvArgument){key, json_string_value(value)};
    bool parsed =
        kind->parse(spec, steps, &query, fv_job_record_text(item, "accept"), settings, error);
    spec->content_type = fv_job_record_text(item, "content_type");
    spec->owner = item->key.owner;
    return parsed;
}

bool fv_job_record_note_outcome(FvItem *item, const FvJob *job, const FvError *failure,
                                FvError *error)
{
    const FvTimes *times = &job->times;
    const char *backend = job->context ? job->context->device->backend->name : NULL;
    json_t *outcome = json_pack("{ss? ss? ss? s[ffff]}", "media_type", job->media_type, "report",
                                job->report, "backend", backend, "times", times->queue,
                                times->decode, times->compute, times->encode);
    item->state = fv_failed(failure) ? FV_ITEM_FAILED : FV_ITEM_DONE;
    if (item->state == FV_ITEM_FAILED)
        fv_json_set(&outcome, "problem", fv_problem(failure, fv_http_status(failure->status)));
    if (!item->about)
        item->about = json_object();
    json_object_del(item->about, "problem"); /* of an attempt that could not be stored */
    return json_object_update_new(item->about, outcome) == 0 || fv_out_of_memory(error);
}

FvTimes fv_job_record_times(const FvItem *item)
{
    FvTimes times = {0};
    json_unpack(json_object_get(item->about, "times"), "[FFFF]", &times.queue, &times.decode,
                &times.compute, &times.encode);
    return times;
}

json_t *fv_job_record_problem(const FvItem *item)
{
    return json_object_get(item->about, "problem");
}

const char *fv_job_record_state_name(const FvItem *item)
{
    static const char *const names[] = {"queued", "running", "done", "failed", "canceled"};
    return names[item->state];
}

json_t *fv_job_record_describe(const FvItem *item, double progress)
{
    return json_pack("{ss ss sf sO? so}", "id", item->key.id.text, "state",
                     fv_job_record_state_name(item), "progress",
                     item->state == FV_ITEM_DONE ? 1 : progress, "error",
                     fv_job_record_problem(item), "expires",
                     item->expires ? json_integer(item->expires) : json_null());
}
