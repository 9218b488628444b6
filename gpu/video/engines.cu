/* Lends decoders to host threads, and turns what they decode into RGB. */
#include "gpu/video/engines.cuh"

#include "gpu/runtime/launch.cuh"
#include "gpu/video/nvdec.cuh"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_SLOTS = 16, UNKNOWN = -1, CANCEL_NANOSECONDS = 10000000 };

struct Slot {
    bool is_lent;
    FvStream *stream;
    Decoder *decoder;
    Extent most; /* zeros without a decoder */
};

struct DecoderPool {
    pthread_mutex_t lock; /* guards the count, and the slots that are not lent */
    pthread_cond_t returned;
    int engine_count;
    Slot slots[MAX_SLOTS];
};

namespace
{

/* ---- From YUV to RGB, in libwebp's arithmetic ---- */

DEVICE uint32_t to_byte(int sixty_fourths)
{
    return FV_CLAMP(sixty_fourths >> 6, 0, 255);
}

/* Red lowest. Chroma is interpolated between its four nearest samples. */
DEVICE uint32_t color_at(Surface surface, FvImage shape, int x, int y)
{
    int other_x = FV_CLAMP(x / 2 + (x % 2 ? 1 : -1), 0, (shape.width - 1) / 2);
    int other_y = FV_CLAMP(y / 2 + (y % 2 ? 1 : -1), 0, (shape.height - 1) / 2);
    const uint8_t *near = surface.chroma + y / 2 * surface.pitch;
    const uint8_t *far = surface.chroma + other_y * surface.pitch;
    int chroma[2];
    for (int c = 0; c < 2; c++) {
        int own = x / 2 * 2 + c, other = other_x * 2 + c;
        chroma[c] = (9 * near[own] + 3 * near[other] + 3 * far[own] + far[other] + 8) >> 4;
    }
    int luma = surface.luma[y * surface.pitch + x] * 19077 >> 8, u = chroma[0], v = chroma[1];
    return to_byte(luma + (v * 26149 >> 8) - 14234) |
           to_byte(luma - (u * 6419 >> 8) - (v * 13320 >> 8) + 8708) << 8 |
           to_byte(luma + (u * 33050 >> 8) - 17685) << 16;
}

DEVICE bool differ_at(Surface a, Surface b, int x, int y)
{
    auto pair = [=](Surface one) {
        return ((const uint16_t *)(one.chroma + y / 2 * one.pitch))[x / 2];
    };
    return a.luma[y * a.pitch + x] != b.luma[y * b.pitch + x] || pair(a) != pair(b);
}

/* A thread writes four bytes, of two pixels, so that a warp sends whole lines across the bus. */
__global__ void convert_twins(FvImage rgb, bool *differ, Surface first, Surface second)
{
    uint32_t pixel_count = rgb.width * rgb.height, at = 4 * (uint32_t)thread_in_grid();
    if (at >= 3 * pixel_count)
        return;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t pixel = FV_MIN(at / 3 + i, pixel_count - 1);
        int x = (int)(pixel % rgb.width), y = (int)(pixel / rgb.width);
        bytes |= (uint64_t)color_at(first, rgb, x, y) << 24 * i;
        if (differ_at(first, second, x, y))
            *differ = true;
    }
    bytes >>= 8 * (at % 3);
    if (at + 4 <= 3 * pixel_count)
        ((uint32_t *)rgb.data)[at / 4] = (uint32_t)bytes;
    else
        for (; at < 3 * pixel_count; at++, bytes >>= 8)
            ((uint8_t *)rgb.data)[at] = (uint8_t)bytes;
}

/* ---- The decoders ---- */

int count(FvDevice *base)
{
    GpuDevice *device = gpu_device(base);
    DecoderPool *pool = device->decoders;
    pthread_mutex_lock(&pool->lock);
    if (pool->engine_count == UNKNOWN) {
        gpu_use(device);
        pool->engine_count = nvdec_engine_count();
    }
    int engine_count = pool->engine_count;
    pthread_mutex_unlock(&pool->lock);
    return engine_count;
}

bool holds(const Slot &slot, Extent extent)
{
    return extent.width <= slot.most.width && extent.height <= slot.most.height;
}

/* One that is large enough, if any is. With two for each engine, none stands idle between jobs. */
Slot *free_slot(DecoderPool *pool, Extent extent)
{
    Slot *best = nullptr;
    for (int i = 0; i < FV_MIN(2 * pool->engine_count, MAX_SLOTS); i++) {
        Slot *slot = &pool->slots[i];
        if (!slot->is_lent && (!best || (holds(*slot, extent) && !holds(*best, extent))))
            best = slot;
    }
    return best;
}

Slot *borrow(DecoderPool *pool, Extent extent, const FvCancelToken *cancel, FvError *error)
{
    pthread_mutex_lock(&pool->lock);
    Slot *slot;
    while (!(slot = free_slot(pool, extent)) && fv_cancel_check(cancel, error)) {
        timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += CANCEL_NANOSECONDS;
        until = {until.tv_sec + until.tv_nsec / 1000000000, until.tv_nsec % 1000000000};
        pthread_cond_timedwait(&pool->returned, &pool->lock, &until);
    }
    if (slot)
        slot->is_lent = true;
    pthread_mutex_unlock(&pool->lock);
    return slot;
}

void give_back(DecoderPool *pool, Slot *slot)
{
    pthread_mutex_lock(&pool->lock);
    slot->is_lent = false;
    pthread_cond_signal(&pool->returned);
    pthread_mutex_unlock(&pool->lock);
}

void drop_decoder(Slot *slot)
{
    nvdec_destroy(slot->decoder);
    slot->decoder = nullptr;
    slot->most = {};
}

/* Decoders are slow to make, so they only grow, and by doubling. */
bool grow(Slot *slot, Extent extent)
{
    Extent most = {FV_MAX(slot->most.width, FV_VIDEO_MAX_SIDE / 2),
                   FV_MAX(slot->most.height, FV_VIDEO_MAX_SIDE / 2)};
    most.width *= extent.width > most.width ? 2 : 1;
    most.height *= extent.height > most.height ? 2 : 1;
    drop_decoder(slot);
    slot->most = most;
    slot->decoder = nvdec_create(most);
    return slot->decoder != nullptr;
}

/* False if the engine fails. */
bool decode_twins(Slot *slot, FvImage rgb, bool *differ, const FvVp8Frames *frames, Extent extent)
{
    Decoder *decoder = slot->decoder;
    for (int i = 0; i < NVDEC_SURFACES; i++)
        if (!nvdec_decode(decoder, i, frames->blanks[i], extent) ||
            !nvdec_decode(decoder, i, frames->twins[i], extent))
            return false;
    FvStream *s = slot->stream;
    Surface first = nvdec_map(decoder, 0, gpu_handle(s));
    Surface second = nvdec_map(decoder, 1, gpu_handle(s));
    if (first.luma && second.luma)
        launch(s, convert_twins, grid_for(FV_DIV_UP(fv_image_bytes(rgb), 4)), rgb, differ, first,
               second);
    gpu_wait(s);
    nvdec_unmap(decoder, first);
    nvdec_unmap(decoder, second);
    return first.luma && second.luma;
}

bool decode_vp8(FvDevice *device, FvImage rgb, const FvVp8Frames *frames,
                const FvCancelToken *cancel, FvError *error)
{
    DecoderPool *pool = gpu_device(device)->decoders;
    Extent extent = {FV_ROUND_UP(rgb.width, 16), FV_ROUND_UP(rgb.height, 16)};
    Slot *slot = borrow(pool, extent, cancel, error);
    if (!slot)
        return false;
    gpu_use(gpu_device(device));
    if (!slot->stream)
        slot->stream = fv_stream_open(device, true, error);
    bool *differ = (bool *)fv_pool_alloc(device->host_pool, sizeof *differ);
    bool done = false;
    if (slot->stream && differ) {
        slot->stream->error = error;
        *differ = false;
        done = (holds(*slot, extent) || grow(slot, extent)) &&
               decode_twins(slot, rgb, differ, frames, extent);
        if (!done)
            drop_decoder(slot);
        done = done && !*differ && !fv_failed(error);
        slot->stream->error = nullptr;
    }
    fv_pool_free(device->host_pool, differ);
    give_back(pool, slot);
    return done;
}

} // namespace

DecoderPool *decoder_pool_create()
{
    DecoderPool *pool = (DecoderPool *)malloc(sizeof *pool);
    if (pool)
        *pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, UNKNOWN, {}};
    return pool;
}

void decoder_pool_destroy(DecoderPool *pool)
{
    for (int i = 0; pool && i < MAX_SLOTS; i++) {
        drop_decoder(&pool->slots[i]);
        fv_stream_close(pool->slots[i].stream);
    }
    free(pool);
}

const FvVideoEngines gpu_video_engines = {count, decode_vp8};
