#include "ops/common/images.h"
#include "ops/deblur/image_stats.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

#define DENOISING_SIGMA 1.0

enum { DIRECTIONS = 4, LONG_STEP = 8 };
static const struct {
    int dx, dy;
} directions[DIRECTIONS] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};

/* The squared slopes over `step` pixels, with a channel for each direction. */
static const double *slope_moments(FvExec *x, FvImage plane, FvImage slopes, int step)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = slopes};
    for (int i = 0; i < DIRECTIONS; i++) {
        FvValue there = fv_neighbor(p, plane, 0, step * directions[i].dx, step * directions[i].dy,
                                    FV_BORDER_NEAREST);
        FvValue slope = fv_scale(p, fv_sub(p, there, fv_sample(p, plane, 0)), 1.0 / step);
        pixel.at[i] = fv_mul(p, slope, slope);
    }
    return fv_read(x, fv_moments(x, fv_map(p, slopes, pixel)));
}

/* The share of the slopes' energy that a further blur would take away. A blurred image has little
 * to lose, and shake spoils one direction most, so the worst one counts. */
static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    FvImage luma = fv_finite_image(x, fv_luma_image(x, in));
    FvImage plane = fv_gaussian(x, fv_floats(x, luma), luma, DENOISING_SIGMA, FV_BORDER_NEAREST);
    FvImage slopes = fv_workspace(x, fv_shape(in.width, in.height, DIRECTIONS, FV_F32));
    const double *fine = slope_moments(x, plane, slopes, 1);
    const double *coarse = slope_moments(x, plane, slopes, LONG_STEP);

    double score = NAN;
    for (int i = 0; fine && coarse && i < DIRECTIONS; i++) {
        int mean = i * FV_MOMENTS + FV_MOMENT_MEAN;
        if (fine[mean] > 0)
            score = fmin(score, 1 - coarse[mean] / fine[mean]);
    }
    fv_report_value(x, "score", FV_FOUND_REAL, fmax(score, 0));
    return in;
}

const FvOpDef fv_op_sharpness = {
    .name = "sharpness",
    .summary = "Finds a score from 0 (blurred or flat) to 1 (sharp), whatever the exposure",
    FV_EXAMPLES("sharpness"),
    .measures = true,
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
