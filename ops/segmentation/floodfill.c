#include "ops/common/color.h"
#include "ops/common/components.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"

typedef struct {
    int x, y;
    double tolerance;
    FvList color;
    FvConnectivity connectivity;
} Floodfill;

static const FvParam params[] = {
    FV_INTEGER(Floodfill, x, 0, 0, FV_MAX_SIDE, "The column where the flood begins"),
    FV_INTEGER(Floodfill, y, 0, 0, FV_MAX_SIDE, "Its row"),
    FV_LEVEL_REAL(Floodfill, tolerance, 0, 0, FV_MAX_VALUE,
                  "How far each channel may be from that pixel's; white is 1"),
    FV_COLOR(Floodfill, color, "What to fill with; white without it"),
    FV_CONNECTIVITY(Floodfill, FV_EIGHT),
};

/* Colors are weighted by alpha, so that all clear pixels are alike. NaN is like nothing. */
static FvImage alike(FvExec *x, FvImage in, const Floodfill *a)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_premultiply(p, fv_load(p, in));
    FvPixel seed = fv_premultiply(p, fv_load(p, fv_window(in, a->x, a->y, 1, 1)));
    FvValue all = fv_const(p, 1), zero = fv_const(p, 0);
    for (int c = 0; c < in.channels; c++) {
        FvValue gap = fv_abs(p, fv_sub(p, pixel.at[c], seed.at[c]));
        FvValue excess = fv_max(p, zero, fv_sub(p, gap, fv_const(p, a->tolerance)));
        all = fv_select(p, excess, zero, all);
    }
    return fv_mask_where(p, in, all);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    static const double white = 1;
    const Floodfill *a = args;
    if (a->x >= in.width || a->y >= in.height) {
        fv_fail_parameter(x->error, FV_UNUSABLE, a->x >= in.width ? "x" : "y",
                          "(%d, %d) lies outside the image, which is %d by %d here.", a->x, a->y,
                          in.width, in.height);
        return in;
    }
    fv_check_level(x, in, "tolerance", a->tolerance);
    FvImage seed = fv_rectangle_mask(x, in, (FvRectangle){a->x, a->y, 1, 1}, true);
    FvImage flood = fv_keep_marked(x, fv_new(x, seed), alike(x, in, a), a->connectivity, seed);
    return fv_fill_mask(x, in, flood, fv_given(a->color) ? a->color : (FvList){&white, 1});
}

const FvOpDef fv_op_floodfill = {
    .name = "floodfill",
    .summary = "Fills the connected pixels that are like the one at x, y with a color",
    FV_PARAMS(Floodfill, params),
    FV_EXAMPLES("floodfill:tolerance=0.1,color=1:0:0"),
    .scale = FV_WANTS_UNIT,
    .run = run,
};
