/* The image cache: an LRU cache of decoded images from origins, in the back end's memory. Any
 * thread may call it. It knows nothing of deletion: a key is only had from the image's origin. */
#pragma once

#include "core/exec.h"
#include "server/common/digest.h"

typedef struct {
    FvHex blob;
    int page, shrink;
    FvAxes axes;
} FvImageCacheKey;

typedef struct {
    size_t bytes, limit;
    uint64_t hits, misses;
} FvImageCacheUsage;

typedef struct FvImageCache FvImageCache;
typedef struct FvCachedImage FvCachedImage;

FvImageCache *fv_image_cache_create(FvDevice *device, size_t limit, FvError *error);
void fv_image_cache_destroy(FvImageCache *cache); /* takes NULL */
FvImageCacheUsage fv_image_cache_usage(FvImageCache *cache);

/* Both hold the image for the caller, or give NULL. The second queues a copy of `image`, if there
 * is room and nobody else is at it. Having none never fails the job. */
FvCachedImage *fv_image_cache_find(FvImageCache *cache, FvImageCacheKey key);
FvCachedImage *fv_image_cache_insert(FvImageCache *cache, FvImageCacheKey key, FvExec *x,
                                     FvImage image, const char *warning);
FvImage fv_image_cache_pixels(const FvCachedImage *image);
const char *fv_image_cache_warning(const FvCachedImage *image); /* its decoder's */

/* After the run has ended. `succeeded` makes a copy that it queued good for others. Takes NULL. */
void fv_image_cache_release(FvImageCache *cache, FvCachedImage *image, bool succeeded);
