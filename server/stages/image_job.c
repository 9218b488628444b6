/* The stages of a job that runs steps on an image. With page=all it goes through decoding,
 * computing and encoding once for each page, so that it holds one page at a time. */
#include "core/axes.h"
#include "core/clock.h"
#include "server/request/json_pipeline.h"
#include "server/stages/fetches.h"
#include "server/stages/inputs.h"
#include "server/stages/kind.h"
#include "server/stages/outputs.h"
#include "server/stages/texts.h"

#include <stdlib.h>

/* A job that takes more memory keeps the GPU busy by itself. */
#define LARGEST_SHARER (8 * FV_MIB)
#define LONGEST_RERUN_SECONDS 0.002

/* One run on a lane, and where it notes the time. */
typedef struct {
    FvJob *job;
    bool is_unchecked; /* see fv_input_load_unchecked */
    int start, loaded;
    int resumed[FV_MAX_OUTPUTS + 1], computed[FV_MAX_OUTPUTS]; /* around the steps to an output */
    int taken;
    FvStepMarks steps[FV_MAX_STEPS];
} TimedRun;

static void take(void *owner, FvExec *x, int output, FvImage result)
{
    TimedRun *timed = owner;
    timed->computed[timed->taken++] = fv_mark(x);
    fv_outputs_store(timed->job, x, output, result);
    if (timed->taken < fv_plan_output_count(timed->job->spec.plan))
        timed->resumed[timed->taken] = fv_mark(x);
}

/* All that a lane does, and so all that a dry run counts. */
static void run(TimedRun *timed, FvExec *x)
{
    FvJob *job = timed->job;
    FvTypesetter typesetter = fv_texts_typesetter(job);
    FvPlanRun run = {.deliveries = fv_outputs_deliveries(job),
                     .take = take,
                     .owner = timed,
                     .marks = job->spec.profile ? timed->steps : NULL,
                     .typesetter = &typesetter};
    timed->start = fv_mark(x);
    fv_inputs_load(job, x, &run, timed->is_unchecked);
    timed->loaded = timed->resumed[0] = fv_mark(x);
    if (!fv_failed(x->error))
        fv_plan_run(job->spec.plan, x, &run);
}

static void blame_page(FvJob *job)
{
    if (job->spec.read.all_pages && job->header.page_count > 1)
        fv_blame_location(&job->error,
                          job->spec.read.pages_are_times ? "At time point %d" : "On page %d",
                          job->page);
}

/* An animation that was sent without `page` goes on as with page=all, where the reply can be one. A
 * site's URL that asks for anything else gets the first frame. */
static bool settle_animation(FvJob *job)
{
    FvReadOptions *read = &job->spec.read;
    if (job->header.page_count == 1 || !job->header.timing.is_timed || read->page != FV_ONLY_PAGE ||
        read->all_pages)
        return true;
    read->all_pages = fv_outputs_animate(job);
    if (!read->all_pages && !job->spec.outputs[0].is_for_web)
        return fv_input_refuse_pages(fv_inputs_get(job, 0), &job->error);
    if (!read->all_pages)
        job->header.warning =
            "This is the first frame of an animation. WebP and GIF keep them all.";
    read->page = 0;
    return !read->all_pages || fv_inputs_open(job);
}

/* So does a stack of several time points, each of which is a page. */
static bool settle_time_lapse(FvJob *job)
{
    FvReadOptions *read = &job->spec.read;
    if (job->header.page_count == 1 || !fv_is_stack(job->header.description.axes) ||
        read->page != FV_ONLY_PAGE)
        return true;
    read->all_pages = read->pages_are_times = true;
    read->page = 0;
    return fv_inputs_open(job);
}

static bool open_page(FvJob *job)
{
    fv_outputs_close_page(job);
    return fv_cancel_check(&job->cancel, &job->error) && fv_inputs_open(job) &&
           settle_animation(job) && settle_time_lapse(job) && fv_outputs_open_page(job);
}

/* Makes a dry run, and raises the job's needs to this page's. */
static bool plan_page(FvJob *job)
{
    FvExec x;
    fv_exec_begin_dry(&x, job->context->device, job->spec.read.max_pixels, &job->error);
    run(&(TimedRun){.job = job}, &x);
    if (!fv_failed(&job->error) && fv_outputs_negotiate(job)) {
        fv_exec_end(&x);
        fv_outputs_close_page(job);
        return fv_outputs_open_page(job) && plan_page(job);
    }
    if (x.size_follows_data)
        fv_outputs_share_bounds(job);
    size_t output_bytes = fv_failed(&job->error) ? 0 : fv_outputs_count_page(job, &x);
    fv_exec_end(&x);

    fv_job_expect(job, x.cost, fv_inputs_host_bytes(job) + fv_texts_host_bytes(job) + output_bytes);
    return !fv_failed(&job->error);
}

static int page_count(const FvJob *job)
{
    return job->spec.read.all_pages ? job->header.page_count : 1;
}

static bool find_inputs(FvJob *job)
{
    return job->inputs ||
           (fv_json_pipeline_read(&job->spec, job->context->device->host_pool, &job->error) &&
            fv_inputs_find(job));
}

static void fetch(FvJob *job)
{
    if (find_inputs(job))
        fv_fetches_run(job);
}

/* The CPU has no launches to share, and the image cache keeps memory past the job. */
static bool can_share(const FvJob *job)
{
    return !fv_failed(&job->error) && !job->context->device->backend->uses_host_memory &&
           job->planned_bytes <= LARGEST_SHARER && !job->spec.profile && !fv_inputs_use_cache(job);
}

static void plan(FvJob *job)
{
    if (!find_inputs(job) || job->needs_fetch || !fv_outputs_create(job))
        return;
    while (open_page(job) && plan_page(job) && page_count(job) <= FV_MAX_PAGES &&
           job->page + 1 < page_count(job))
        job->page++;
    blame_page(job);
    if (page_count(job) > FV_MAX_PAGES)
        fv_fail_parameter(&job->error, FV_TOO_LARGE, "page",
                          "The file has %d pages, and page=all takes at most %d. Split it, or ask "
                          "for one page at a time.",
                          page_count(job), FV_MAX_PAGES);
    job->page = 0;
    job->need.host += fv_outputs_lasting_bytes(job);
    job->can_share = can_share(job);
}

static void decode(FvJob *job)
{
    if ((page_count(job) == 1 || open_page(job)) && fv_texts_draw(job))
        fv_inputs_decode(job);
    blame_page(job);
}

/* The scheduler books a lane's whole time as compute. The codecs' share moves out of that. */
static void split_times(const TimedRun *timed, FvExec *x, double elapsed)
{
    FvJob *job = timed->job;
    double load = fv_seconds_between(x, timed->start, timed->loaded), steps = 0;
    for (int i = 0; i < timed->taken; i++)
        steps += fv_seconds_between(x, timed->resumed[i], timed->computed[i]);
    double store = FV_MAX(elapsed - load - steps, 0);
    job->times.decode += load;
    job->times.encode += store;
    job->times.compute -= load + store;
    int count = job->spec.profile ? fv_plan_step_count(job->spec.plan) : 0;
    if (count > 0 && !job->times.steps)
        job->times.steps = calloc(count, sizeof *job->times.steps);
    for (int i = 0; job->times.steps && i < count; i++)
        job->times.steps[i] += fv_seconds_between(x, timed->steps[i].begin, timed->steps[i].end);
}

static void run_on_lane(FvJob *job, FvStream *stream, bool is_unchecked)
{
    double start = fv_now();
    FvExec x;
    TimedRun timed = {.job = job, .is_unchecked = is_unchecked};
    fv_exec_begin(&x, stream, &job->cancel, job->spec.read.max_pixels, &job->error);
    x.planned_bytes = job->planned_bytes;
    x.shared_bounds = fv_outputs_shared_bounds(job);
    x.page = job->page;
    x.page_count = fv_outputs_are_measuring(job) ? INT_MAX : page_count(job); /* no progress yet */
    run(&timed, &x);
    if (fv_wait(&x)) {
        split_times(&timed, &x, fv_now() - start);
        job->findings = x.findings;
        x.findings = (FvFindings){0};
    }
    fv_exec_end(&x);
}

static void drop_findings(FvJob *job)
{
    fv_findings_free(&job->findings);
    job->findings = (FvFindings){0};
}

/* Whether a run is so short, and leaves so little behind, that it can simply be made again. */
static bool can_rerun(const FvJob *job)
{
    return page_count(job) == 1 && fv_plan_part_count(job->spec.plan) == 1 &&
           !fv_inputs_use_cache(job) &&
           job->work <= LONGEST_RERUN_SECONDS * job->context->device->work_per_second;
}

/* A decoder on the device refuses so few files that a short job does not wait to hear from it. */
static void compute(FvJob *job, FvStream *stream)
{
    run_on_lane(job, stream, can_rerun(job));
    if (fv_input_was_refused(fv_inputs_get(job, 0)) && job->error.status != FV_DEVICE_LOST) {
        job->error = (FvError){0};
        drop_findings(job);
        fv_outputs_close_page(job);
        if (fv_outputs_open_page(job))
            run_on_lane(job, stream, false);
    }
    job->has_more_pages = job->page + 1 < page_count(job) || fv_outputs_are_measuring(job);
    blame_page(job);
}

static void encode(FvJob *job)
{
    bool is_measuring = fv_outputs_are_measuring(job);
    if (!is_measuring && !fv_outputs_encode_page(job))
        blame_page(job);
    else if (!job->has_more_pages)
        fv_outputs_reply(job);
    drop_findings(job);
    job->page += job->has_more_pages;
    if (is_measuring && job->page == page_count(job)) {
        fv_outputs_end_measuring(job);
        job->page = 0;
    }
}

static void trim(FvJob *job)
{
    if (fv_failed(&job->error))
        fv_outputs_free(job);
    fv_inputs_close(job);
    fv_fetches_trim(job);
    fv_texts_free(job);
    drop_findings(job);
}

static void clear(FvJob *job)
{
    fv_outputs_free(job);
    fv_fetches_free(job);
    fv_plan_free(job->spec.plan);
    free(job->times.steps);
}

static bool validate(FvJobSpec *spec, FvPool *pool, FvError *error)
{
    FvForm form;
    return fv_json_pipeline_read(spec, pool, error) && fv_inputs_read_form(spec, &form, error);
}

const FvJobKind fv_steps_kind = {
    "steps", fv_job_spec_parse, validate, plan, decode, compute, encode, trim, clear, fetch};
