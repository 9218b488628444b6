#include "core/stream.h"

#include "core/clock.h"

void fv_cancel(FvCancelToken *cancel)
{
    __atomic_store_n(&cancel->canceled, 1, __ATOMIC_RELAXED);
}

void fv_cancel_token_set_progress(FvCancelToken *cancel, double fraction)
{
    __atomic_store_n(&cancel->progress, (int)(FV_CLAMP(fraction, 0, 1) * 1000), __ATOMIC_RELAXED);
}

double fv_cancel_token_progress(const FvCancelToken *cancel)
{
    return __atomic_load_n(&cancel->progress, __ATOMIC_RELAXED) / 1000.0;
}

bool fv_cancel_check(const FvCancelToken *cancel, FvError *error)
{
    if (!cancel)
        return true;
    if (!fv_cancel_check(cancel->parent, error))
        return false;
    if (__atomic_load_n(&cancel->canceled, __ATOMIC_RELAXED))
        return fv_fail(error, FV_CANCELED, "The job was canceled.");
    if (cancel->deadline > 0 && fv_now() > cancel->deadline)
        return fv_fail(error, FV_TIMED_OUT,
                       "The job passed its deadline and was stopped. Use a smaller image or "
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
    return !fv_failed(stream->error) && fv_cancel_check(stream->cancel, stream->error);
}

void *fv_stream_alloc(FvStream *stream, size_t size)
{
    void *memory = stream->device->backend->alloc(stream, FV_MAX(size, 1));
    if (!memory)
        fv_fail(stream->error, FV_OUT_OF_MEMORY,
                "There is no memory left for %zu MiB more. Try again, or send a smaller image.",
                FV_DIV_UP(size, FV_MIB));
    return memory;
}

void fv_stream_free(FvStream *stream, void *memory)
{
    if (memory)
        stream->device->backend->free(stream, memory);
}
