/* Mirrors and quarter turns. Each is another view of the same samples, and costs no pass. */
#include "ops/op.h"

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
    (void)x;
    return ((const Flip *)args)->axis == X ? fv_flipped_x(in) : fv_flipped_y(in);
}

static FvImage run_transpose(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    double scale_x = x->lineage.scale_x;
    x->lineage.scale_x = x->lineage.scale_y;
    x->lineage.scale_y = scale_x;
    x->lineage.transposed = !x->lineage.transposed;
    if (in.kind == FV_SIGNAL)
        in.kind = FV_PICTURE;
    return fv_transposed(in);
}

typedef struct {
    double angle;
} Rotate;

static const FvParam rotate_params[] = {
    FV_REQUIRED_REAL(Rotate, angle, -360, 360, "Degrees counter-clockwise: a multiple of 90"),
};

static bool check_rotate(const void *args, FvError *error)
{
    double angle = ((const Rotate *)args)->angle;
    return fmod(angle, 90) == 0 ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "angle",
                             "rotate makes only quarter turns, so angle must be a multiple of 90, "
                             "not %g.",
                             angle);
}

static FvImage run_rotate(FvExec *x, FvImage in, const void *args)
{
    int turns = ((int)((const Rotate *)args)->angle + 360) / 90 % 4;
    if (turns % 2)
        in = fv_flipped_y(run_transpose(x, in, NULL));
    return turns < 2 ? in : fv_flipped_x(fv_flipped_y(in));
}

const FvOpDef fv_op_flip = {
    .name = "flip",
    .summary = "Mirrors the picture",
    FV_PARAMS(Flip, flip_params),
    FV_EXAMPLES("flip", "flip:axis=y"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .run = run_flip,
};

const FvOpDef fv_op_transpose = {
    .name = "transpose",
    .summary = "Swaps rows and columns",
    FV_EXAMPLES("transpose"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .run = run_transpose,
};

const FvOpDef fv_op_rotate = {
    .name = "rotate",
    .summary = "Turns the picture by quarter turns",
    FV_PARAMS(Rotate, rotate_params),
    FV_EXAMPLES("rotate:angle=90"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .check = check_rotate,
    .run = run_rotate,
};
