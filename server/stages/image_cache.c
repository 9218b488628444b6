#include "server/stages/image_cache.h"

#include "backend/primitives.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { MAX_IMAGES = 1024 }; /* keeps the search short */

struct FvHotImage {
    FvHotKey key;
    FvImage pixels;
    void *memory;
    size_t size;
    int holders;
    bool ready;
    TAILQ_ENTRY(FvHotImage) link;
};

typedef TAILQ_HEAD(List, FvHotImage) List;

struct FvHot {
    FvDevice *device;
    pthread_mutex_t lock; /* guards the rest, and the images but for their pixels */
    List images;          /* the last used first */
    int count;
    FvHotUsage usage;
};

FvHot *fv_hot_create(FvDevice *device, size_t limit, FvError *error)
{
    FvHot *hot = malloc(sizeof *hot);
    if (hot)
        *hot = (FvHot){device, PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(hot->images),
                       .usage.limit = limit};
    else
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory for the image cache.");
    return hot;
}

/* Any stream will do, since whoever used them has waited for its own. */
static void free_images(List *images, FvStream *stream)
{
    for (FvHotImage *image = TAILQ_FIRST(images), *next; image; image = next) {
        next = TAILQ_NEXT(image, link);
        if (stream)
            fv_stream_free(stream, image->memory);
        free(image);
    }
}

void fv_hot_destroy(FvHot *hot)
{
    if (!hot)
        return;
    FvError ignored = {0};
    FvStream *stream = fv_stream_open(hot->device, false, &ignored);
    free_images(&hot->images, stream);
    fv_stream_close(stream);
    free(hot);
}

FvHotUsage fv_hot_usage(FvHot *hot)
{
    pthread_mutex_lock(&hot->lock);
    FvHotUsage usage = hot->usage;
    pthread_mutex_unlock(&hot->lock);
    return usage;
}

/* One whose copying failed is passed over, and left to age. */
static FvHotImage *search(FvHot *hot, FvHotKey key)
{
    FvHotImage *image;
    TAILQ_FOREACH(image, &hot->images, link)
    if ((image->ready || image->holders > 0) && image->key.page == key.page &&
        image->key.shrink == key.shrink && strcmp(image->key.blob.text, key.blob.text) == 0)
        break;
    return image;
}

FvHotImage *fv_hot_find(FvHot *hot, FvHotKey key)
{
    pthread_mutex_lock(&hot->lock);
    FvHotImage *image = search(hot, key);
    bool hit = image && image->ready;
    if (hit) {
        image->holders++;
        TAILQ_REMOVE(&hot->images, image, link);
        TAILQ_INSERT_HEAD(&hot->images, image, link);
    }
    hot->usage.hits += hit;
    hot->usage.misses += !hit;
    pthread_mutex_unlock(&hot->lock);
    return hit ? image : NULL;
}

static bool has_room(const FvHot *hot, size_t size)
{
    return hot->count < MAX_IMAGES && hot->usage.bytes + size <= hot->usage.limit;
}

static bool make_room(FvHot *hot, size_t size, List *evicted)
{
    FvHotImage *image = size <= hot->usage.limit ? TAILQ_LAST(&hot->images, List) : NULL;
    for (FvHotImage *newer; image && !has_room(hot, size); image = newer) {
        newer = TAILQ_PREV(image, List, link);
        if (image->holders > 0)
            continue;
        TAILQ_REMOVE(&hot->images, image, link);
        TAILQ_INSERT_TAIL(evicted, image, link);
        hot->usage.bytes -= image->size;
        hot->count--;
    }
    return has_room(hot, size);
}

static bool enter(FvHot *hot, FvHotImage *image, FvStream *stream)
{

    List evicted = TAILQ_HEAD_INITIALIZER(evicted);
    pthread_mutex_lock(&hot->lock);
    bool entered = !search(hot, image->key) && make_room(hot, image->size, &evicted);
    if (entered) {
        TAILQ_INSERT_HEAD(&hot->images, image, link);
        hot->usage.bytes += image->size;
        hot->count++;
    }
    pthread_mutex_unlock(&hot->lock);
    free_images(&evicted, stream);
    return entered;
}

/* The bytes that a view spans, and how many of them lie before its first sample. */
static size_t span_of(FvImage image, size_t *before)
{
    const ptrdiff_t reaches[] = {image.x_stride * (image.width - 1),
                                 image.y_stride * (image.height - 1),
                                 image.c_stride * (image.channels - 1)};
    ptrdiff_t low = 0, high = 0;
    for (int i = 0; i < FV_COUNT(reaches); i++)
        *(reaches[i] < 0 ? &low : &high) += reaches[i];
    *before = -low * fv_type_size(image.type);
    return (high - low + 1) * fv_type_size(image.type);
}

/* The copy has the same strides, so that steps take the same path, to the last bit. */
FvHotImage *fv_hot_keep(FvHot *hot, FvHotKey key, FvExec *x, FvImage image)
{
    size_t before, size = span_of(image, &before);
    FvHotImage *kept = malloc(sizeof *kept);
    if (kept)
        *kept = (FvHotImage){key, image, .size = size, .holders = 1};
    if (!kept || !enter(hot, kept, x->stream)) {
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

FvImage fv_hot_pixels(const FvHotImage *image)
{
    return image->pixels;
}

void fv_hot_release(FvHot *hot, FvHotImage *image, bool succeeded)
{
    if (!image)
        return;
    pthread_mutex_lock(&hot->lock);
    image->ready |= succeeded && image->memory;
    image->holders--;
    pthread_mutex_unlock(&hot->lock);
}
