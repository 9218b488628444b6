/* The stages of a batch. Each item is a job of the usual kind, so it gives what it gives alone. The
 * batch takes them through decoding, computing and encoding in rounds, which bound its memory and
 * its time on a lane. A round's items use all cores, and share their launches on the lane. */
#include "core/parallel.h"
#include "server/common/text.h"
#include "server/request/json_pipeline.h"
#include "server/request/options.h"
#include "server/stages/batch_reply.h"
#include "server/stages/kind.h"
#include "server/stages/outputs.h"

#include <stdlib.h>
#include <string.h>

/* What an item's dry run found. */
typedef struct {
    FvMemory need;
    double work;
    size_t reply_bytes;
} Cost;

typedef struct {
    size_t max_unpacked, round_bytes;
    FvBatchBody *body;
    FvJob *items;
    Cost costs[FV_MAX_ITEMS];
    int first, end;                  /* the present round's items */
    FvJob *running[FV_MAX_BRANCHES]; /* those of them that have not ended */
    int running_count;
    FvBatchReply reply;
} Batch;

/* ---- The request ---- */

static bool parse_own_option(Batch *batch, FvArgument argument, FvError *error)
{
    static const char *const policies[] = {"fail", "skip", NULL};
    if (strcmp(argument.key, "errors") == 0) {
        batch->reply.errors = FV_ERRORS_FAIL + fv_find_name(policies, argument.value);
        return batch->reply.errors != FV_ERRORS_BY_FORMAT ||
               fv_fail_parameter(error, FV_BAD_REQUEST, "errors",
                                 "errors must be one of fail and skip, not '%.60s'.",
                                 argument.value);
    }
    FvJobSpec own = {0};
    fv_option_parse(&own, &own.output_options, FV_OPTION_BUNDLE, argument.value, error);
    batch->reply.form = own.bundle;
    return !fv_failed(error);
}

static bool parse(FvJobSpec *spec, const char *steps, const FvQuery *query, const char *accept,
                  const FvSettings *settings, FvError *error)
{
    Batch *batch = fv_calloc(sizeof *batch, error);
    if (!batch)
        return false;
    batch->max_unpacked = settings->max_body;
    batch->reply.room = settings->memory / 8;
    batch->round_bytes = FV_MIN(settings->memory / 8, FV_GIB);
    FvQuery for_items = {0};
    for (int i = 0; i < query->count; i++) {
        FvArgument argument = query->items[i];
        if (strcmp(argument.key, "errors") == 0 || fv_find_option(argument) == FV_OPTION_BUNDLE)
            parse_own_option(batch, argument, error);
        else
            for_items.items[for_items.count++] = argument;
    }
    if (!fv_failed(error))
        fv_job_spec_parse(spec, steps, &for_items, accept, settings, error);
    spec->kind = &fv_batch_kind;
    spec->task = batch;
    return !fv_failed(error);
}

/* What an archive unpacks to counts as an upload, since it is held before the job is admitted. */
static bool read_body(FvJobSpec *spec, FvArchiveReader limits, FvError *error)
{
    Batch *batch = spec->task;
    size_t room = limits.budget.limit - FV_MIN(spec->body.size, limits.budget.limit);
    limits.limit = FV_MIN(batch->max_unpacked, room);
    batch->body = fv_batch_body_read(spec->content_type, spec->body, limits, error);
    if (!batch->body)
        return false;
    spec->form = &batch->body->shared;
    return fv_json_pipeline_read(spec, limits.pool, error) &&
           (!spec->profile ||
            fv_fail_parameter(error, FV_BAD_REQUEST, "profile",
                              "profile times the steps on one image. Send one to /v1/run."));
}

static bool validate(FvJobSpec *spec, FvPool *pool, FvError *error)
{
    Batch *batch = spec->task;
    atomic_size_t used = 0;
    FvArchiveReader limits = {.pool = pool, .only_lists = true, .budget = {&used, SIZE_MAX}};
    bool is_valid = read_body(spec, limits, error);
    fv_batch_body_free(batch->body);
    batch->body = NULL;
    spec->form = NULL;
    return is_valid;
}

/* ---- Items ---- */

static void clear_item(FvJob *item)
{
    item->spec.plan = NULL; /* which is the batch's */
    fv_job_clear(item);
}

static void open_item(const FvJob *job, int index)
{
    const Batch *batch = job->spec.task;
    const FvItemFile *file = &batch->body->files[index];
    FvJob *item = &batch->items[index];
    item->spec = job->spec;
    item->spec.kind = &fv_steps_kind;
    item->spec.body = file->bytes;
    item->context = job->context;
    item->cancel = (FvCancelToken){.deadline = job->cancel.deadline, .parent = &job->cancel};
    if (file->defect)
        fv_fail(&item->error, FV_UNUSABLE, "%s", file->defect);
    else
        fv_job_plan(item);
    size_t limit = job->context->device->job_memory;
    if (item->needs_fetch)
        fv_fail(&item->error, FV_BAD_REQUEST,
                "A batch's steps cannot name a stored image. Send it as a part.");
    else if (limit && item->planned_bytes > limit)
        fv_fail(&item->error, FV_TOO_LARGE,
                "It needs %s of memory, and a job may have %s. Send a smaller file.",
                fv_size_text(item->planned_bytes).text, fv_size_text(limit).text);
    if (fv_failed(&item->error))
        fv_job_trim(item);
}

/* An open JPEG file holds no more than its own size. Others may hold far more, such as an unpacked
 * profile, and so are opened anew in their round. */
static void plan_item(void *context, int index, int worker)
{
    (void)worker;
    const FvJob *job = context;
    Batch *batch = job->spec.task;
    FvJob *item = &batch->items[index];
    open_item(job, index);
    if (fv_failed(&item->error))
        return;
    batch->costs[index] = (Cost){item->need, item->work, fv_outputs_most_bytes(item)};
    if (item->header.format != FV_FORMAT_JPEG || job->spec.form->count > 0)
        clear_item(item);
}

/* ---- Rounds ---- */

static Cost plus(Cost a, Cost b)
{
    return (Cost){{a.need.host + b.need.host, a.need.device + b.need.device},
                  a.work + b.work,
                  a.reply_bytes + b.reply_bytes};
}

static bool fits_round(const FvJob *job, Cost cost)
{
    const Batch *batch = job->spec.task;
    const FvDevice *device = job->context->device;
    double seconds = device->backend->uses_host_memory ? 0.5 : 0.02;
    size_t device_bytes = FV_MIN(device->job_memory ? device->job_memory / 4 : FV_GIB, FV_GIB);
    return cost.need.host <= batch->round_bytes && cost.need.device <= device_bytes &&
           cost.work <= seconds * device->work_per_second;
}

/* Where the round that begins at `first` ends. */
static int measure_round(const FvJob *job, int first, Cost *cost)
{
    const Batch *batch = job->spec.task;
    int end = first + 1, last = FV_MIN(first + FV_MAX_BRANCHES, batch->body->count);
    for (*cost = batch->costs[first];
         end < last && fits_round(job, plus(*cost, batch->costs[end]));)
        *cost = plus(*cost, batch->costs[end++]);
    return end;
}

static void begin_round(FvJob *job)
{
    Batch *batch = job->spec.task;
    batch->first = batch->end;
    batch->end = measure_round(job, batch->first, &(Cost){0});
    for (int i = batch->first; i < batch->end; i++)
        batch->running[batch->running_count++] = &batch->items[i];
}

/* After each stage. */
static void drop_failed(FvJob *job)
{
    Batch *batch = job->spec.task;
    int count = 0;
    for (int i = 0; i < batch->running_count; i++) {
        FvJob *item = batch->running[i];
        fv_batch_reply_tolerates(&batch->reply, job, item, (int)(item - batch->items));
        if (!fv_failed(&item->error))
            batch->running[count++] = item;
    }
    batch->running_count = count;
}

/* ---- The stages ---- */

static void plan(FvJob *job)
{
    Batch *batch = job->spec.task;
    FvArchiveReader limits = {.pool = job->context->device->host_pool,
                              .budget = job->context->uploads,
                              .cancel = &job->cancel};
    if (!read_body(&job->spec, limits, &job->error) ||
        !fv_batch_reply_open(&batch->reply, job, batch->body))
        return;
    int count = batch->body->count;
    if (!(batch->items = calloc(count, sizeof *batch->items))) {
        fv_out_of_memory(&job->error);
        return;
    }
    fv_parallel_for(count, plan_item, job);
    for (int i = 0; i < count; i++)
        if (!fv_batch_reply_tolerates(&batch->reply, job, &batch->items[i], i))
            return;

    size_t reply_bytes = 0;
    for (int first = 0; first < count;) {
        Cost round;
        first = measure_round(job, first, &round);
        job->need.host = FV_MAX(job->need.host, round.need.host);
        job->need.device = FV_MAX(job->need.device, round.need.device);
        job->work = FV_MAX(job->work, round.work);
        reply_bytes += round.reply_bytes;
    }
    job->codec_bytes = job->need.host;
    job->need.host += fv_batch_reply_book(&batch->reply, reply_bytes);
}

static void decode_item(void *context, int index, int worker)
{
    (void)worker;
    const FvJob *job = context;
    const Batch *batch = job->spec.task;
    FvJob *item = batch->running[index];
    if (!item->context)
        open_item(job, (int)(item - batch->items));
    if (!fv_failed(&item->error))
        fv_job_decode(item);
}

static void decode(FvJob *job)
{
    Batch *batch = job->spec.task;
    if (batch->running_count == 0)
        begin_round(job);
    fv_parallel_for(batch->running_count, decode_item, job);
    drop_failed(job);
}

static void compute(FvJob *job, FvStream *stream)
{
    Batch *batch = job->spec.task;
    fv_jobs_compute(batch->running, batch->running_count, stream);
    drop_failed(job);
    job->has_more_pages = true; /* or not, as encoding will tell */
}

static void encode_item(void *context, int index, int worker)
{
    (void)worker;
    FvJob *item = ((const Batch *)context)->running[index];
    fv_job_encode(item);
    if (!item->has_more_pages)
        fv_job_trim(item);
}

static void encode(FvJob *job)
{
    Batch *batch = job->spec.task;
    fv_parallel_for(batch->running_count, encode_item, batch);
    drop_failed(job);
    int count = 0;
    for (int i = 0; i < batch->running_count; i++)
        if (batch->running[i]->has_more_pages)
            batch->running[count++] = batch->running[i];
    batch->running_count = count;
    if (count > 0 || fv_failed(&job->error) ||
        !fv_batch_reply_add(&batch->reply, job, batch->items + batch->first, batch->first,
                            batch->end - batch->first))
        return;

    for (int i = batch->first; i < batch->end; i++)
        clear_item(&batch->items[i]);
    fv_cancel_token_set_progress(&job->cancel, (double)batch->end / batch->body->count);
    job->has_more_pages = batch->end < batch->body->count;
    if (!job->has_more_pages)
        fv_batch_reply_finish(&batch->reply, job);
}

static void trim(FvJob *job)
{
    Batch *batch = job->spec.task;
    for (int i = 0; batch->items && i < batch->body->count; i++)
        if (batch->items[i].context)
            clear_item(&batch->items[i]);
    free(batch->items);
    fv_batch_body_free(batch->body);
    batch->items = NULL;
    batch->body = NULL;
    job->spec.form = NULL;
    if (fv_failed(&job->error)) {
        fv_batch_reply_free(&batch->reply);
        job->reply = (FvBytes){0};
    }
}

static void clear(FvJob *job)
{
    Batch *batch = job->spec.task;
    fv_batch_reply_free(&batch->reply);
    fv_plan_free(job->spec.plan);
    free(batch);
}

const FvJobKind fv_batch_kind = {"batch", parse,  validate, plan,  decode,
                                 compute, encode, trim,     clear, NULL};
