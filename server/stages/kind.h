/* A kind of job: how its spec is read, and what its stages do. The scheduler sees only job.h. */
#pragma once

#include "server/stages/job.h"

struct FvJobKind {
    const char *name; /* as a stored job has it */
    /* `path` is what follows the route's own part. The spec can be cleared after a failure too. */
    bool (*parse)(FvJobSpec *spec, const char *path, const FvQuery *query, const char *accept,
                  const FvSettings *settings, FvError *error);
    /* Before a job is stored: refuses a body that is wrong whatever its files hold. */
    bool (*validate)(FvJobSpec *spec, FvPool *pool, FvError *error);
    void (*plan)(FvJob *job);
    void (*decode)(FvJob *job);
    void (*compute)(FvJob *job, FvStream *stream);
    void (*encode)(FvJob *job);
    void (*trim)(FvJob *job);  /* may be called at any stage, and more than once */
    void (*clear)(FvJob *job); /* after `trim` */
    void (*fetch)(FvJob *job); /* NULL for a kind whose files all come with the request */
};

extern const FvJobKind fv_steps_kind, fv_graph_kind, fv_batch_kind;

/* For `plan`: raises what the job needs to a dry run's cost, with this much host memory beside. */
void fv_job_expect(FvJob *job, FvCost cost, size_t host_bytes);

/* NULL if there is none. No name means steps. */
const FvJobKind *fv_job_kind_named(const char *name);
