#include "gpu/video/decoders.cuh"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

enum { MAX_SLOTS = 48, CANCEL_NANOSECONDS = 10000000 };

struct Slot {
    Loan loan;
    bool is_lent;
    FvVideoFormat most; /* of no size while the slot is empty */
    uint64_t last_used;
};

struct Waiter {
    pthread_cond_t woken;
    TAILQ_ENTRY(Waiter) link;
};

struct DecoderPool {
    pthread_mutex_t lock;         /* guards all but the loans of the slots that are lent */
    TAILQ_HEAD(, Waiter) waiters; /* served in order, or a large frame would starve */
    size_t budget;
    bool is_counted[FV_VIDEO_CODEC_COUNT];
    int engine_counts[FV_VIDEO_CODEC_COUNT];
    uint64_t loan_count;
    Slot slots[MAX_SLOTS];
};

namespace
{

/* Decoders are slow to make, so there are few sizes of them. */
FvVideoFormat decoder_for(FvVideoFormat format)
{
    int least = format.codec == FV_VP8 ? 2048 : 1024;
    FvVideoFormat most = {format.codec, least, least};
    while (most.width < format.width)
        most.width *= 2;
    while (most.height < format.height)
        most.height *= 2;
    return most;
}

/* The driver does not tell, so this is a bound on what it was seen to take. */
size_t bytes_of(FvVideoFormat most)
{
    size_t pixels = (size_t)most.width * most.height;
    if (most.codec == FV_VP8)
        return 4 * FV_MIB + 6 * pixels;
    return 24 * FV_MIB + (most.codec == FV_HEVC_8 ? 8 : 14) * pixels;
}

void empty(Slot *slot)
{
    nvdec_destroy(slot->loan.decoder);
    slot->loan.decoder = nullptr;
    slot->most = {};
}

bool holds(const Slot &slot, FvVideoFormat format)
{
    return slot.most.codec == format.codec && format.width <= slot.most.width &&
           format.height <= slot.most.height;
}

/* An empty slot, if the budget has room for its decoder once idle ones are gone. */
Slot *make_room(DecoderPool *pool, FvVideoFormat most)
{
    for (;;) {
        Slot *vacant = nullptr, *oldest = nullptr;
        size_t all = bytes_of(most), needed = all;
        for (Slot &slot : pool->slots) {
            if (!slot.most.width) {
                vacant = vacant ? vacant : &slot;
                continue;
            }
            all += bytes_of(slot.most);
            if (slot.is_lent)
                needed += bytes_of(slot.most);
            else if (!oldest || slot.last_used < oldest->last_used)
                oldest = &slot;
        }
        if (vacant && all <= pool->budget) {
            vacant->most = most;
            return vacant;
        }
        if (!oldest || needed > pool->budget)
            return nullptr;
        empty(oldest);
    }
}

/* With two loans for each engine, none stands idle between jobs. */
Slot *free_slot(DecoderPool *pool, FvVideoFormat format)
{
    Slot *best = nullptr;
    int lent = 0;
    for (Slot &slot : pool->slots) {
        lent += slot.is_lent;
        if (!slot.is_lent && holds(slot, format) &&
            (!best || bytes_of(slot.most) < bytes_of(best->most)))
            best = &slot;
    }
    if (lent >= 2 * pool->engine_counts[format.codec])
        return nullptr;
    return best ? best : make_room(pool, decoder_for(format));
}

void wake_first(DecoderPool *pool)
{
    if (Waiter *first = TAILQ_FIRST(&pool->waiters))
        pthread_cond_signal(&first->woken);
}

Slot *take_slot(DecoderPool *pool, FvVideoFormat format, const FvCancelToken *cancel,
                FvError *error)
{
    Slot *slot = nullptr;
    Waiter self = {PTHREAD_COND_INITIALIZER, {}};
    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(&pool->waiters, &self, link);
    while (fv_cancel_check(cancel, error)) {
        if (TAILQ_FIRST(&pool->waiters) == &self && (slot = free_slot(pool, format))) {
            slot->is_lent = true;
            slot->last_used = pool->loan_count++;
            break;
        }
        timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += CANCEL_NANOSECONDS;
        until = {until.tv_sec + until.tv_nsec / 1000000000, until.tv_nsec % 1000000000};
        pthread_cond_timedwait(&self.woken, &pool->lock, &until);
    }
    TAILQ_REMOVE(&pool->waiters, &self, link);
    wake_first(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&self.woken);
    return slot;
}

} // namespace

DecoderPool *decoder_pool_create(size_t budget)
{
    DecoderPool *pool = (DecoderPool *)calloc(1, sizeof *pool);
    if (pool) {
        pool->lock = PTHREAD_MUTEX_INITIALIZER;
        TAILQ_INIT(&pool->waiters);
        pool->budget = budget;
    }
    return pool;
}

void decoder_pool_destroy(DecoderPool *pool)
{
    for (int i = 0; pool && i < MAX_SLOTS; i++) {
        empty(&pool->slots[i]);
        fv_stream_close(pool->slots[i].loan.stream);
    }
    free(pool);
}

int decoder_pool_engines(FvDevice *device, FvVideoFormat format)
{
    DecoderPool *pool = gpu_device(device)->decoders;
    pthread_mutex_lock(&pool->lock);
    if (!pool->is_counted[format.codec]) {
        gpu_use(gpu_device(device));
        pool->engine_counts[format.codec] = nvdec_engine_count(format.codec);
        pool->is_counted[format.codec] = true;
    }
    size_t count = pool->engine_counts[format.codec];
    pthread_mutex_unlock(&pool->lock);
    return (int)FV_MIN(count, pool->budget / bytes_of(decoder_for(format)));
}

Loan *borrow_decoder(FvDevice *device, FvVideoFormat format, const FvCancelToken *cancel,
                     FvError *error)
{
    gpu_use(gpu_device(device));
    Slot *slot = take_slot(gpu_device(device)->decoders, format, cancel, error);
    if (!slot)
        return nullptr;
    Loan *loan = &slot->loan;
    if (!loan->stream)
        loan->stream = fv_stream_open(device, true, error);
    if (loan->stream && !loan->decoder)
        loan->decoder = nvdec_create(slot->most);
    if (!loan->stream || !loan->decoder ||
        !nvdec_set_size(loan->decoder, format.width, format.height)) {
        return_decoder(device, loan, true);
        return nullptr;
    }
    loan->stream->error = error;
    return loan;
}

void return_decoder(FvDevice *device, Loan *loan, bool has_failed)
{
    DecoderPool *pool = gpu_device(device)->decoders;
    Slot *slot = (Slot *)loan;
    if (loan->stream)
        loan->stream->error = nullptr;
    pthread_mutex_lock(&pool->lock);
    if (has_failed)
        empty(slot);
    slot->is_lent = false;
    wake_first(pool);
    pthread_mutex_unlock(&pool->lock);
}
