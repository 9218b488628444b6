/* A stream is an ordered queue of work on a device. A lane owns one for its life, and lends it to
 * one job at a time. */
#pragma once

#include "core/device.h"

FV_BEGIN_C

enum { FV_MAX_MARKS = 272 };

/* A cancel token, and the job's progress: all that other threads share with a running job. Use the
 * functions, which are atomic. */
typedef struct FvCancelToken {
    double deadline; /* on fv_now's clock, or 0 for none; fixed before the job starts */
    int canceled;
    int progress;                       /* in thousandths */
    const struct FvCancelToken *parent; /* NULL, or one whose cancel counts for this too */
} FvCancelToken;

void fv_cancel(FvCancelToken *cancel);
void fv_cancel_token_set_progress(FvCancelToken *cancel, double fraction);
double fv_cancel_token_progress(const FvCancelToken *cancel);
/* False, with the reason in `error`, once the job is canceled or late. `cancel` may be NULL. */
bool fv_cancel_check(const FvCancelToken *cancel, FvError *error);

struct FvStream {
    FvDevice *device;
    FvError *error;        /* the present job's */
    FvCancelToken *cancel; /* the present job's, or NULL */
};

FvStream *fv_stream_open(FvDevice *device, bool urgent, FvError *error);
void fv_stream_close(FvStream *stream);

/* False once the job has failed, is canceled or is late. */
bool fv_stream_alive(FvStream *stream);

/* The back end's memory, aligned to 256 bytes and not cleared. NULL fails the job. It may be freed
 * as soon as the last work that uses it is queued. */
void *fv_stream_alloc(FvStream *stream, size_t size);
void fv_stream_free(FvStream *stream, void *memory);

FV_END_C
