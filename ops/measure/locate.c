#include "ops/common/pixel.h"
#include "ops/op.h"

/* The luma, with NaN where a pixel is transparent. */
static FvImage seen_luma(FvExec *x, FvImage in)
{
    if (in.channels == 1)
        return in;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, in);
    FvValue seen = fv_select(p, fv_opacity(p, pixel), fv_luma(p, pixel), fv_const(p, NAN));
    return fv_map_value(p, fv_floats(x, fv_shape(in.width, in.height, 1, FV_F32)), seen);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    static const char *const names[FV_EXTREMES][FV_EXTREME_COLUMNS] = {
        {"min", "min_x", "min_y"},
        {"max", "max_x", "max_y"},
    };
    FvImage table = fv_min_max_loc(x, seen_luma(x, in));
    FvReport parts[FV_EXTREMES * FV_EXTREME_COLUMNS], *part = parts;
    for (int row = 0; row < FV_EXTREMES; row++)
        for (int i = 0; i < FV_EXTREME_COLUMNS; i++)
            *part++ =
                (FvReport){names[row][i], i == FV_EXTREME_VALUE ? FV_FOUND_REAL : FV_FOUND_INTEGER,
                           FV_FOUND_SCALAR, fv_window(table, i, row, 1, 1)};
    fv_report_parts(x, table, parts, FV_COUNT(parts));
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
