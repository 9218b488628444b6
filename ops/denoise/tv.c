/* Chambolle's projection for total variation: the result is the input less the divergence of a
 * field of vectors, which each round moves along the gradient of the last result. */
#include "ops/common/pixel.h"
#include "ops/op.h"

typedef struct {
    double weight;
    int iterations;
} Tv;

static const FvParam params[] = {
    FV_LEVEL_REAL(Tv, weight, 0.1, 1e-6, FV_MAX_VALUE,
                  "More gives flatter patches and less detail"),
    FV_INTEGER(Tv, iterations, 50, 1, 1000, "Rounds of the solver"),
};

static FvValue estimate(FvProgram *p, FvImage src, FvImage field)
{
    FvValue inflow = fv_add(p, fv_neighbor(p, field, 0, -1, 0, FV_BORDER_ZERO),
                            fv_neighbor(p, field, 1, 0, -1, FV_BORDER_ZERO));
    FvValue outflow = fv_add(p, fv_sample(p, field, 0), fv_sample(p, field, 1));
    return fv_add(p, fv_sample(p, src, 0), fv_sub(p, inflow, outflow));
}

static FvPixel moved_field(FvProgram *p, FvImage field, FvImage smooth, double weight)
{
    double step = smooth.kind == FV_SIGNAL ? 0.5 : 0.25;
    FvValue here = fv_sample(p, smooth, 0);
    FvValue rise[] = {fv_sub(p, fv_neighbor(p, smooth, 0, 1, 0, FV_BORDER_NEAREST), here),
                      fv_sub(p, fv_neighbor(p, smooth, 0, 0, 1, FV_BORDER_NEAREST), here)};
    FvValue norm = fv_affine(p, fv_hypot(p, rise[0], rise[1]), step / weight, 1);
    FvPixel moved = fv_load(p, field);
    for (int c = 0; c < 2; c++)
        moved.at[c] = fv_div(p, fv_mul_add(p, rise[c], fv_const(p, -step), moved.at[c]), norm);
    return moved;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Tv *a = args;
    FvImage out = fv_result(x, in), smooth = fv_floats(x, fv_channel(in, 0));
    FvImage field = fv_floats(x, fv_shape(in.width, in.height, 2, FV_F32));
    for (int c = 0; c < in.channels; c++) {
        FvProgram *p = fv_program(x);
        FvValue result = estimate(p, fv_channel(in, c), field);
        FvPixel moved = moved_field(p, field, smooth, a->weight);
        fv_map_value(p, field, fv_const(p, 0));
        for (int i = 0; i < a->iterations; i++) {
            if (!fv_checkpoint(x, (c + (double)i / a->iterations) / in.channels))
                return out;
            fv_map_value(p, smooth, result);
            fv_map(p, field, moved);
        }
        fv_map_value(p, fv_channel(out, c), result);
    }
    return out;
}

const FvOpDef fv_op_tv = {
    .name = "tv",
    .summary = "Removes noise and keeps edges by lowering each channel's total variation (ROF, by "
               "Chambolle's method)",
    FV_PARAMS(Tv, params),
    FV_EXAMPLES("tv:weight=0.08"),
    .needs_white = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
