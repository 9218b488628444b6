#include "ops/common/color.h"
#include "ops/common/pixel.h"

typedef struct {
    FvList background;
} Flatten;

static const FvParam params[] = {
    FV_COLOR(Flatten, background, "What shows through; without it, white"),
};

static FvPixel pointwise(FvProgram *p, FvPixel in, const void *args)
{
    const Flatten *a = args;
    if (!fv_given(a->background) || in.shape.alpha == FV_NO_ALPHA)
        return fv_flatten(p, in);
    return fv_over_background(p, in, a->background);
}

const FvOpDef fv_op_flatten = {
    .name = "flatten",
    .summary = "Removes the alpha, by laying the image over a color",
    FV_PARAMS(Flatten, params),
    FV_EXAMPLES("flatten:background=0.9:0.9:1"),
    .pointwise = pointwise,
};
