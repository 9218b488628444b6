#include "core/clock.h"
#include "tests/cpu/rig.h"

#include <string.h>

static void expect_stop(FvStatus status)
{
    CHECK(stream->error->status == status);
    *stream->error = (FvError){0};
    stream->cancel = NULL;
}

static void check_canceled(int index)
{
    FvImage shape = fv_shape(128, 96, 1, FV_F32), src = planar_image(shape);
    FvImage dst = planar_image(fv_retyped(shape, index == 4   ? FV_I32
                                                 : index == 5 ? FV_C64
                                                              : FV_F32));
    FvImage count = planar_image(fv_shape(1, 1, 1, FV_F64));
    FvSampling same = {0, 1, FV_FILTER_CUBIC};
    FvCancelToken cancel = {0};
    fv_cancel(&cancel);
    stream->cancel = &cancel;
    memset(dst.data, 0, fv_image_bytes(dst));
    if (index == 0)
        PRIMITIVES->filters.box(stream, dst, src, 80, 80, FV_BORDER_WRAP);
    else if (index == 1)
        PRIMITIVES->filters.rank(stream, dst, src, 9, 9, 7, FV_BORDER_WRAP);
    else if (index == 2)
        PRIMITIVES->geometry.resample(stream, dst, src, same, same);
    else if (index == 3)
        PRIMITIVES->filters.correlate(stream, dst, src, fv_flipped_x(src), 0, 0, FV_BORDER_WRAP);
    else if (index == 4)
        PRIMITIVES->regions.label(stream, dst, count, src, true);
    else
        PRIMITIVES->fourier.dft(stream, dst, src, false, 1);
    expect_stop(FV_CANCELED);
    CHECK(sample_at(dst, 5, 5, 0) == 0);
}

TEST(a_canceled_job_does_no_work_and_frees_its_scratch)
{
    run_cases(6, check_canceled);
}

/* One tile of about 10^11 multiply-adds, which must be left before its last row. */
static void check_late(int index)
{
    FvImage shape = fv_shape(64, 64 + index, FV_MAX_CHANNELS, FV_F32);
    FvImage src = planar_image(shape), dst = planar_image(shape);
    FvImage kernel = planar_image(fv_shape(1500, 1000, 1, FV_F32));
    set_sample(dst, 0, dst.height - 1, 0, 7);
    FvCancelToken cancel = {.deadline = fv_now() + 0.02};
    stream->cancel = &cancel;
    PRIMITIVES->filters.correlate(stream, dst, src, kernel, 0, 0, FV_BORDER_WRAP);
    expect_stop(FV_TIMED_OUT);
    CHECK(sample_at(dst, 0, dst.height - 1, 0) == 7);
}

TEST(a_deadline_stops_a_long_tile)
{
    run_cases(1, check_late);
}
