/* Moves a case's arrays to a back end and back, and checks what lay around the outputs. */
#include "tests/backend/case.h"
#include "tests/backend/meter.h"
#include "tests/backend/restart.h"
#include "tests/backend/samples.h"

#include <stdlib.h>
#include <string.h>

static const char *const run_names[RUN_COUNT] = {"the reference", "the module",
                                                 "the module's second run"};

/* Each run has its own, so a sample that is never written cannot pass. */
static const uint8_t poisons[RUN_COUNT] = {0x7e, 0xff, 0x5a};

static FvError run_error;

static void begin_run(Case *c, int run)
{
    c->stream = run == REFERENCE_RUN ? c->reference : run == MODULE_RUN ? c->module : c->repeated;
    const FvBackend *backend = c->stream->device->backend;
    c->run = backend->run;
    watch_run(run_names[run]);
    run_error = (FvError){0};
    c->stream->error = &run_error;
    for (int i = 0; i < c->array_count; i++) {
        Array *array = &c->arrays[i];
        if (array->role == OUTPUT)
            memset(array->before, poisons[run], array->size);
        array->on_device = fv_stream_alloc(c->stream, array->size);
        if (array->on_device)
            backend->upload(c->stream, array->on_device, array->before, array->size);
    }
    fv_exec_begin_dry(&c->dry, c->stream->device, SIZE_MAX, &run_error);
    start_meter(c->stream->device);
}

static FvImage moved(const Array *array, uint8_t *allocation)
{
    FvImage view = array->view;
    view.data = allocation + ((uint8_t *)view.data - array->before);
    return view;
}

FvImage on_device(Case *c, FvImage view)
{
    const Array *array = array_of(c, view);
    return moved(array, array->on_device);
}

static inline void take_row(uint8_t *result, uint8_t *after, const uint8_t *before, int count,
                            ptrdiff_t stride, size_t size)
{
    for (int x = 0; x < count; x++) {
        ptrdiff_t at = x * stride * (ptrdiff_t)size;
        memcpy(result + x * size, after + at, size);
        memcpy(after + at, before + at, size);
    }
}

/* Takes the view's samples out of `after`, and puts back what was there before the run. */
static uint8_t *take_result(const Array *array, uint8_t *after)
{
    FvImage old = array->view, new = moved(array, after);
    size_t size = fv_type_size(old.type);
    uint8_t *result = malloc(fv_image_bytes(old)), *row = result;
    if (!result)
        abort();
    for (int channel = 0; channel < old.channels; channel++) {
        for (int y = 0; y < old.height; y++, row += old.width * size) {
            uint8_t *from = sample_at(&new, 0, y, channel);
            const uint8_t *before = sample_at(&old, 0, y, channel);
            /* A constant size makes each copy one move. */
            if (size == 1)
                take_row(row, from, before, old.width, old.x_stride, 1);
            else if (size == 2)
                take_row(row, from, before, old.width, old.x_stride, 2);
            else if (size == 4)
                take_row(row, from, before, old.width, old.x_stride, 4);
            else
                take_row(row, from, before, old.width, old.x_stride, 8);
        }
    }
    return result;
}

static void check_untouched(Case *c, const Array *array, const uint8_t *after, int run)
{
    if (memcmp(after, array->before, array->size) == 0)
        return;
    size_t first = 0, count = 0;
    for (size_t i = 0; i < array->size; i++)
        if (after[i] != array->before[i] && count++ == 0)
            first = i;
    fv_fail(&c->failure, FV_INTERNAL, "%s wrote %zu bytes %s %s, the first at byte %zu",
            run_names[run], count, array->role == INPUT ? "into the input" : "outside the view of",
            array->name, first);
}

static void collect(Case *c, Array *array, int run)
{
    const FvBackend *backend = c->stream->device->backend;
    uint8_t *after = array->on_device;
    if (!backend->uses_host_memory) {
        after = fv_pool_alloc(c->stream->device->host_pool, array->size);
        if (after)
            backend->download(c->stream, after, array->on_device, array->size);
        else
            fv_fail(&run_error, FV_OUT_OF_MEMORY, "no host memory for %s", array->name);
    }
    if (backend->wait)
        backend->wait(c->stream);
    if (after && !fv_failed(&run_error)) {
        if (array->role != INPUT)
            array->results[run] = take_result(array, after);
        check_untouched(c, array, after, run);
    }
    if (!backend->uses_host_memory)
        fv_pool_free(c->stream->device->host_pool, after);
}

static void check_scratch(Case *c, int run)
{
    Usage used = stop_meter(c->stream->device);
    fv_exec_end(&c->dry);
    size_t booked = c->dry.cost.device_bytes;
    if (fv_failed(&run_error))
        return;
    if (used.peak > booked)
        fv_fail(&c->failure, FV_INTERNAL,
                "%s took %zu bytes of scratch, and its back end states %zu", run_names[run],
                used.peak, booked);
    if (used.now)
        fv_fail(&c->failure, FV_INTERNAL, "%s did not free %zu bytes of scratch", run_names[run],
                used.now);
    if (run == MODULE_RUN && booked)
        c->closeness->scratch = FV_MAX(c->closeness->scratch, (double)used.peak / (double)booked);
}

static void end_run(Case *c, int run)
{
    check_scratch(c, run);
    for (int i = 0; i < c->array_count; i++) {
        Array *array = &c->arrays[i];
        if (!array->on_device)
            continue;
        collect(c, array, run);
        fv_stream_free(c->stream, array->on_device);
    }
    if (fv_failed(&run_error))
        fv_fail(&c->failure, FV_INTERNAL, "%s failed: %s", run_names[run], run_error.detail);
    c->device_lost = run_error.status == FV_DEVICE_LOST;
    if (!c->device_lost)
        watch_run("the checker");
}

bool next_run(Case *c)
{
    if (c->runs_begun > 0)
        end_run(c, c->runs_begun - 1);
    if (c->runs_begun == RUN_COUNT || fv_failed(&c->failure))
        return false;
    begin_run(c, c->runs_begun++);
    if (!fv_failed(&run_error))
        return true;
    end_run(c, c->runs_begun - 1);
    return false;
}
