#include "ops/common/color.h"
#include "ops/common/components.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/common/search.h"

typedef struct {
    double tolerance;
    FvList background;
    int speck;
} Trim;

static const FvParam params[] = {
    FV_LEVEL_REAL(Trim, tolerance, 0.04, 0, FV_MAX_VALUE,
                  "How far any channel of the margin may differ"),
    FV_COLOR(Trim, background, "The margin's color; without it, that of the top left pixel"),
    FV_INTEGER(Trim, speck, 0, 0, 1 << 24,
               "Dust and noise of up to this many pixels count as margin"),
};

/* An earlier trim may have left another size in the first round, hence the clamps. */
static FvRectangle united(FvSharedBounds *all, FvRectangle own, FvImage in)
{
    bool is_first = all->right == 0;
    all->left = is_first ? own.left : FV_MIN(all->left, own.left);
    all->top = is_first ? own.top : FV_MIN(all->top, own.top);
    all->right = FV_MAX(all->right, own.left + own.width);
    all->bottom = FV_MAX(all->bottom, own.top + own.height);
    return (FvRectangle){all->left, all->top, FV_MIN(all->right, in.width) - all->left,
                         FV_MIN(all->bottom, in.height) - all->top};
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Trim *a = args;
    fv_check_level(x, in, "tolerance", a->tolerance);
    FvProgram *p = fv_program(x);
    FvPixel margin = fv_given(a->background) ? fv_color_pixel(p, a->background, "background", in)
                                             : fv_load(p, fv_window(in, 0, 0, 1, 1));
    FvPixel pixel = fv_premultiply(p, fv_widen(p, fv_load(p, in), margin.shape));
    margin = fv_premultiply(p, fv_widen(p, margin, pixel.shape));

    FvValue gap = fv_const(p, 0);
    for (int c = 0; c < pixel.shape.channels; c++)
        gap = fv_max(p, fv_abs(p, fv_sub(p, pixel.at[c], margin.at[c])), gap);
    FvValue differs = fv_greater(p, gap, fv_const(p, a->tolerance));
    if (a->speck > 0) {
        FvImage mask = fv_mask_where(p, in, differs);
        differs =
            fv_sample(p, fv_large_components(x, fv_new(x, mask), mask, FV_EIGHT, a->speck + 1), 0);
    }
    FvRectangle kept = fv_bounds_where(p, in, differs);
    if (x->shared_bounds && fv_is_live(x))
        kept = united(&x->shared_bounds[x->step], kept, in);
    fv_report_value(x, "x", FV_FOUND_INTEGER, kept.left);
    fv_report_value(x, "y", FV_FOUND_INTEGER, kept.top);
    x->size_follows_data = true;
    return fv_window(in, kept.left, kept.top, kept.width, kept.height);
}

const FvOpDef fv_op_trim = {
    .name = "trim",
    .summary = "Cuts off a plain margin, unless that is all there is, and reports x and y of what "
               "it kept",
    FV_PARAMS(Trim, params),
    FV_EXAMPLES("pad:size=30,background=1/trim"),
    .alpha = FV_WANTS_EITHER,
    .scale = FV_WANTS_UNIT,
    .takes = FV_TAKES_LABELS,
    .run = run,
};
