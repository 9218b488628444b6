#include "ops/deblur/shock.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

#define TIME_STEP 0.5 /* under 1 / sqrt(2), so that no sample passes its neighbors */

typedef struct {
    int iterations;
    double sigma;
} Shock;

static const FvParam params[] = {
    FV_INTEGER(Shock, iterations, 10, 1, 1000, "Each moves an edge's flanks half a pixel inward"),
    FV_REAL(Shock, sigma, 1, 0.1, 50, "Detail finer than this, in pixels, makes no edge"),
};

static FvValue rise(FvProgram *p, FvImage image, int channel, int dx, int dy)
{
    return fv_sub(p, fv_neighbor(p, image, channel, dx, dy, FV_BORDER_NEAREST),
                  fv_sample(p, image, channel));
}

/* 1 on the bright flank of an edge, -1 on the dark one, and 0 on an even slope. */
static FvValue flank(FvProgram *p, FvImage guide)
{
    FvValue laplacian = fv_add(p, fv_add(p, rise(p, guide, 0, -1, 0), rise(p, guide, 0, 1, 0)),
                               fv_add(p, rise(p, guide, 0, 0, -1), rise(p, guide, 0, 0, 1)));
    FvValue rounding = fv_scale(p, fv_abs(p, fv_sample(p, guide, 0)), 1e-5);
    return fv_sub(p, fv_greater(p, fv_scale(p, laplacian, -1), rounding),
                  fv_greater(p, laplacian, rounding));
}

/* Each pixel moves toward the neighbors that lie further from the edge (Rouy and Tourin's upwind
 * scheme). The luma picks them, and every channel takes the same mix of them. */
static FvPixel advanced(FvProgram *p, FvImage image, FvImage luma, FvImage guide)
{
    FvValue sign = flank(p, guide), forward[2], slope[2];
    for (int down = 0; down < 2; down++) {
        FvValue ahead = fv_mul(p, sign, rise(p, luma, 0, !down, down));
        FvValue behind = fv_mul(p, sign, rise(p, luma, 0, -!down, -down));
        forward[down] = fv_greater(p, ahead, behind);
        slope[down] = fv_max(p, fv_max(p, ahead, behind), fv_const(p, 0));
    }
    FvValue steepness = fv_max(p, fv_hypot(p, slope[0], slope[1]), fv_const(p, 1e-18));

    FvPixel pixel = fv_load(p, image);
    for (int down = 0; down < 2; down++) {
        FvValue share = fv_scale(p, fv_div(p, slope[down], steepness), TIME_STEP);
        for (int c = 0; c < image.channels; c++) {
            FvValue step = fv_select(p, forward[down], rise(p, image, c, !down, down),
                                     rise(p, image, c, -!down, -down));
            pixel.at[c] = fv_mul_add(p, share, step, pixel.at[c]);
        }
    }
    return pixel;
}

FvImage fv_shock(FvExec *x, FvImage image, int iterations, double sigma)
{
    FvImage turns[] = {fv_floats(x, image), fv_floats(x, image)};
    for (int round = 0; round < iterations; round++) {
        FvScope scope = fv_scope(x);
        FvImage luma = fv_luma_image(x, image), next = turns[round % 2];
        FvImage guide = fv_gaussian(x, fv_floats(x, luma), luma, sigma, FV_BORDER_NEAREST);
        for (int first = 0; first < image.channels; first += FV_CHANNEL_GROUP) {
            FvProgram *p = fv_program(x);
            fv_map(p, fv_channel_group(next, first),
                   advanced(p, fv_channel_group(image, first), luma, guide));
        }
        image = next;
        fv_scope_end(x, scope);
    }
    return image;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Shock *a = args;
    return fv_shock(x, in, a->iterations, a->sigma);
}

const FvOpDef fv_op_shock = {
    .name = "shock",
    .summary = "Steepens soft edges into steps with a shock filter, with no overshoot",
    FV_PARAMS(Shock, params),
    FV_EXAMPLES("shock", "shock:iterations=3,sigma=2"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
