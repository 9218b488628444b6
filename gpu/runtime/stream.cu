#include "gpu/runtime/stream.cuh"

#include "core/clock.h"
#include "gpu/runtime/branch.cuh"

#include <atomic>
#include <stdlib.h>

/* Waking from a sleep takes as long as a short job's steps, so a wait polls first: for longer where
 * few others wait, since then the core is free. */
constexpr double POLL_SECONDS = 150e-6, LONE_POLL_SECONDS = 1e-3;
constexpr int MOST_LONE_WAITERS = 2;

static std::atomic<int> waiters;

static GpuStream *gpu_stream(FvStream *s)
{
    return (GpuStream *)s;
}

cudaStream_t gpu_handle(FvStream *s)
{
    if (gpu_stream(s)->branch)
        branch_flush(gpu_stream(s)->branch);
    gpu_stream(s)->is_drained = false;
    gpu_use(gpu_device(s->device));
    return gpu_stream(s)->handle;
}

static bool create_sleeping_event(cudaEvent_t *event, FvError *error)
{
    unsigned flags = cudaEventBlockingSync | cudaEventDisableTiming;
    return gpu_check(error, cudaEventCreateWithFlags(event, flags), "making an event");
}

FvStream *gpu_stream_open(FvDevice *device, bool urgent, FvError *error)
{
    GpuStream *stream = (GpuStream *)calloc(1, sizeof *stream);
    if (!stream) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to open a stream.");
        return nullptr;
    }
    stream->base.device = device;

    int lowest = 0, highest = 0;
    gpu_use(gpu_device(device));
    cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    cudaError_t result = cudaStreamCreateWithPriority(&stream->handle, cudaStreamNonBlocking,
                                                      urgent ? highest : lowest);
    if (gpu_check(error, result, "opening a stream") &&
        create_sleeping_event(&stream->drained, error) &&
        create_sleeping_event(&stream->paces[0], error) &&
        create_sleeping_event(&stream->paces[1], error))
        return &stream->base;
    gpu_stream_close(&stream->base);
    return nullptr;
}

static void destroy_events(cudaEvent_t *events, int count)
{
    for (int i = 0; i < count; i++)
        if (events[i])
            cudaEventDestroy(events[i]);
}

void gpu_stream_close(FvStream *s)
{
    GpuStream *stream = gpu_stream(s);
    if (cudaStream_t handle = gpu_handle(s)) {
        cudaStreamSynchronize(handle);
        gpu_close_branches(s);
        cudaStreamDestroy(handle);
    }
    destroy_events(&stream->drained, 1);
    destroy_events(stream->paces, FV_COUNT(stream->paces));
    destroy_events(stream->marks, FV_MAX_MARKS);
    free(stream);
}

void *gpu_alloc(FvStream *s, size_t size)
{
    Branch *branch = gpu_stream(s)->branch;
    void *memory = branch ? branch_alloc(branch, size) : nullptr;
    if (memory)
        return memory;
    cudaMemPool_t pool = gpu_device(s->device)->pool;
    size = FV_ROUND_UP(size, sizeof(uint4)); /* kernels read the whole vector around a sample */
    cudaError_t result = cudaMallocFromPoolAsync(&memory, size, pool, gpu_handle(s));
    return gpu_check(s, result, "making room for an image") ? memory : nullptr;
}

void gpu_free(FvStream *s, void *memory)
{
    if (!gpu_stream(s)->branch || !branch_free(gpu_stream(s)->branch, memory))
        gpu_check(s, cudaFreeAsync(memory, gpu_handle(s)), "freeing an image");
}

static void wait_for(FvStream *s, cudaEvent_t event)
{
    double seconds = ++waiters > MOST_LONE_WAITERS ? POLL_SECONDS : LONE_POLL_SECONDS;
    cudaError_t result = cudaEventQuery(event);
    for (double until = fv_now() + seconds; result == cudaErrorNotReady && fv_now() < until;)
        result = cudaEventQuery(event);
    if (result == cudaErrorNotReady)
        result = cudaEventSynchronize(event);
    waiters--;

    /* A lost device outranks whatever stopped the job before. */
    FvError outcome = {};
    if (!gpu_check(&outcome, result, "running the job") &&
        (outcome.status == FV_DEVICE_LOST || !fv_failed(s->error)))
        *s->error = outcome;
}

static void record(FvStream *s, cudaEvent_t event)
{
    gpu_check(s, cudaEventRecord(event, gpu_handle(s)), "running the job");
}

void gpu_wait(FvStream *s)
{
    GpuStream *stream = gpu_stream(s);
    if (stream->is_drained)
        return;
    if (stream->branch) {
        branch_wait(stream->branch);
    } else {
        record(s, stream->drained);
        wait_for(s, stream->drained);
    }
    stream->is_drained = true;
}

void gpu_pace(FvStream *s)
{
    GpuStream *stream = gpu_stream(s);
    if (stream->branch)
        return gpu_wait(s);
    stream->newest_pace ^= 1;
    record(s, stream->paces[stream->newest_pace]);
    wait_for(s, stream->paces[stream->newest_pace ^ 1]);
}

void gpu_mark(FvStream *s, int slot)
{
    if (gpu_stream(s)->branch)
        return branch_mark(gpu_stream(s)->branch, slot);
    cudaEvent_t &event = gpu_stream(s)->marks[slot];
    gpu_use(gpu_device(s->device));
    if (event || gpu_check(s, cudaEventCreateWithFlags(&event, 0), "making an event"))
        record(s, event);
}

double gpu_seconds_between(FvStream *s, int first_slot, int last_slot)
{
    if (gpu_stream(s)->branch)
        return branch_seconds_between(gpu_stream(s)->branch, first_slot, last_slot);
    const cudaEvent_t *marks = gpu_stream(s)->marks;
    float milliseconds = 0;
    gpu_use(gpu_device(s->device));
    if (!marks[first_slot] || !marks[last_slot] ||
        cudaEventElapsedTime(&milliseconds, marks[first_slot], marks[last_slot]) != cudaSuccess)
        return 0;
    return milliseconds / 1e3;
}
