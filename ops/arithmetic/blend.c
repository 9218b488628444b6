#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

typedef struct {
    FvImage other;
    double amount;
} Blend;

static const FvParam params[] = {
    FV_IMAGE(Blend, other, FV_SHOWN, "An image of the same size"),
    FV_REAL(Blend, amount, 0.5, 0, 1, "The share of other in the result"),
};

static FvPixel pointwise(FvProgram *p, FvPixel in, const void *args)
{
    const Blend *a = args;
    FvExec *x = fv_program_exec(p);
    if (!fv_check_size(x, in.shape, a->other, "other") ||
        !fv_check_colors(x, in.shape, a->other, "other"))
        return in;
    FvPixel pixel = fv_premultiply(p, fv_widen(p, in, a->other));
    FvPixel other = fv_widen(p, fv_premultiply(p, fv_load(p, a->other)), pixel.shape);
    for (int c = 0; c < pixel.shape.channels; c++)
        pixel.at[c] = fv_lerp(p, pixel.at[c], other.at[c], fv_const(p, a->amount));
    return pixel;
}

const FvOpDef fv_op_blend = {
    .name = "blend",
    .summary = "Fades toward another image",
    FV_PARAMS(Blend, params),
    FV_EXAMPLES("gaussian:sigma=6/blend:other=image,amount=0.6"),
    .alpha = FV_WANTS_EITHER,
    .pointwise = pointwise,
};
