#include "ops/common/alpha.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

typedef struct {
    double sigma, ratio;
    FvBorder border;
} Dog;

static const FvParam params[] = {
    FV_REAL(Dog, sigma, 1, 0, FV_MAX_SIGMA / 10.0, "Of the narrower Gaussian, in pixels"),
    FV_REAL(Dog, ratio, 1.6, 1, 10, "How many times wider the other is"),
    FV_BORDER(Dog, border),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Dog *a = args;
    FvImage src = fv_split_alpha(x, in);
    FvImage fine = fv_gaussian(x, fv_floats(x, src), src, a->sigma, a->border);
    FvImage coarse = fv_gaussian(x, fv_floats(x, src), src, a->sigma * a->ratio, a->border);

    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, fine);
    for (int c = 0; c < src.channels; c++)
        pixel.at[c] = fv_sub(p, pixel.at[c], fv_sample(p, coarse, c));
    return fv_map(p, fv_result(x, in), fv_restore_alpha(p, pixel, in));
}

const FvOpDef fv_op_dog = {
    .name = "dog",
    .summary = "Brings out blobs and edges of one size, with a difference of Gaussians",
    FV_PARAMS(Dog, params),
    FV_EXAMPLES("dog:sigma=2/normalize"),
    .gives = FV_GIVES_QUANTITY,
    .volumes = FV_IN_3D,
    .run = run,
};
