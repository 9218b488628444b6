#include "ops/signal/axis.h"

enum { LEAST_ROWS_PER_COLUMN = 8 };

const char *const fv_axis_names[] = {"x", "y", NULL};

bool fv_has_columns(FvExec *x, FvImage in)
{
    FvDescription *description = &x->description;
    bool is_narrow = description->is_array && in.kind == FV_IMAGE_2D && in.channels == 1 &&
                     in.width <= FV_MAX_CHANNELS;
    bool is_long = in.width == 1 ? in.height > 1 : in.height >= LEAST_ROWS_PER_COLUMN * in.width;
    description->has_columns = is_narrow && (is_long || description->has_columns);
    return description->has_columns;
}

bool fv_runs_down(FvExec *x, FvImage in, int axis)
{
    return fv_given(axis) ? axis == FV_ALONG_Y : fv_has_columns(x, in);
}

FvImage fv_as_signal(FvExec *x, FvImage in)
{
    return fv_has_columns(x, in) ? fv_columns_as_signal(in) : in;
}

FvImage fv_along_axis(FvExec *x, FvImage in, int axis, const void *args,
                      FvImage (*along_x)(FvExec *x, FvImage in, const void *args))
{
    if (!fv_runs_down(x, in, axis))
        return along_x(x, in, args);
    if (in.kind == FV_SIGNAL) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "axis",
                          "A signal has only the axis x. Leave axis out.");
        return in;
    }
    bool has_columns = x->description.has_columns;
    fv_describe_transposition(&x->description);
    FvImage out = fv_transposed(along_x(x, fv_transposed(in), args));
    fv_describe_transposition(&x->description);
    x->description.has_columns = has_columns;
    return out;
}
