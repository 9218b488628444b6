/* Canny's edges as scikit-image finds them: its levels are of Sobel's filter without its scale, so
 * a sharp step from 0 to 1 is 4 strong. */
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/features/slopes.h"
#include "ops/linear/gaussian.h"
#include "ops/threshold/hysteresis.h"

typedef struct {
    double sigma, low, high;
    FvBorder border;
} Canny;

static const FvParam params[] = {
    FV_REAL(Canny, sigma, 1, 0.1, FV_MAX_SIGMA, "Width of the blur that comes first, in pixels"),
    FV_LEVEL_REAL(Canny, low, 0.1, 0, FV_MAX_VALUE,
                  "The strength down to which an edge is followed; a slope of 1 a pixel is 8"),
    FV_LEVEL_REAL(Canny, high, 0.2, 0, FV_MAX_VALUE,
                  "The strength that an edge must reach somewhere"),
    FV_BORDER(Canny, border),
};

static bool check(const void *args, FvError *error)
{
    const Canny *a = args;
    return fv_check_levels(a->low, a->high, error);
}

static FvValue strength_at(FvProgram *p, FvImage field, int dx, int dy)
{
    return fv_neighbor(p, field, 0, dx, dy, FV_BORDER_NEAREST);
}

/* Where the gradient's line leaves the eight neighbors on one side: `side` is 1 or -1. */
static FvValue strength_beside(FvProgram *p, FvImage field, FvSlope slope, int side)
{
    FvValue across = fv_abs(p, slope.x), down = fv_abs(p, slope.y);
    FvValue climbs = fv_greater(p, fv_const(p, 0), fv_mul(p, slope.x, slope.y));
    FvValue corner =
        fv_select(p, climbs, strength_at(p, field, side, -side), strength_at(p, field, side, side));
    FvValue upright =
        fv_select(p, climbs, strength_at(p, field, 0, -side), strength_at(p, field, 0, side));
    FvValue straight =
        fv_select(p, fv_greater(p, down, across), upright, strength_at(p, field, side, 0));
    return fv_lerp(p, straight, corner,
                   fv_div(p, fv_min(p, across, down), fv_max(p, across, down)));
}

/* Non-zero but at the first and the last position. */
static FvValue is_inner(FvProgram *p, FvValue position, int length)
{
    return fv_min(p, position, fv_affine(p, position, -1, length - 1));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Canny *a = args;
    fv_check_amplified_level(x, in, "high", a->high, hypot(4, 4));
    FvImage soft = fv_floats(x, fv_mask_shape(in));
    fv_gaussian(x, soft, fv_luma_image(x, in), a->sigma, a->border);

    /* The slope is worked out again in the second pass, which is cheaper than keeping it. */
    FvProgram *p = fv_program(x);
    FvSlope slope = fv_sobel_slope(p, soft, FV_BORDER_REFLECT);
    FvImage field = fv_map_value(p, fv_floats(x, soft), fv_hypot(p, slope.x, slope.y));

    FvValue strength = fv_sample(p, field, 0), none = fv_const(p, 0);
    FvValue beside =
        fv_max(p, strength_beside(p, field, slope, 1), strength_beside(p, field, slope, -1));
    FvValue ridge = fv_select(p, fv_greater(p, beside, strength), none, strength);
    FvValue inner =
        fv_min(p, is_inner(p, fv_column(p), in.width), is_inner(p, fv_row(p), in.height));
    return fv_hysteresis(p, in, fv_select(p, inner, ridge, none), a->low, a->high, FV_EIGHT);
}

const FvOpDef fv_op_canny = {
    .name = "canny",
    .summary = "Draws the luma's edges as thin white lines, with Canny's detector",
    FV_PARAMS(Canny, params),
    FV_EXAMPLES("canny", "canny:sigma=2,low=0.05,high=0.15"),
    .needs_white = true,
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .gives = FV_GIVES_IMAGE,
    .check = check,
    .run = run,
};
