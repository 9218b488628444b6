#include "ops/common/alpha.h"

#include "ops/common/pixel.h"

FvImage fv_split_alpha(FvExec *x, FvImage in)
{
    if (in.alpha == FV_NO_ALPHA)
        return in;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_premultiply(p, fv_load(p, in));
    pixel.at[in.channels - 1] = fv_sub(p, fv_const(p, 1), fv_opacity(p, pixel));
    return fv_map(p, fv_floats(x, in), pixel);
}

FvPixel fv_restore_alpha(FvProgram *p, FvPixel filtered, FvImage in)
{
    if (in.alpha == FV_NO_ALPHA)
        return filtered;
    FvPixel pixel = fv_load(p, in);
    FvValue clear = filtered.at[in.channels - 1];
    for (int c = 0; c < fv_color_count(in); c++)
        pixel.at[c] = fv_mul_add(p, pixel.at[c], clear, filtered.at[c]);
    return pixel;
}

FvImage fv_filter_target(FvExec *x, FvImage in)
{
    return in.alpha == FV_NO_ALPHA ? fv_result(x, in) : fv_floats(x, in);
}

FvImage fv_filter_result(FvExec *x, FvImage target, FvImage in)
{
    if (in.alpha == FV_NO_ALPHA)
        return target;
    FvProgram *p = fv_program(x);
    return fv_map(p, fv_result(x, in), fv_restore_alpha(p, fv_load(p, target), in));
}
