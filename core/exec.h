/* One job's run on a stream: its memory, its error and its pace. It belongs to one thread.
 *
 * Calls queue work and return at once. The first error sticks and turns later calls into no-ops
 * that still return images of the right shape, so an operation needs no error ladder. A dry run
 * is the same code with no stream: it touches no data, and counts the memory and work. */
#pragma once

#include "backend/backend.h"
#include "core/findings.h"

FV_BEGIN_C

/* What a run needs at its peak, and in all. */
typedef struct {
    size_t device_bytes; /* of the back end's memory, which on the CPU is the host's */
    size_t host_bytes;
    double work; /* in multiply-adds, or what takes as long */
} FvCost;

/* An input that its decoder has made smaller already. Each pixel stands for `factor` of the file's
 * along both axes, from the top left. */
typedef struct {
    int factor;        /* 0 or 1 for an input at its full size */
    int width, height; /* the file's */
} FvReduction;

typedef struct FvBlock FvBlock;

typedef struct {
    FvDevice *device;
    FvStream *stream; /* NULL in a dry run */
    FvError *error;
    size_t max_pixels;

    FvCost cost;
    FvDescription description; /* of the present step's input, and then of its result */
    bool size_follows_data;    /* a step chose its size by the pixels, which a dry run cannot */
    FvFindings findings;       /* valid after fv_wait; take them before fv_exec_end, or lose them */

    /* Set by whoever runs the steps. */
    size_t planned_bytes; /* the dry run's cost.device_bytes, or 0 */
    int step, step_count;
    int page, page_count;  /* of a job that makes one run for each; for its progress */
    FvReduction reduction; /* of the present step's input */
    struct {
        bool wanted; /* this is the last step, and a picture of this type goes to the encoder */
        FvType type;
        bool keeps_alpha;
        bool is_viewed; /* the format is one to look at, such as PNG, and not one for data */
    } direct;

    /* The rest is exec's and arena's own. */
    FvBlock *blocks; /* newest first */
    size_t block_serial, device_bytes, host_bytes;
    uintptr_t placeholder_bytes;
    double paced_work;
    int mark_count;
    double mark_times[FV_MAX_MARKS];
} FvExec;

/* `watch` may be NULL. `error` is where the job's first failure goes. */
void fv_exec_begin(FvExec *x, FvStream *stream, FvCancelToken *cancel, size_t max_pixels,
                   FvError *error);
void fv_exec_begin_dry(FvExec *x, FvDevice *device, size_t max_pixels, FvError *error);
/* Waits for queued work and frees all that the run holds. `cost` stays readable. */
void fv_exec_end(FvExec *x);

/* False in a dry run and after a failure, when there is no data to touch. */
static inline bool fv_is_live(const FvExec *x)
{
    return x->stream && !fv_failed(x->error);
}

/* Waits for all queued work. False if the job has failed. */
bool fv_wait(FvExec *x);

/* The condition of a long loop: reports how far the step is (0..1), and is false once the job has
 * failed, is canceled or is late. */
bool fv_checkpoint(FvExec *x, double fraction);

/* For wrappers of primitives: counts one call's work and scratch, keeps no more than a few tens of
 * milliseconds queued, and says whether to make the call. */
bool fv_enqueue(FvExec *x, double work, size_t scratch_bytes);

/* Stage times, as the device saw them. Ask after fv_wait. */
int fv_mark(FvExec *x);
double fv_seconds_between(FvExec *x, int first_mark, int last_mark);

/* Records a finding of the present step from planar F64 values in the back end's memory, or from
 * one that the host knows. A list may be a row or a column of a larger table. */
void fv_report(FvExec *x, const char *name, FvFindingType type, FvFindingForm form, FvImage values);
void fv_report_value(FvExec *x, const char *name, FvFindingType type, double value);
void fv_report_text(FvExec *x, const char *name, const char *text);
/* Returns the room for the records' values, for the caller to fill; NULL unless the run is live. */
double *fv_report_records(FvExec *x, const char *name, const FvField *fields, int field_count,
                          int count);
/* Records with a field of FV_FOUND_POINTS, from interleaved rows of F64 in the back end's memory.
 * Returns the room likewise, which holds them after fv_wait. */
double *fv_report_polygons(FvExec *x, const char *name, const FvField *fields, FvImage records,
                           FvImage points);

FV_END_C
