#include "backend/readback.h"
#include "tests/core/job.h"
#include "tests/core/unit.h"

#include "core/clock.h"

#include <string.h>

static FvImage new_row(FvExec *x, int bytes)
{
    return fv_new(x, fv_shape(bytes, 1, 1, FV_U8));
}

/* At its peak it holds 100 + 3000 + 500 bytes. */
static FvImage run_two_steps(FvExec *x)
{
    new_row(x, 100);
    FvScope first = fv_scope(x);
    new_row(x, 2000);
    FvImage kept = fv_scope_keep(x, first, new_row(x, 500));
    FvScope second = fv_scope(x);
    new_row(x, 3000);
    fv_scope_end(x, second);
    return kept;
}

TEST(a_scope_frees_all_but_the_image_that_is_kept)
{
    Job job;
    FvExec *x = begin_job(&job, false);
    FvImage before = new_row(x, 10);
    FvScope scope = fv_scope(x);
    new_row(x, 20);
    FvImage result = new_row(x, 30);
    new_row(x, 40);
    fv_scope_keep(x, scope, fv_flipped_x(result));
    CHECK(job.allocations == 2 && x->device_bytes == 10 + 30);
    memset(before.data, 1, 10);
    memset(result.data, 1, 30);
    end_job(&job);
}

TEST(an_image_is_not_released_while_a_survivor_views_it)
{
    Job job;
    FvExec *x = begin_job(&job, false);
    FvImage input = new_row(x, 10), other = new_row(x, 20);
    fv_release(x, input, fv_window(input, 9, 0, 1, 1));
    CHECK(job.allocations == 2);
    fv_release(x, input, other);
    CHECK(job.allocations == 1 && x->device_bytes == 20);
    end_job(&job);
}

TEST(a_dry_run_counts_the_peak_of_the_real_one_and_allocates_nothing)
{
    for (int dry = 0; dry < 2; dry++) {
        Job job;
        FvExec *x = begin_job(&job, dry);
        run_two_steps(x);
        CHECK(x->cost.device_bytes == 3600 && x->device_bytes == 600);
        CHECK(job.allocations == (dry ? 0 : 2));
        end_job(&job);
    }
}

TEST(a_job_survives_the_failure_of_any_allocation)
{
    for (int successes = 0; successes <= 4; successes++) {
        Job job;
        FvExec *x = begin_job(&job, false);
        job.allocations_left = successes;
        CHECK(run_two_steps(x).width == 500);
        CHECK(job.error.status == (successes < 4 ? FV_OUT_OF_MEMORY : FV_OK));
        end_job(&job);
    }
}

static FvStatus status_of(FvImage (*make)(FvExec *, FvImage), int width, int height)
{
    Job job;
    make(begin_job(&job, false), fv_shape(width, height, 3, FV_F32));
    CHECK(job.allocations == !fv_failed(&job.error));
    end_job(&job);
    return job.error.status;
}

TEST(images_past_a_limit_are_refused_before_they_are_allocated)
{
    CHECK(status_of(fv_new, JOB_MAX_PIXELS, 1) == FV_OK);
    CHECK(status_of(fv_new, JOB_MAX_PIXELS + 1, 1) == FV_TOO_LARGE);
    CHECK(status_of(fv_workspace, JOB_MAX_PIXELS + 1, 1) == FV_OK);
    CHECK(status_of(fv_workspace, 65536, 65536) == FV_TOO_LARGE);
    CHECK(status_of(fv_new, 0, 5) == FV_UNUSABLE);
    CHECK(status_of(fv_new, -5, -5) == FV_UNUSABLE);
}

TEST(only_a_finished_picture_goes_straight_to_the_encoder)
{
    Job job;
    FvExec *x = begin_job(&job, true);
    FvImage shape = fv_shape(4, 2, 4, FV_U16);
    CHECK(fv_result(x, shape).type == FV_F32);
    x->direct.wanted = x->direct.keeps_alpha = true;
    x->direct.type = FV_U8;
    FvImage direct = fv_result(x, shape);
    CHECK(direct.type == FV_U8 && direct.x_stride == 4 && direct.c_stride == 1);
    shape.alpha = FV_PREMULTIPLIED;
    CHECK(fv_result(x, shape).type == FV_F32);
    end_job(&job);
}

TEST(uploaded_floats_are_read_back_as_doubles)
{
    float samples[] = {1.5f, -2, 1e30f};
    Job job;
    FvExec *x = begin_job(&job, false);
    const double *values = fv_read(x, fv_upload(x, fv_planar(fv_shape(3, 1, 1, FV_F32), samples)));
    CHECK(values && values[0] == 1.5 && values[1] == -2 && values[2] == 1e30f);
    end_job(&job);
}

TEST(a_checkpoint_reports_progress_and_notices_a_cancel_or_the_deadline)
{
    for (int late = 0; late < 2; late++) {
        Job job;
        FvExec *x = begin_job(&job, false);
        FvCancelToken cancel = {.deadline = fv_now() + 1000};
        job.stream.cancel = &cancel;
        x->step = 1;
        x->step_count = 4;
        CHECK(fv_checkpoint(x, 0.5) && fv_cancel_token_progress(&cancel) == 0.375);
        if (late)
            cancel.deadline = fv_now() / 2;
        else
            fv_cancel(&cancel);
        CHECK(!fv_checkpoint(x, 0.5) && job.error.status == (late ? FV_TIMED_OUT : FV_CANCELED));
        end_job(&job);
    }
}
