/* One request's work, from the uploaded bytes to the reply's. It knows nothing of HTTP.
 *
 * Its owner fills in the spec and submits it. From then until `done` is called, the job belongs
 * to the scheduler, which lends it to one thread for each stage. */
#pragma once

#include "codec/sandbox/sandbox.h"
#include "server/cache/result_cache.h"
#include "server/common/budget.h"
#include "server/request/job_spec.h"
#include "server/stages/image_cache.h"
#include "server/store/store.h"

#include <stdatomic.h>
#include <sys/queue.h>

typedef enum {
    FV_JOB_NEW,
    FV_JOB_FETCHING, /* fetch pool: files from origins, before planning or once it has named them */
    FV_JOB_PLANNING, /* host pool: headers and a dry run */
    FV_JOB_WAITING,  /* for memory */
    FV_JOB_DECODING, /* host pool */
    FV_JOB_COMPUTING, /* a lane: load, steps, store */
    FV_JOB_ENCODING,  /* host pool */
    FV_JOB_DONE,
} FvJobState;

typedef struct {
    size_t host, device;
} FvMemory;

/* In seconds. */
typedef struct {
    double queue, decode, compute, encode;
    double *steps; /* one for each step with `profile`, else NULL */
} FvTimes;

typedef enum { FV_POOL_FETCH, FV_POOL_HOST, FV_POOL_LANES, FV_POOL_KINDS } FvPoolKind;

/* One client's part of the queue. */
typedef struct {
    atomic_bool has_other_clients; /* for whom room is kept */
    bool is_exempt;                /* from max-queue, since it has a bound of its own */

    /* The scheduler's own. */
    int jobs; /* but for those that wait for a source */
    _Atomic double last_served[FV_POOL_KINDS];
} FvShare;

/* Where jobs run, and what they draw on. There is one for each GPU, and they share the store and
 * the host pool. */
typedef struct {
    FvDevice *device;
    FvStore *store;        /* or NULL */
    FvHelperPool *helpers; /* or NULL */
    FvImageCache *image_cache;
    FvBudget uploads;
    int gpu; /* as CUDA numbers it */
} FvDeviceContext;

typedef struct FvFetches FvFetches;
typedef struct FvInputs FvInputs;
typedef struct FvOutputs FvOutputs;
typedef struct FvTexts FvTexts;
typedef struct FvJob FvJob;
typedef TAILQ_HEAD(FvJobList, FvJob) FvJobList;

struct FvJob {
    FvJobSpec spec;
    FvShare *share;
    bool runs_alone;
    bool may_keep_submitter; /* whose thread then runs its stages, for as long as they take */
    void *owner;
    void (*done)(void *owner); /* called once, on the thread that has the job last */
    /* NULL, or asked now and then whether anybody still waits. It must not block. */
    bool (*abandoned)(void *owner);

    /* The outcome, for the owner once the job is done. */
    FvError error;
    bool is_origins_fault; /* that error */
    bool is_cached;        /* there is no reply, since the cached result still holds */
    FvBytes reply;
    const char *media_type;
    char *report; /* beside an image: the scalar findings as JSON in ASCII */
    FvTimes times;
    FvHeader header; /* of the image */
    FvBytes file;    /* the image, if it is within the body */

    /* The stages' own. */
    const FvDeviceContext *context;
    FvFetches *fetches;
    FvInputs *inputs;
    FvOutputs *outputs;
    FvTexts *texts;      /* or NULL */
    int page;            /* the present one, with page=all */
    bool has_more_pages; /* after encoding this page, the job decodes the next */
    FvFindings findings;
    bool needs_fetch; /* planning cannot go on before fv_job_fetch */
    int next_fetch_pool;
    size_t fetched_bytes;
    size_t codec_bytes; /* the part of `need` that is for decoders and encoders */
    FvMemory need;
    size_t planned_bytes; /* the part of `need` that is for images */
    double work;
    bool can_share; /* its launches, with other jobs */

    /* The scheduler's own. */
    FvJobState state;
    int context_index, fetch_pool;
    FvCancelToken cancel;
    double submitted, booked;
    double stop_requested; /* when the reaper first saw it canceled or late, or 0 */
    bool is_short;         /* in its present state */
    bool overtook;
    FvMemory held;
    TAILQ_ENTRY(FvJob) in_flight, in_queue;
};

/* The stages, in order. Each leaves a failure in job->error. */
void fv_job_fetch(FvJob *job);
void fv_job_plan(FvJob *job); /* sets `need` and `work`, or `needs_fetch` */
void fv_job_decode(FvJob *job);
void fv_job_compute(FvJob *job, FvStream *stream);
void fv_job_encode(FvJob *job);
/* Computes up to FV_MAX_BRANCHES jobs, which share their launches. */
void fv_jobs_compute(FvJob **jobs, int count, FvStream *stream);

/* Frees all but the outcome. */
void fv_job_trim(FvJob *job);
/* Frees all that the job holds. */
void fv_job_clear(FvJob *job);
