/* The CPU back end as a module, with the fault that $FOVEA_FAULT names planted in its `box`. It
 * shows that check-primitives can fail. */
#include "cpu/runtime/cpu.h"
#include "tests/backend/samples.h"

#include <stdlib.h>
#include <string.h>

static bool has_fault(const char *name)
{
    const char *fault = getenv("FOVEA_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void darken_bytes(FvImage dst)
{
    FOR_EACH_SAMPLE(dst, x, y, channel)
    {
        uint8_t *sample = sample_at(&dst, x, y, channel);
        *sample -= *sample > 0 && (x + y) % 2;
    }
}

static void faulty_box(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y,
                       FvBorder border)
{
    static unsigned calls;
    uint8_t *last = sample_at(&dst, dst.width - 1, dst.height - 1, dst.channels - 1);
    uint8_t old = *last;
    if (has_fault("border") && border == FV_BORDER_WRAP)
        border = FV_BORDER_REFLECT;
    fv_cpu_backend()->run->filters.box(s, dst, src, radius_x, radius_y, border);

    if (has_fault("unwritten"))
        *last = old;
    if (has_fault("overrun") && fv_is_planar(dst))
        last[fv_type_size(dst.type)] = 0;
    if (has_fault("input"))
        *(uint8_t *)src.data ^= 1;
    if (has_fault("unsteady") && dst.type == FV_F32)
        *last ^= calls++ % 2;
    if (has_fault("truncation") && dst.type == FV_U8)
        darken_bytes(dst);
    if (has_fault("greedy")) {
        FvCall call = {FV_CALL_box, dst, src, 2 * radius_x + 1, 2 * radius_y + 1, false};
        fv_stream_free(s, fv_stream_alloc(s, fv_cpu_backend()->run->scratch(&call) + 1));
    }
    if (has_fault("leak"))
        fv_stream_alloc(s, 1);
    if (has_fault("lost"))
        fv_fail(s->error, FV_DEVICE_LOST, "the device is lost");
    if (has_fault("abort"))
        abort();
}

static FvBackend backend;
static FvPrimitives primitives;

static FvDevice *faulty_open(const FvDeviceOptions *options, FvError *error)
{
    FvDevice *device = fv_cpu_backend()->open(options, error);
    if (device)
        device->backend = &backend;
    return device;
}

__attribute__((visibility("default"))) FvBackendEntry fv_backend_entry;

const FvBackend *fv_backend_entry(void)
{
    backend = *fv_cpu_backend();
    backend.open = faulty_open;
    primitives = *backend.run;
    primitives.filters.box = faulty_box;
    backend.run = &primitives;
    return &backend;
}
