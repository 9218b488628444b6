#include "gpu/nvjpeg/queue.cuh"

#include "gpu/nvjpeg/decoder.cuh"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { HARDWARE_THREADS = 2, KERNEL_THREADS = 8, ROUNDS_IN_BATCH = 2 };
/* Bounds how long a small picture can be held up by the others in its batch. */
constexpr size_t MAX_BATCH_PIXELS = 128 << 20;

enum TicketState { WAITING, DECODING, DONE };

struct Callback {
    void (*call)(void *context);
    void *context;
};

struct FvJpegTicket {
    JpegPicture picture; /* a worker's while it is DECODING */
    JpegQueue *queue;
    TicketState state;
    Callback ready;
    TAILQ_ENTRY(FvJpegTicket) link;
};

struct Worker {
    JpegQueue *queue;
    FvStream *stream;
    JpegDecoder decoder;
    pthread_t thread;
};

struct JpegQueue {
    GpuDevice *device;
    int batch_limit, worker_count;
    Worker workers[KERNEL_THREADS];

    /* Guards what follows, and the state and callback of every ticket. */
    pthread_mutex_t lock;
    pthread_cond_t arrived, finished;
    TAILQ_HEAD(, FvJpegTicket) waiting;
    bool stopping;
};

/* ---- The workers ---- */

/* Under the lock. The oldest ticket goes first, with those that can share its batch. */
static int take_batch(JpegQueue *queue, FvJpegTicket **batch)
{
    int count = 0;
    size_t pixels = 0;
    FvJpegTicket *next = TAILQ_FIRST(&queue->waiting);
    while (next && count < queue->batch_limit && pixels < MAX_BATCH_PIXELS) {
        FvJpegTicket *ticket = next;
        next = TAILQ_NEXT(ticket, link);
        if (count && ticket->picture.pixels.channels != batch[0]->picture.pixels.channels)
            continue;
        TAILQ_REMOVE(&queue->waiting, ticket, link);
        ticket->state = DECODING;
        pixels += fv_pixel_count(ticket->picture.pixels);
        batch[count++] = ticket;
    }
    return count;
}

/* 0 once the queue has stopped. */
static int wait_for_batch(JpegQueue *queue, FvJpegTicket **batch)
{
    pthread_mutex_lock(&queue->lock);
    while (TAILQ_EMPTY(&queue->waiting) && !queue->stopping)
        pthread_cond_wait(&queue->arrived, &queue->lock);
    int count = take_batch(queue, batch);
    pthread_mutex_unlock(&queue->lock);
    return count;
}

static void hand_back(JpegQueue *queue, FvJpegTicket *const *batch, int count)
{
    Callback callbacks[MAX_JPEG_BATCH];
    pthread_mutex_lock(&queue->lock);
    for (int i = 0; i < count; i++) {
        batch[i]->state = DONE;
        callbacks[i] = batch[i]->ready;
    }
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->finished);
    for (int i = 0; i < count; i++)
        if (callbacks[i].call)
            callbacks[i].call(callbacks[i].context);
}

static void *work(void *argument)
{
    Worker *worker = (Worker *)argument;
    pthread_setname_np(pthread_self(), "fovea-jpeg");
    FvJpegTicket *batch[MAX_JPEG_BATCH];
    while (int count = wait_for_batch(worker->queue, batch)) {
        JpegPicture *pictures[MAX_JPEG_BATCH];
        for (int i = 0; i < count; i++)
            pictures[i] = &batch[i]->picture;
        jpeg_decode(&worker->decoder, worker->stream, pictures, count);
        hand_back(worker->queue, batch, count);
    }
    jpeg_decoder_clear(&worker->decoder);
    return nullptr;
}

static bool add_worker(JpegQueue *queue)
{
    Worker *worker = &queue->workers[queue->worker_count];
    FvError error = {};
    worker->queue = queue;
    worker->stream = gpu_stream_open(&queue->device->base, true, &error);
    if (!worker->stream)
        return false;
    if (pthread_create(&worker->thread, nullptr, work, worker) != 0) {
        gpu_stream_close(worker->stream);
        return false;
    }
    queue->worker_count++;
    return true;
}

JpegQueue *jpeg_queue_start(GpuDevice *device)
{
    JpegQueue *queue = (JpegQueue *)calloc(1, sizeof *queue);
    if (!queue)
        return nullptr;
    const GpuJpeg *jpeg = device->jpeg;
    queue->device = device;
    queue->batch_limit = FV_CLAMP(ROUNDS_IN_BATCH * jpeg->engine_count, 1, MAX_JPEG_BATCH);
    pthread_mutex_init(&queue->lock, nullptr);
    pthread_cond_init(&queue->arrived, nullptr);
    pthread_cond_init(&queue->finished, nullptr);
    TAILQ_INIT(&queue->waiting);
    while (queue->worker_count < (jpeg->hardware ? HARDWARE_THREADS : KERNEL_THREADS)) {
        if (!add_worker(queue)) {
            jpeg_queue_stop(queue);
            return nullptr;
        }
    }
    return queue;
}

void jpeg_queue_stop(JpegQueue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->stopping = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->arrived);
    for (int i = 0; i < queue->worker_count; i++) {
        pthread_join(queue->workers[i].thread, nullptr);
        gpu_stream_close(queue->workers[i].stream);
    }
    pthread_cond_destroy(&queue->finished);
    pthread_cond_destroy(&queue->arrived);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* ---- Tickets ---- */

FvJpegTicket *jpeg_submit(FvDevice *device, FvBytes file, FvImage shape)
{
    FvJpegTicket *ticket = (FvJpegTicket *)calloc(1, sizeof *ticket);
    if (!ticket)
        return nullptr;
    JpegQueue *queue = gpu_jpeg(device)->queue;
    ticket->queue = queue;
    ticket->picture.file = file;
    ticket->picture.pixels = fv_interleaved(shape, nullptr);
    pthread_mutex_lock(&queue->lock);
    TAILQ_INSERT_TAIL(&queue->waiting, ticket, link);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->arrived);
    return ticket;
}

void jpeg_notify(FvJpegTicket *ticket, void (*ready)(void *context), void *context)
{
    JpegQueue *queue = ticket->queue;
    pthread_mutex_lock(&queue->lock);
    bool is_done = ticket->state == DONE;
    ticket->ready = {ready, context};
    pthread_mutex_unlock(&queue->lock);
    if (is_done)
        ready(context);
}

static void wait_until_done(FvJpegTicket *ticket, bool withdraw)
{
    JpegQueue *queue = ticket->queue;
    pthread_mutex_lock(&queue->lock);
    if (withdraw && ticket->state == WAITING) {
        TAILQ_REMOVE(&queue->waiting, ticket, link);
        ticket->state = DONE;
    }
    while (ticket->state != DONE)
        pthread_cond_wait(&queue->finished, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

/* The copy takes some microseconds, and lets the job's arena own the pixels and free them early. */
bool jpeg_collect(FvStream *s, FvImage dst, FvJpegTicket *ticket)
{
    wait_until_done(ticket, false);
    JpegPicture *picture = &ticket->picture;
    if (fv_failed(&picture->error) && !fv_failed(s->error))
        *s->error = picture->error;
    if (!picture->pixels.data)
        return false;
    gpu_copy(s, dst.data, picture->pixels.data, fv_image_bytes(dst));
    gpu_free(s, picture->pixels.data);
    picture->pixels.data = nullptr;
    return true;
}

void jpeg_discard(FvJpegTicket *ticket)
{
    wait_until_done(ticket, true);
    if (void *pixels = ticket->picture.pixels.data)
        cudaFreeAsync(pixels, gpu_handle(ticket->queue->workers[0].stream));
    free(ticket);
}
