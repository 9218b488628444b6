#include "ops/common/search.h"

#include "ops/common/images.h"

/* A float holds a column or row only up to this exactly. */
enum { EXACT = 1 << 24 };

static int bounded(double place, int length)
{
    return (int)fmin(place, length - 1);
}

FvRectangle fv_bounds_where(FvProgram *p, FvImage shape, FvValue condition)
{
    FvExec *x = fv_program_exec(p);
    FvScope scope = fv_scope(x);
    FvValue nowhere = fv_const(p, NAN);
    FvPixel place = {.at = {fv_select(p, condition, fv_column(p), nowhere),
                            fv_select(p, condition, fv_row(p), nowhere)}};
    FvImage places = fv_workspace(x, fv_shape(shape.width, shape.height, 2, FV_F32));
    const double *columns = fv_read(x, fv_moments(x, fv_map(p, places, place)));

    FvRectangle bounds = {0, 0, shape.width, shape.height};
    if (columns && columns[FV_MOMENT_COUNT] > 0) {
        const double *rows = columns + FV_MOMENTS;
        bounds.left = bounded(columns[FV_MOMENT_MIN], shape.width);
        bounds.top = bounded(rows[FV_MOMENT_MIN], shape.height);
        bounds.width = bounded(columns[FV_MOMENT_MAX], shape.width) - bounds.left + 1;
        bounds.height = bounded(rows[FV_MOMENT_MAX], shape.height) - bounds.top + 1;
    }
    fv_scope_end(x, scope);
    return bounds;
}

static FvRectangle bounds_of(FvExec *x, FvImage image, FvImage peak)
{
    FvProgram *p = fv_program(x);
    FvValue gap = fv_sub(p, fv_sample(p, image, 0), fv_sample(p, peak, 0));
    return fv_bounds_where(p, image, fv_select(p, gap, fv_const(p, 0), fv_const(p, 1)));
}

FvPeak fv_find_peak(FvExec *x, FvImage image)
{
    FvScope scope = fv_scope(x);
    FvImage peak = fv_moment(fv_moments(x, image), FV_MOMENT_MAX);
    int y = bounds_of(x, image, peak).top;
    int left = bounds_of(x, fv_window(image, 0, y, image.width, 1), peak).left;
    if (left >= EXACT) {
        /* In a long signal the column came rounded, so look again from just before it. */
        left -= FV_MAX_SIDE / EXACT;
        left += bounds_of(x, fv_window(image, left, y, image.width - left, 1), peak).left;
    }
    const double *value = fv_read(x, peak);
    FvPeak found = {left, y, value ? *value : 0};
    fv_scope_end(x, scope);
    return found;
}
