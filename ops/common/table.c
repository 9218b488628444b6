#include "ops/common/table.h"

FvImage fv_recolored_result(FvExec *x, FvImage in, int colors)
{
    FvImage shape = in;
    shape.channels += colors - fv_color_count(in);
    FvImage out = fv_result(x, shape);
    if (in.alpha != FV_NO_ALPHA)
        fv_copy(x, fv_channel(out, colors), fv_channel(in, in.channels - 1));
    return out;
}

FvImage fv_through_table(FvExec *x, FvImage in, FvImage table, FvDomain domain)
{
    FvImage out = fv_recolored_result(x, in, FV_MAX(table.channels, fv_color_count(in)));
    fv_lookup(x, fv_colors(out), fv_colors(in), table, domain);
    return out;
}

bool fv_check_domain(double min, double max, FvError *error)
{
    return (float)min < (float)max ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "min", "min (%g) must be under max (%g).", min,
                             max);
}
