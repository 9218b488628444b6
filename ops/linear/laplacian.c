#include "ops/common/alpha.h"
#include "ops/op.h"

typedef struct {
    FvBorder border;
} Laplacian;

static const FvParam params[] = {FV_BORDER(Laplacian, border)};

static FvValue curvature(FvProgram *p, FvImage src, int c, int dx, int dy, FvBorder border)
{
    FvValue sides =
        fv_add(p, fv_neighbor(p, src, c, dx, dy, border), fv_neighbor(p, src, c, -dx, -dy, border));
    return fv_mul_add(p, fv_sample(p, src, c), fv_const(p, -2), sides);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Laplacian *a = args;
    FvImage src = fv_split_alpha(x, in);
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = src};
    for (int c = 0; c < src.channels; c++) {
        pixel.at[c] = curvature(p, src, c, 1, 0, a->border);
        if (in.kind != FV_SIGNAL)
            pixel.at[c] = fv_add(p, pixel.at[c], curvature(p, src, c, 0, 1, a->border));
    }
    return fv_map(p, fv_result(x, in), fv_restore_alpha(p, pixel, in));
}

const FvOpDef fv_op_laplacian = {
    .name = "laplacian",
    .summary = "Sums the second derivatives: the four neighbors, less four times the pixel",
    FV_PARAMS(Laplacian, params),
    FV_EXAMPLES("laplacian/abs"),
    .gives = FV_GIVES_QUANTITY,
    .run = run,
};
