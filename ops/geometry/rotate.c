/* Mirrors and turns. A mirror or a quarter turn is another view of the same samples, and costs no
 * pass. */
#include "ops/geometry/warped.h"

#define SQUARE_ENOUGH 1e-3 /* a file's resolution is rounded */

typedef enum { X, Y } Axis;
static const char *const axes[] = {"x", "y", NULL};

typedef struct {
    Axis axis;
} Flip;

static const FvParam flip_params[] = {
    FV_CHOICE(Flip, axis, X, axes, "x swaps left and right, and y top and bottom"),
};

static FvImage run_flip(FvExec *x, FvImage in, const void *args)
{
    x->description.bins.count = 0;
    return ((const Flip *)args)->axis == X ? fv_flipped_x(in) : fv_flipped_y(in);
}

static FvImage run_transpose(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    fv_describe_transposition(&x->description);
    if (in.kind == FV_SIGNAL)
        in.kind = FV_IMAGE_2D;
    return fv_transposed(in);
}

typedef struct {
    double angle;
    bool expand;
    FV_WARP_FIELDS;
} Rotate;

static const FvParam rotate_params[] = {
    FV_REQUIRED_REAL(Rotate, angle, -360, 360, "Degrees counter-clockwise"),
    FV_FLAG(Rotate, expand, true, "Whether the result grows to hold all of the image"),
    FV_WARP_PARAMS(Rotate),
};

static FvImage turn_by_quarters(FvExec *x, FvImage in, int turns)
{
    if (turns % 2)
        in = fv_flipped_y(run_transpose(x, in, NULL));
    return turns < 2 ? in : fv_flipped_x(fv_flipped_y(in));
}

double fv_pixel_aspect(const FvDescription *description)
{
    double aspect = description->spacing[FV_ALONG_Y] / description->spacing[FV_ALONG_X];
    return isnormal(aspect) && fabs(aspect - 1) > SQUARE_ENOUGH ? FV_CLAMP(aspect, 1e-3, 1e3) : 1;
}

static int side_spanning(double extent)
{
    return (int)lround(fmin(extent + 1, FV_MAX_SIDE));
}

FvImage fv_rotated(FvExec *x, FvImage in, double angle, bool expand, FvWarpStyle style)
{
    if (fmod(angle, expand || in.width == in.height ? 90 : 180) == 0)
        return turn_by_quarters(x, in, ((int)angle + 360) / 90 % 4);

    /* The subject turns, not the grid: oblong pixels keep their sides, and so the scale holds. */
    double c = cos(angle * FV_PI / 180), s = sin(angle * FV_PI / 180);
    double aspect = fv_pixel_aspect(&x->description), sx = s * aspect, sy = s / aspect;
    /* As in scikit-image, the outermost pixels' centers touch the top and the left. */
    double right = in.width - 1, bottom = in.height - 1;
    double across = expand ? right * fabs(c) + bottom * fabs(sx) : right;
    double down = expand ? right * fabs(sy) + bottom * fabs(c) : bottom;
    FvWarp warp = {.matrix = {c, -sx, (right - c * across + sx * down) / 2, sy, c,
                              (bottom - sy * across - c * down) / 2, 0, 0, 1}};
    return fv_warped(x, in, side_spanning(across), side_spanning(down), warp, style);
}

static FvImage run_rotate(FvExec *x, FvImage in, const void *args)
{
    const Rotate *a = args;
    return fv_rotated(x, in, a->angle, a->expand, FV_WARP_STYLE(a));
}

const FvOpDef fv_op_flip = {
    .name = "flip",
    .summary = "Mirrors the image",
    FV_PARAMS(Flip, flip_params),
    FV_EXAMPLES("flip", "flip:axis=y"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .scale = FV_WANTS_ANY_SCALE,
    .volumes = FV_IN_3D,
    .run = run_flip,
};

const FvOpDef fv_op_transpose = {
    .name = "transpose",
    .summary = "Swaps rows and columns",
    FV_EXAMPLES("transpose"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .scale = FV_WANTS_ANY_SCALE,
    .volumes = FV_IN_3D,
    .run = run_transpose,
};

const FvOpDef fv_op_rotate = {
    .name = "rotate",
    .summary = "Turns the image about its center; quarter turns lose nothing",
    FV_PARAMS(Rotate, rotate_params),
    FV_EXAMPLES("rotate:angle=12.5", "rotate:angle=90"),
    .needs_white = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_ON_EACH_PLANE,
    .run = run_rotate,
};
