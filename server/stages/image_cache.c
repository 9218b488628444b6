#include "server/stages/image_cache.h"

#include "backend/primitives.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { MAX_IMAGES = 1024 }; /* keeps the search short */

struct FvCachedImage {
    FvImageCacheKey key;
    FvImage pixels;
    const char *warning;
    void *memory;
    size_t size;
    int holders;
    bool ready;
    TAILQ_ENTRY(FvCachedImage) link;
};

typedef TAILQ_HEAD(List, FvCachedImage) List;

struct FvImageCache {
    FvDevice *device;
    pthread_mutex_t lock; /* guards the rest, and the images but for their pixels */
    List images;          /* the last used first */
    int count;
    FvImageCacheUsage usage;
};

FvImageCache *fv_image_cache_create(FvDevice *device, size_t limit, FvError *error)
{
    FvImageCache *cache = malloc(sizeof *cache);
    if (cache)
        *cache = (FvImageCache){device, PTHREAD_MUTEX_INITIALIZER,
                                TAILQ_HEAD_INITIALIZER(cache->images), .usage.limit = limit};
    else
        fv_out_of_memory(error);
    return cache;
}

/* Any stream will do, since whoever used them has waited for its own. */
static void free_images(List *images, FvStream *stream)
{
    for (FvCachedImage *image = TAILQ_FIRST(images), *next; image; image = next) {
        next = TAILQ_NEXT(image, link);
        if (stream)
            fv_stream_free(stream, image->memory);
        free(image);
    }
}

void fv_image_cache_destroy(FvImageCache *cache)
{
    if (!cache)
        return;
    FvError ignored = {0};
    FvStream *stream = fv_stream_open(cache->device, false, &ignored);
    free_images(&cache->images, stream);
    fv_stream_close(stream);
    free(cache);
}

FvImageCacheUsage fv_image_cache_usage(FvImageCache *cache)
{
    pthread_mutex_lock(&cache->lock);
    FvImageCacheUsage usage = cache->usage;
    pthread_mutex_unlock(&cache->lock);
    return usage;
}

/* One whose copying failed is passed over, and left to age. */
static FvCachedImage *search(FvImageCache *cache, FvImageCacheKey key)
{
    FvCachedImage *image;
    TAILQ_FOREACH(image, &cache->images, link)
    if ((image->ready || image->holders > 0) && image->key.page == key.page &&
        image->key.shrink == key.shrink && strcmp(image->key.axes.letters, key.axes.letters) == 0 &&
        strcmp(image->key.blob.text, key.blob.text) == 0)
        break;
    return image;
}

FvCachedImage *fv_image_cache_find(FvImageCache *cache, FvImageCacheKey key)
{
    pthread_mutex_lock(&cache->lock);
    FvCachedImage *image = search(cache, key);
    bool hit = image && image->ready;
    if (hit) {
        image->holders++;
        TAILQ_REMOVE(&cache->images, image, link);
        TAILQ_INSERT_HEAD(&cache->images, image, link);
    }
    cache->usage.hits += hit;
    cache->usage.misses += !hit;
    pthread_mutex_unlock(&cache->lock);
    return hit ? image : NULL;
}

static bool has_room(const FvImageCache *cache, size_t size)
{
    return cache->count < MAX_IMAGES && cache->usage.bytes + size <= cache->usage.limit;
}

static bool make_room(FvImageCache *cache, size_t size, List *evicted)
{
    FvCachedImage *image = size <= cache->usage.limit ? TAILQ_LAST(&cache->images, List) : NULL;
    for (FvCachedImage *newer; image && !has_room(cache, size); image = newer) {
        newer = TAILQ_PREV(image, List, link);
        if (image->holders > 0)
            continue;
        TAILQ_REMOVE(&cache->images, image, link);
        TAILQ_INSERT_TAIL(evicted, image, link);
        cache->usage.bytes -= image->size;
        cache->count--;
    }
    return has_room(cache, size);
}

static bool enter(FvImageCache *cache, FvCachedImage *image, FvStream *stream)
{
    List evicted = TAILQ_HEAD_INITIALIZER(evicted);
    pthread_mutex_lock(&cache->lock);
    bool entered = !search(cache, image->key) && make_room(cache, image->size, &evicted);
    if (entered) {
        TAILQ_INSERT_HEAD(&cache->images, image, link);
        cache->usage.bytes += image->size;
        cache->count++;
    }
    pthread_mutex_unlock(&cache->lock);
    free_images(&evicted, stream);
    return entered;
}

/* The bytes that a view spans, and how many of them lie before its first sample. */
static size_t span_of(FvImage image, size_t *before)
{
    const ptrdiff_t reaches[] = {
        image.x_stride * (image.width - 1), image.y_stride * (image.height - 1),
        image.z_stride * (image.depth - 1), image.c_stride * (image.channels - 1)};
    ptrdiff_t low = 0, high = 0;
    for (int i = 0; i < FV_COUNT(reaches); i++)
        *(reaches[i] < 0 ? &low : &high) += reaches[i];
    *before = -low * fv_type_size(image.type);
    return (high - low + 1) * fv_type_size(image.type);
}

/* The copy has the same strides, so that steps take the same path, to the last bit. */
FvCachedImage *fv_image_cache_insert(FvImageCache *cache, FvImageCacheKey key, FvExec *x,
                                     FvImage image, const char *warning)
{
    size_t before, size = span_of(image, &before);
    FvCachedImage *kept = malloc(sizeof *kept);
    if (kept)
        *kept = (FvCachedImage){key, image, warning, .size = size, .holders = 1};
    if (!kept || !enter(cache, kept, x->stream)) {
        free(kept);
        return NULL;
    }
    FvError *jobs_error = x->stream->error, ignored = {0};
    x->stream->error = &ignored;
    kept->memory = fv_stream_alloc(x->stream, size);
    x->stream->error = jobs_error;
    if (kept->memory) {
        kept->pixels.data = (char *)kept->memory + before;
        fv_extend(x, kept->pixels, image, 0, 0, FV_BORDER_ZERO);
    }
    return kept;
}

FvImage fv_image_cache_pixels(const FvCachedImage *image)
{
    return image->pixels;
}

const char *fv_image_cache_warning(const FvCachedImage *image)
{
    return image->warning;
}

void fv_image_cache_release(FvImageCache *cache, FvCachedImage *image, bool succeeded)
{
    if (!image)
        return;
    pthread_mutex_lock(&cache->lock);
    image->ready |= succeeded && image->memory;
    image->holders--;
    pthread_mutex_unlock(&cache->lock);
}
