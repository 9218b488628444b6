/* Stored images that stay decoded in the back end's memory; the least recently used goes first.
 * Any thread may call it. It knows nothing of deletion: a key is only had from the store. */
#pragma once

#include "core/exec.h"
#include "server/common/digest.h"

typedef struct {
    FvHex blob;
    int page, shrink;
} FvHotKey;

typedef struct {
    size_t bytes, limit;
    uint64_t hits, misses;
} FvHotUsage;

typedef struct FvHot FvHot;
typedef struct FvHotImage FvHotImage;

FvHot *fv_hot_create(FvDevice *device, size_t limit, FvError *error);
void fv_hot_destroy(FvHot *hot); /* takes NULL */
FvHotUsage fv_hot_usage(FvHot *hot);

/* Both hold the image for the caller, or give NULL. The second queues a copy of `image`, if there
 * is room and nobody else is at it. Having none never fails the job. */
FvHotImage *fv_hot_find(FvHot *hot, FvHotKey key);
FvHotImage *fv_hot_keep(FvHot *hot, FvHotKey key, FvExec *x, FvImage image);
FvImage fv_hot_pixels(const FvHotImage *image);

/* After the run has ended. `succeeded` makes a copy that it queued good for others. Takes NULL. */
void fv_hot_release(FvHot *hot, FvHotImage *image, bool succeeded);
