/* The device's thread and its queue, and the streams and events that stand on them. */
#include "tests/shim/device.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <vector>

struct CUstream_st {
    int gpu = shim::current_gpu();
};

struct CUevent_st {
    std::chrono::steady_clock::time_point time;
    std::atomic<bool> recorded;
    bool timed;
    int gpu = shim::current_gpu();
};

namespace
{

/* Bounds the memory that waits in the queue to be freed. */
constexpr size_t MAX_QUEUED = 64;

class Queue
{
  public:
    Queue()
    {
        std::thread(&Queue::serve, this).detach();
    }

    size_t push(std::function<void()> work)
    {
        std::lock_guard guard(lock);
        waiting.push_back(std::move(work));
        queued++;
        return waiting.size();
    }

    void drain()
    {
        std::unique_lock guard(lock);
        uint64_t goal = wanted = queued;
        changed.notify_all();
        changed.wait(guard, [&] { return done >= goal; });
    }

  private:
    [[noreturn]] void serve()
    {
        std::unique_lock guard(lock);
        for (;;) {
            changed.wait(guard, [&] { return wanted > done; });
            auto batch = std::exchange(waiting, {});
            guard.unlock();
            for (auto &work : batch)
                std::exchange(work, nullptr)();
            guard.lock();
            done += batch.size();
            changed.notify_all();
        }
    }

    std::mutex lock;
    std::condition_variable changed;
    std::vector<std::function<void()>> waiting;
    uint64_t queued = 0, wanted = 0, done = 0;
};

Queue &queue()
{
    static Queue *const only = new Queue; /* never destroyed: its thread outlives main */
    return *only;
}

} // namespace

void shim::enqueue(std::function<void()> work)
{
    if (queue().push(std::move(work)) >= MAX_QUEUED)
        drain();
}

void shim::drain()
{
    queue().drain();
}

bool shim::is_on_current_gpu(cudaStream_t stream)
{
    return !stream || stream->gpu == current_gpu();
}

cudaError_t cudaDeviceSynchronize()
{
    shim::drain();
    return shim::sticky_error();
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned /*flags*/, int /*priority*/)
{
    *stream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    delete stream;
    return cudaDeviceSynchronize();
}

cudaError_t cudaLaunchHostFunc(cudaStream_t /*stream*/, void (*function)(void *), void *context)
{
    shim::enqueue([=] { function(context); });
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = new CUevent_st{{}, false, !(flags & cudaEventDisableTiming)};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    shim::enqueue([=] { delete event; });
    return cudaDeviceSynchronize();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    if (!event)
        return shim::refuse(cudaErrorInvalidResourceHandle, "an event was never created");
    if (stream && stream->gpu != event->gpu)
        return shim::refuse(cudaErrorInvalidResourceHandle, "an event is another GPU's");
    event->recorded = false;
    shim::enqueue([=] {
        event->time = std::chrono::steady_clock::now();
        event->recorded = true;
    });
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    if (!start || !end || !start->timed || !end->timed || !start->recorded || !end->recorded)
        return shim::refuse(cudaErrorInvalidResourceHandle, "an event has no time, or not yet");
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    return cudaSuccess;
}
