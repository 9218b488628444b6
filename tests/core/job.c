#include "tests/core/job.h"

#include "tests/core/unit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void *mock_alloc(FvStream *s, size_t size)
{
    Job *job = (Job *)s->device;
    if (job->allocations_left-- == 0)
        return NULL;
    job->allocations++;
    return malloc(size);
}

static void mock_free(FvStream *s, void *memory)
{
    ((Job *)s->device)->allocations--;
    free(memory);
}

static void mock_copy(FvStream *s, void *dst, const void *src, size_t size)
{
    (void)s;
    memcpy(dst, src, size);
}

static const FvBackend mock = {
    .alloc = mock_alloc, .free = mock_free, .upload = mock_copy, .download = mock_copy};

FvExec *begin_job(Job *job, bool dry)
{
    *job = (Job){.device = {.backend = &mock,
                            .host_pool = fv_pool_create((FvAllocator){0}, 0),
                            .work_per_second = 1e9},
                 .stream = {.device = &job->device},
                 .allocations_left = INT_MAX};
    if (dry)
        fv_exec_begin_dry(&job->x, &job->device, JOB_MAX_PIXELS, &job->error);
    else
        fv_exec_begin(&job->x, &job->stream, NULL, JOB_MAX_PIXELS, &job->error);
    return &job->x;
}

void end_job(Job *job)
{
    fv_exec_end(&job->x);
    CHECK(job->allocations == 0);
    CHECK(fv_pool_usage(job->device.host_pool).used == 0);
    fv_pool_destroy(job->device.host_pool);
}
