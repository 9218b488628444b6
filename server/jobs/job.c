/* The stages of a job that runs steps on a picture. */
#include "core/arena.h"
#include "core/clock.h"
#include "server/jobs/inputs.h"
#include "server/jobs/kind.h"
#include "server/jobs/report.h"

#include <stdlib.h>
#include <string.h>

/* Where a run notes the time. */
typedef struct {
    int start, loaded, computed;
    int steps[FV_MAX_STEPS + 1];
} Marks;

static FvImage load_and_run(FvJob *job, FvExec *x, Marks *marks)
{
    FvRun run = {
        .delivery = {.form = FV_DELIVER_NOTHING, .type = FV_F32, .keeps_alpha = true},
        .marks = job->order.profile ? marks->steps : NULL,
    };
    marks->start = fv_mark(x);
    fv_inputs_load(job, x, &run);
    if (fv_failed(x->error))
        return run.input;
    if (job->sink)
        run.delivery = fv_sink_delivery(job->sink);
    marks->loaded = fv_mark(x);
    FvImage result = fv_pipeline_run(job->order.pipeline, x, &run);
    marks->computed = fv_mark(x);
    return result;
}

static void fetch_signal(FvJob *job, FvExec *x, FvImage signal)
{
    void *values = fv_pool_alloc(job->site->device->host_pool, fv_image_bytes(signal));
    job->result = fv_interleaved(signal, values);
    if (values)
        fv_download(x, values, signal);
    else
        fv_fail(x->error, FV_OUT_OF_MEMORY, "There is no memory for the signal's values.");
}

/* All that a lane does, and so all that a dry run counts. */
static void run(FvJob *job, FvExec *x, Marks *marks)
{
    FvImage result = load_and_run(job, x, marks);
    if (fv_failed(x->error))
        return;
    job->result = fv_interleaved(result, NULL);
    if (job->sink)
        fv_sink_store(job->sink, x, result);
    else if (x->stream && job->order.form == FV_REPLY_JSON && fv_report_has_values(result))
        fetch_signal(job, x, result);
}

static void plan(FvJob *job)
{
    if (!fv_inputs_open(job))
        return;
    if (job->order.form == FV_REPLY_FILE) {
        job->sink = fv_sink_open(job->site->device, &job->order.write, job->image, &job->error);
        if (!job->sink)
            return;
    }
    FvExec x;
    Marks marks;
    fv_exec_begin_dry(&x, job->site->device, job->order.read.max_pixels, &job->error);
    run(job, &x, &marks);
    size_t json_bytes =
        job->order.form == FV_REPLY_JSON ? fv_report_bytes(job->result, &x.findings) : 0;
    fv_exec_end(&x);
    if (fv_failed(&job->error))
        return;

    job->work = x.cost.work;
    job->planned_bytes = x.cost.device_bytes;
    job->need.host = fv_inputs_host_bytes(job) + x.cost.host_bytes +
                     (job->sink ? fv_sink_host_bytes(job->sink) : json_bytes);
    if (job->site->device->backend->uses_host_memory)
        job->need.host += x.cost.device_bytes;
    else
        job->need.device = x.cost.device_bytes;
}

static void decode(FvJob *job)
{
    fv_inputs_decode(job);
}

/* The scheduler books a lane's whole time as compute. The codecs' share moves out of that. */
static void split_times(FvJob *job, FvExec *x, const Marks *marks, double elapsed)
{
    double load = fv_seconds_between(x, marks->start, marks->loaded);
    double steps = fv_seconds_between(x, marks->loaded, marks->computed);
    double store = FV_MAX(elapsed - load - steps, 0);
    job->times.decode += load;
    job->times.encode += store;
    job->times.compute -= load + store;
    if (!job->order.profile)
        return;
    int count = fv_pipeline_length(job->order.pipeline);
    job->times.steps = calloc(count, sizeof *job->times.steps);
    for (int i = 0; job->times.steps && i < count; i++)
        job->times.steps[i] = fv_seconds_between(x, marks->steps[i], marks->steps[i + 1]);
}

static void compute(FvJob *job, FvStream *stream)
{
    double start = fv_now();
    FvExec x;
    Marks marks = {0};
    fv_exec_begin(&x, stream, &job->watch, job->order.read.max_pixels, &job->error);
    x.planned_bytes = job->planned_bytes;
    run(job, &x, &marks);
    if (fv_wait(&x)) {
        split_times(job, &x, &marks, fv_now() - start);
        job->findings = x.findings;
        x.findings = (FvFindings){0};
    }
    fv_exec_end(&x);
}

static void encode(FvJob *job)
{
    if (job->order.form == FV_REPLY_NOTHING)
        return;
    if (job->sink) {
        if (!fv_sink_encode(job->sink, &job->watch, &job->error))
            return;
        job->reply = fv_sink_file(job->sink);
        job->media_type = fv_format_media_type(fv_sink_format(job->sink));
        job->report = fv_report_scalars(&job->findings);
    } else {
        job->json = fv_report_all(job->order.pipeline, job->result, &job->findings);
        job->reply = (FvBytes){(const uint8_t *)job->json, job->json ? strlen(job->json) : 0};
        job->media_type = "application/json";
    }
    if (!job->report && !job->json)
        fv_fail(&job->error, FV_OUT_OF_MEMORY, "There is no memory to write the findings.");
}

static void trim(FvJob *job)
{
    if (fv_failed(&job->error)) {
        fv_sink_close(job->sink);
        job->sink = NULL;
        job->reply = (FvBytes){0};
    }
    fv_inputs_close(job);
    fv_findings_free(&job->findings);
    job->findings = (FvFindings){0};
    if (job->result.data)
        fv_pool_free(job->site->device->host_pool, job->result.data);
    job->result.data = NULL;
}

static void clear(FvJob *job)
{
    fv_sink_close(job->sink);
    fv_pipeline_free(job->order.pipeline);
    free(job->json);
    free(job->times.steps);
}

const FvJobKind fv_steps_kind = {"steps", fv_order_parse, plan, decode,
                                 compute, encode,         trim, clear};
