#include "server/scheduler/admission.h"

#include "server/common/text.h"

static FvMemory plus(FvMemory a, FvMemory b)
{
    return (FvMemory){a.host + b.host, a.device + b.device};
}

static bool within(FvMemory memory, FvMemory limit)
{
    return memory.host <= limit.host && memory.device <= limit.device;
}

/* The part of a budget that bears on this job. */
static FvMemory seen_by(const FvMemoryBudget *budget, const FvJob *job)
{
    return (FvMemory){budget->host, budget->gpus[job->context_index]};
}

static void rebook(FvMemoryBudget *budget, const FvJob *job, FvMemory memory)
{
    budget->host += memory.host - job->held.host;
    budget->gpus[job->context_index] += memory.device - job->held.device;
}

void fv_admission_init(FvAdmission *admission, const FvMemoryBudget *limit)
{
    *admission = (FvAdmission){.limit = *limit};
    TAILQ_INIT(&admission->waiting);
}

static bool refuse(FvJob *job, size_t need, size_t limit, const char *what, const char *setting)
{
    return fv_fail(&job->error, FV_TOO_LARGE,
                   "This job needs %s of %s, and the setting '%s' leaves %s for jobs. Send a "
                   "smaller file, or raise that setting.",
                   fv_size_text(need).text, what, setting, fv_size_text(limit).text);
}

bool fv_admission_possible(const FvAdmission *admission, FvJob *job)
{
    FvMemory limit = seen_by(&admission->limit, job);
    for (int i = 0; i < FV_MAX_GPUS && admission->limit.gpus[i] > 0; i++)
        limit.device = FV_MIN(limit.device, admission->limit.gpus[i]);
    if (job->need.host > limit.host)
        return refuse(job, job->need.host, limit.host, "memory", "memory");
    if (job->need.device > limit.device)
        return refuse(job, job->need.device, limit.device, "the GPU's memory", "gpu-memory");
    return true;
}

static bool grant(FvAdmission *admission, FvJob *job)
{
    FvMemory limit = seen_by(&admission->limit, job);
    if (!within(plus(seen_by(&admission->used, job), job->need), limit))
        return false;
    const FvJob *first = TAILQ_FIRST(&admission->waiting);
    bool overtakes = first && first != job;
    if (overtakes) {
        FvMemory awaited = {first->need.host,
                            first->context_index == job->context_index ? first->need.device : 0};
        if (!within(plus(plus(seen_by(&admission->overtaking, job), job->need), awaited), limit))
            return false;
    }
    job->overtook = overtakes;
    fv_admission_book(admission, job, job->need);
    return true;
}

bool fv_admission_enter(FvAdmission *admission, FvJob *job)
{
    if (grant(admission, job))
        return true;
    TAILQ_INSERT_TAIL(&admission->waiting, job, in_queue);
    return false;
}

void fv_admission_dequeue(FvAdmission *admission, FvJob *job)
{
    TAILQ_REMOVE(&admission->waiting, job, in_queue);
}

FvJob *fv_admission_next(FvAdmission *admission)
{
    FvJob *job;
    TAILQ_FOREACH(job, &admission->waiting, in_queue)
    if (grant(admission, job)) {
        fv_admission_dequeue(admission, job);
        break;
    }
    return job;
}

void fv_admission_book(FvAdmission *admission, FvJob *job, FvMemory memory)
{
    rebook(&admission->used, job, memory);
    if (job->overtook)
        rebook(&admission->overtaking, job, memory);
    job->held = memory;
}
