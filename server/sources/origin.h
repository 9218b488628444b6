/* Where a job gets a file that its request does not carry. A fetch may wait for a disk or the
 * network, so it runs in the job's fetching state, on the scheduler's fetch pool. */
#pragma once

#include "server/store/store.h"

typedef struct {
    FvBytes bytes; /* a mapping, for fv_store_unmap */
    FvHex version; /* equal only for equal bytes; the image cache's key */
} FvFetchedFile;

typedef struct {
    /* `owner` is the client that asks. A long wait ends soon after `cancel` says so. */
    FvFetchedFile (*fetch)(void *context, FvHex owner, const char *name,
                           const FvCancelToken *cancel, FvError *error);
    void *context;
} FvOrigin;

/* Stored images, by their ids. */
FvOrigin fv_store_origin(FvStore *store);
