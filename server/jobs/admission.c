#include "server/jobs/admission.h"

#include "server/text.h"

static FvMemory plus(FvMemory a, FvMemory b)
{
    return (FvMemory){a.host + b.host, a.device + b.device};
}

static FvMemory minus(FvMemory a, FvMemory b)
{
    return (FvMemory){a.host - b.host, a.device - b.device};
}

static bool within(FvMemory memory, FvMemory limit)
{
    return memory.host <= limit.host && memory.device <= limit.device;
}

void fv_admission_init(FvAdmission *admission, FvMemory limit)
{
    *admission = (FvAdmission){.limit = limit};
    TAILQ_INIT(&admission->line);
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
    FvMemory limit = admission->limit;
    if (job->need.host > limit.host)
        return refuse(job, job->need.host, limit.host, "memory", "memory");
    if (job->need.device > limit.device)
        return refuse(job, job->need.device, limit.device, "the GPU's memory", "gpu-memory");
    return true;
}

static bool grant(FvAdmission *admission, FvJob *job)
{
    if (!within(plus(admission->used, job->need), admission->limit))
        return false;
    const FvJob *first = TAILQ_FIRST(&admission->line);
    bool overtakes = first && first != job;
    if (overtakes &&
        !within(plus(admission->overtaking, job->need), minus(admission->limit, first->need)))
        return false;
    job->overtook = overtakes;
    fv_admission_hold(admission, job, job->need);
    return true;
}

bool fv_admission_enter(FvAdmission *admission, FvJob *job)
{
    if (grant(admission, job))
        return true;
    TAILQ_INSERT_TAIL(&admission->line, job, in_queue);
    return false;
}

void fv_admission_leave_line(FvAdmission *admission, FvJob *job)
{
    TAILQ_REMOVE(&admission->line, job, in_queue);
}

FvJob *fv_admission_next(FvAdmission *admission)
{
    FvJob *job;
    TAILQ_FOREACH(job, &admission->line, in_queue)
    if (grant(admission, job)) {
        fv_admission_leave_line(admission, job);
        break;
    }
    return job;
}

void fv_admission_hold(FvAdmission *admission, FvJob *job, FvMemory memory)
{
    admission->used = plus(minus(admission->used, job->held), memory);
    if (job->overtook)
        admission->overtaking = plus(minus(admission->overtaking, job->held), memory);
    job->held = memory;
}
