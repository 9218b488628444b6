#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/search.h"
#include "ops/op.h"

/* Reports the extreme that `sign` makes the greatest, under these three names. */
static void report(FvExec *x, FvImage in, double sign, const char *const names[3])
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, in);
    FvValue seen =
        fv_select(p, fv_opacity(p, pixel), fv_scale(p, fv_luma(p, pixel), sign), fv_const(p, NAN));
    FvImage luma = fv_floats(x, fv_shape(in.width, in.height, 1, FV_F32));
    FvPeak peak = fv_find_peak(x, fv_map_value(p, luma, seen));
    bool exists = isfinite(peak.value);
    fv_report_value(x, names[0], FV_FOUND_REAL, exists ? sign * peak.value : NAN);
    fv_report_value(x, names[1], FV_FOUND_INTEGER, exists ? (double)peak.x : NAN);
    fv_report_value(x, names[2], FV_FOUND_INTEGER, exists ? (double)peak.y : NAN);
    fv_scope_end(x, scope);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    report(x, in, -1, (const char *[]){"min", "min_x", "min_y"});
    report(x, in, 1, (const char *[]){"max", "max_x", "max_y"});
    return in;
}

const FvOpDef fv_op_locate = {
    .name = "locate",
    .summary = "Reports the least and the greatest finite luma, and where each first occurs: min, "
               "min_x, min_y, max, max_x and max_y",
    FV_EXAMPLES("gaussian:sigma=3/locate"),
    .measures = true,
    .run = run,
};
