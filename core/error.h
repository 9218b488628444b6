/* Why something failed, in words for the user. The first failure sticks, so that code can run on
 * and check once. An FvError belongs to one thread at a time. */
#pragma once

#include "core/base.h"

FV_BEGIN_C

typedef enum {
    FV_OK,
    FV_BAD_REQUEST,   /* an unknown name or a bad value */
    FV_TOO_LARGE,     /* past a limit */
    FV_UNSUPPORTED,   /* not a format that we read */
    FV_UNUSABLE,      /* a damaged file, or one that a step cannot use */
    FV_OUT_OF_MEMORY, /* this job fails, and the next may not */
    FV_DEVICE_LOST,   /* no job will run again in this process */
    FV_TIMED_OUT,
    FV_CANCELED,
    FV_NOT_FOUND,
    FV_CONFLICT, /* not in the state that it is in */
    FV_BUSY,     /* a queue is full */
    FV_NO_SPACE, /* in the store */
    FV_INTERNAL,
} FvStatus;

/* Zero-initialized, it holds no error. The texts may quote users' bytes, valid UTF-8 or not. */
typedef struct {
    FvStatus status;
    char detail[480]; /* the cause and the way out */
    char step[48];    /* the step at fault, or empty */
    char parameter[48];
    int step_number; /* of that step among those it was written with, from 1; or 0 */
    int item_number; /* of the batch's item at fault, from 1; or 0 */
} FvError;

/* Both return false, so that a function can `return fv_fail(...)`. */
bool fv_fail(FvError *error, FvStatus status, const char *format, ...) FV_PRINTF(3);
bool fv_fail_parameter(FvError *error, FvStatus status, const char *parameter, const char *format,
                       ...) FV_PRINTF(4);

/* Records that an allocation failed. Returns false. */
bool fv_out_of_memory(FvError *error);
/* Zeroed memory from the heap, or NULL with that recorded. */
void *fv_calloc(size_t size, FvError *error);

/* Names the step at fault, if there is an error and it names none yet. */
void fv_blame_step(FvError *error, const char *step, int number);
/* Puts a location, such as "On page 2", before the detail, if there is an error. */
void fv_blame_location(FvError *error, const char *format, ...) FV_PRINTF(2);

static inline bool fv_failed(const FvError *error)
{
    return error->status != FV_OK;
}

FV_END_C
