#include "server/stages/kind.h"

#include <stdlib.h>
#include <string.h>

static const FvJobKind *const kinds[] = {&fv_steps_kind, &fv_graph_kind, &fv_batch_kind};

const FvJobKind *fv_job_kind_named(const char *name)
{
    for (int i = 0; name && i < FV_COUNT(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return name ? NULL : &fv_steps_kind;
}

void fv_job_expect(FvJob *job, FvCost cost, size_t host_bytes)
{
    FvMemory need = {host_bytes + cost.host_bytes, 0};
    *(job->context->device->backend->uses_host_memory ? &need.host : &need.device) +=
        cost.device_bytes;
    job->need.host = FV_MAX(job->need.host, need.host);
    job->need.device = FV_MAX(job->need.device, need.device);
    job->codec_bytes = FV_MAX(job->codec_bytes, host_bytes);
    job->planned_bytes = FV_MAX(job->planned_bytes, cost.device_bytes);
    job->work = FV_MAX(job->work, cost.work); /* it gives up its lane after each page */
}

static const FvJobKind *kind_of(const FvJob *job)
{
    return job->spec.kind ? job->spec.kind : &fv_steps_kind;
}

void fv_job_fetch(FvJob *job)
{
    kind_of(job)->fetch(job);
}

void fv_job_plan(FvJob *job)
{
    kind_of(job)->plan(job);
}

void fv_job_decode(FvJob *job)
{
    kind_of(job)->decode(job);
}

void fv_job_compute(FvJob *job, FvStream *stream)
{
    kind_of(job)->compute(job, stream);
}

static void compute_on_branch(void *jobs, int index, FvStream *branch)
{
    fv_job_compute(((FvJob **)jobs)[index], branch);
}

void fv_jobs_compute(FvJob **jobs, int count, FvStream *stream)
{
    size_t bytes[FV_MAX_BRANCHES];
    for (int i = 0; i < count; i++)
        bytes[i] = jobs[i]->planned_bytes;
    if (count == 1)
        fv_job_compute(jobs[0], stream);
    else if (count > 1)
        stream->device->backend->branch(stream, count, bytes, compute_on_branch, jobs);
}

void fv_job_encode(FvJob *job)
{
    kind_of(job)->encode(job);
}

void fv_job_trim(FvJob *job)
{
    kind_of(job)->trim(job);
}

void fv_job_clear(FvJob *job)
{
    fv_job_trim(job);
    kind_of(job)->clear(job);
    free(job->report);
    *job = (FvJob){0};
}
