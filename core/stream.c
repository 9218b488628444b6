#include "core/stream.h"

#include "backend/backend.h"
#include "core/clock.h"

void fv_watch_cancel(FvWatch *watch)
{
    __atomic_store_n(&watch->canceled, 1, __ATOMIC_RELAXED);
}

void fv_watch_set_progress(FvWatch *watch, double fraction)
{
    __atomic_store_n(&watch->progress, (int)(FV_CLAMP(fraction, 0, 1) * 1000), __ATOMIC_RELAXED);
}

double fv_watch_progress(const FvWatch *watch)
{
    return __atomic_load_n(&watch->progress, __ATOMIC_RELAXED) / 1000.0;
}

bool fv_watch_check(const FvWatch *watch, FvError *error)
{
    if (!watch)
        return true;
    if (__atomic_load_n(&watch->canceled, __ATOMIC_RELAXED))
        return fv_fail(error, FV_CANCELED, "The job was canceled.");
    if (watch->deadline > 0 && fv_now() > watch->deadline)
        return fv_fail(error, FV_TIMED_OUT,
                       "The job passed its deadline and was stopped. Use a smaller picture or "
                       "lighter steps, or raise the daemon's timeout setting.");
    return true;
}

FvStream *fv_stream_open(FvDevice *device, bool urgent, FvError *error)
{
    FvStream *stream = device->backend->stream_open(device, urgent, error);
    if (stream)
        *stream = (FvStream){.device = device, .error = error};
    return stream;
}

void fv_stream_close(FvStream *stream)
{
    if (stream)
        stream->device->backend->stream_close(stream);
}

bool fv_stream_alive(FvStream *stream)
{
    return !fv_failed(stream->error) && fv_watch_check(stream->watch, stream->error);
}

void *fv_stream_alloc(FvStream *stream, size_t size)
{
    const FvDevice *device = stream->device;
    void *memory = device->backend->uses_host_memory
                       ? fv_pool_alloc(device->host_pool, size)
                       : device->backend->alloc(stream, FV_MAX(size, 1));
    if (!memory)
        fv_fail(stream->error, FV_OUT_OF_MEMORY,
                "There is no memory left for %zu MiB more. Try again, or send a smaller picture.",
                FV_DIV_UP(size, FV_MIB));
    return memory;
}

void fv_stream_free(FvStream *stream, void *memory)
{
    const FvDevice *device = stream->device;
    if (device->backend->uses_host_memory)
        fv_pool_free(device->host_pool, memory);
    else if (memory)
        device->backend->free(stream, memory);
}
