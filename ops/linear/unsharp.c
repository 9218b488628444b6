#include "ops/common/alpha.h"
#include "ops/common/pixel.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

typedef struct {
    double sigma, amount;
    FvBorder border;
} Unsharp;

static const FvParam params[] = {
    FV_REAL(Unsharp, sigma, 1, 0, FV_MAX_SIGMA, "Width of the detail to boost, in pixels"),
    FV_REAL(Unsharp, amount, 1, 0, 20, "How much of that detail to add"),
    FV_BORDER(Unsharp, border),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Unsharp *a = args;
    FvImage blurred = fv_gaussian(x, fv_floats(x, in), fv_split_alpha(x, in), a->sigma, a->border);

    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, in), soft = fv_restore_alpha(p, fv_load(p, blurred), in);
    for (int c = 0; c < fv_color_count(in); c++)
        pixel.at[c] = fv_lerp(p, pixel.at[c], soft.at[c], fv_const(p, -a->amount));
    return fv_map(p, fv_result(x, in), pixel);
}

const FvOpDef fv_op_unsharp = {
    .name = "unsharp",
    .summary = "Sharpens with an unsharp mask: adds the difference from a Gaussian blur",
    FV_PARAMS(Unsharp, params),
    FV_EXAMPLES("unsharp:sigma=2,amount=1.5"),
    .gives = FV_GIVES_SCALED,
    .volumes = FV_IN_3D,
    .run = run,
};
