/* One job's run on a stream: its memory, its error and its deadline. It belongs to one thread.
 *
 * Calls queue work and return at once. The first error sticks and turns later calls into no-ops
 * that still return images of the right shape, so an operation needs no error ladder. A dry run
 * is the same code with no stream: it touches no data, and counts the memory and work. */
#pragma once

#include "core/findings.h"
#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

FV_BEGIN_C

/* What a run needs at its peak, and in all. */
typedef struct {
    size_t device_bytes; /* of the back end's memory, which on the CPU is the host's */
    size_t host_bytes;
    double work; /* in multiply-adds, or what takes as long */
} FvCost;

/* How many pixels of its input a resize takes for each of its result. Zeros where there is none. */
typedef struct {
    double x, y;
} FvResampling;

/* An input that its decoder has made smaller already. Each pixel stands for `factor` of the file's
 * along both axes, from the top left. */
typedef struct {
    int factor;        /* 0 or 1 for an input at its full size */
    int width, height; /* the file's */
    bool is_redrawn;   /* instead: it shows just the same, drawn with any number of pixels */
} FvReduction;

/* What a step that cuts by the pixels keeps of an animation: all that it would of any frame. */
typedef struct {
    int left, top, right, bottom; /* zeros at first */
} FvSharedBounds;

typedef struct FvBlock FvBlock;

typedef struct {
    FvDevice *device;
    FvStream *stream; /* NULL in a dry run */
    FvError *error;
    size_t max_pixels;

    FvCost cost;
    FvDescription description; /* of the present step's input, and then of its result */
    FvScaling scaling;         /* of the result that has just been delivered */
    bool size_follows_data;    /* a step chose its size by the pixels, which a dry run cannot */
    FvFindings findings;       /* valid after fv_wait; take them before fv_exec_end, or lose them */

    /* Set by whoever runs the steps. */
    size_t planned_bytes; /* the dry run's cost.device_bytes, or 0 */
    int step, step_count;
    int page, page_count;  /* of a job that makes one run for each; for its progress */
    FvReduction reduction; /* of the present step's input */
    FvSharedBounds
        *shared_bounds; /* for each step, or NULL; a first round over the frames fills them */
    struct {
        bool wanted; /* this is the last step, and an image of this type goes to the encoder */
        FvType type;
        bool keeps_alpha;
        bool is_clamped; /* only `clamp` follows, so a quantity need not be fitted into the type */
        bool is_viewed;  /* the format is one to look at, such as PNG, and not one for data */
    } direct;

    /* The rest is exec's and arena's own. */
    FvBlock *blocks; /* newest first */
    size_t block_serial, device_bytes, host_bytes;
    uintptr_t placeholder_bytes;
    double paced_work;
    int mark_count;
    double mark_times[FV_MAX_MARKS];
} FvExec;

/* `cancel` may be NULL. `error` is where the job's first failure goes. */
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

FV_END_C
