#include "core/exec.h"

#include "core/arena.h"
#include "core/clock.h"

#define PACE_SECONDS 0.010
#define CALL_SECONDS 3e-6 /* what any call costs, however little it does */

static void begin(FvExec *x, FvDevice *device, FvStream *stream, size_t max_pixels, FvError *error)
{
    *x = (FvExec){
        .device = device,
        .stream = stream,
        .error = error,
        .max_pixels = max_pixels,
        .findings = {.pool = device->host_pool},
        .step_count = 1,
        .page_count = 1,
    };
}

void fv_exec_begin(FvExec *x, FvStream *stream, FvCancelToken *cancel, size_t max_pixels,
                   FvError *error)
{
    stream->error = error;
    stream->cancel = cancel;
    begin(x, stream->device, stream, max_pixels, error);
}

void fv_exec_begin_dry(FvExec *x, FvDevice *device, size_t max_pixels, FvError *error)
{
    begin(x, device, NULL, max_pixels, error);
}

void fv_exec_end(FvExec *x)
{
    fv_wait(x);
    fv_scope_end(x, (FvScope){0});
    fv_findings_free(&x->findings);
    if (x->stream)
        x->stream->cancel = NULL;
}

bool fv_wait(FvExec *x)
{
    if (x->stream && x->device->backend->wait)
        x->device->backend->wait(x->stream);
    x->paced_work = 0;
    return !fv_failed(x->error);
}

bool fv_checkpoint(FvExec *x, double fraction)
{
    if (!x->stream)
        return !fv_failed(x->error);
    double of_page = (x->step + fraction) / FV_MAX(x->step_count, 1);
    if (x->stream->cancel)
        fv_cancel_token_set_progress(x->stream->cancel, (x->page + of_page) / x->page_count);
    return fv_stream_alive(x->stream);
}

bool fv_enqueue(FvExec *x, double work, size_t scratch_bytes)
{
    const FvDevice *device = x->device;
    work += CALL_SECONDS * device->work_per_second;
    x->cost.work += work;
    x->cost.device_bytes = FV_MAX(x->cost.device_bytes, x->device_bytes + scratch_bytes);
    if (!fv_is_live(x))
        return false;

    if (device->backend->pace && x->paced_work > PACE_SECONDS * device->work_per_second) {
        device->backend->pace(x->stream);
        x->paced_work = 0;
    }
    x->paced_work += work;
    return fv_stream_alive(x->stream);
}

int fv_mark(FvExec *x)
{
    if (x->mark_count < FV_MAX_MARKS)
        x->mark_count++;
    int slot = x->mark_count - 1;
    if (x->stream && x->device->backend->mark)
        x->device->backend->mark(x->stream, slot);
    else
        x->mark_times[slot] = fv_now();
    return slot;
}

double fv_seconds_between(FvExec *x, int first_mark, int last_mark)
{
    if (x->stream && x->device->backend->seconds_between)
        return x->device->backend->seconds_between(x->stream, first_mark, last_mark);
    return x->mark_times[last_mark] - x->mark_times[first_mark];
}
