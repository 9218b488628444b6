/* What a batch makes of its items' outcomes: one array, or a bundle of files and problems. */
#pragma once

#include "server/reply/item_files.h"
#include "server/reply/tensor.h"
#include "server/request/batch_body.h"
#include "server/stages/job.h"

typedef enum { FV_ERRORS_BY_FORMAT, FV_ERRORS_FAIL, FV_ERRORS_SKIP } FvErrorPolicy;

typedef struct {
    FvErrorPolicy errors;
    FvBundleForm form; /* FV_UNBUNDLED for an array, once it is open */
    size_t room;       /* the most that the results may come to */
    size_t planned;    /* what the dry runs expect of an array */

    const FvBatchBody *body;
    FvTensor tensor;
    FvItemFiles *files;
    FvBundle bundle;
    bool has_failed[FV_MAX_ITEMS];
    int failures;
    FvError first_failure;
    FvScaling scaling; /* these two are an array's */
    char warning[256];
} FvBatchReply;

/* Failures of the whole batch go to job->error. */
bool fv_batch_reply_open(FvBatchReply *reply, FvJob *job, const FvBatchBody *body);
/* Takes the sum of the items' dry runs, and gives the host memory that the reply needs. */
size_t fv_batch_reply_book(FvBatchReply *reply, size_t planned_bytes);
/* False where an item's failure is the whole batch's. */
bool fv_batch_reply_tolerates(const FvBatchReply *reply, FvJob *job, const FvJob *item, int index);
/* Copies the outcomes of the next `count` items, which begin at `first`. */
bool fv_batch_reply_add(FvBatchReply *reply, FvJob *job, FvJob *items, int first, int count);
/* Sets the job's `reply`, `media_type` and `report`. */
void fv_batch_reply_finish(FvBatchReply *reply, FvJob *job);
void fv_batch_reply_free(FvBatchReply *reply);
