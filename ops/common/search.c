#include "ops/common/search.h"

/* A float may round a far column up. */
static int bounded(double position, int length)
{
    return (int)fmin(position, length - 1);
}

FvRectangle fv_bounds_where(FvProgram *p, FvImage shape, FvValue condition)
{
    FvExec *x = fv_program_exec(p);
    FvScope scope = fv_scope(x);
    FvValue nowhere = fv_const(p, NAN);
    FvPixel position = {.at = {fv_select(p, condition, fv_column(p), nowhere),
                               fv_select(p, condition, fv_row(p), nowhere)}};
    FvImage positions = fv_workspace(x, fv_shape(shape.width, shape.height, 2, FV_F32));
    const double *columns = fv_read(x, fv_moments(x, fv_map(p, positions, position)));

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

FvPeak fv_find_peak(FvExec *x, FvImage image)
{
    FvScope scope = fv_scope(x);
    FvImage greatest = fv_window(fv_min_max_loc(x, image), 0, FV_HIGHEST, FV_EXTREME_COLUMNS, 1);
    const double *row = fv_read(x, greatest);
    FvPeak found = {.value = row ? row[FV_EXTREME_VALUE] : 0};
    if (row && !isnan(found.value))
        found = (FvPeak){(int)row[FV_EXTREME_X], (int)row[FV_EXTREME_Y], found.value};
    fv_scope_end(x, scope);
    return found;
}
