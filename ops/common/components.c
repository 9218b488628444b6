#include "ops/common/components.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

const char *const fv_connectivity_names[] = {"8", "4", NULL};

FvImage fv_mask_shape(FvImage like)
{
    FvImage shape = fv_deepened(fv_shape(like.width, like.height, 1, FV_U8), like.depth);
    shape.kind = like.kind;
    return shape;
}

FvImage fv_mask_where(FvProgram *p, FvImage like, FvValue condition)
{
    return fv_map_value(p, fv_new(fv_program_exec(p), fv_mask_shape(like)), condition);
}

FvImage fv_rectangle_mask(FvExec *x, FvImage like, FvRectangle rectangle, bool inside)
{
    FvProgram *p = fv_program(x);
    FvImage mask = fv_mask_where(p, like, fv_const(p, !inside));
    if (rectangle.width > 0 && rectangle.height > 0)
        fv_map_value(
            p, fv_window(mask, rectangle.left, rectangle.top, rectangle.width, rectangle.height),
            fv_const(p, inside));
    return mask;
}

FvImage fv_border_mask(FvExec *x, FvImage like)
{
    int rim_y = fv_radius_y(like, 1);
    FvRectangle inner = {1, rim_y, like.width - 2, like.height - 2 * rim_y};
    FvImage mask = fv_rectangle_mask(x, like, inner, false);
    if (!fv_is_volume(like))
        return mask;
    FvProgram *p = fv_program(x);
    for (int end = 0; end < 2; end++)
        fv_map_value(p, fv_plane(mask, end * (like.depth - 1)), fv_const(p, 1));
    return mask;
}

/* Keeps the sets whose area, or whose sum of `marks` if there are any, is at least `least`. */
static FvImage select_components(FvExec *x, FvImage dst, FvImage mask, FvConnectivity connectivity,
                                 FvImage marks, int least)
{
    FvScope scope = fv_scope(x);
    FvImage labels = fv_new(x, fv_retyped(fv_mask_shape(mask), FV_I32));
    FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    fv_label(x, labels, count, mask, connectivity == FV_EIGHT);
    const double *found = fv_read(x, count);
    /* Checkers have the most sets, or with diagonals, dots. Each label can be one pixel. */
    size_t most = mask.type == FV_I32 ? fv_pixel_count(mask)
                  : connectivity == FV_FOUR
                      ? FV_DIV_UP(fv_pixel_count(mask), 2)
                      : (size_t)FV_DIV_UP(mask.width, 2) * FV_DIV_UP(mask.height, 2) *
                            FV_DIV_UP(mask.depth, 2);
    int columns = (found ? (int)*found : (int)most) + 1;

    int row = fv_given(marks) ? FV_REGION_SUM : FV_REGION_AREA;
    FvImage stats = fv_workspace(x, fv_shape(columns, row + 1, 1, FV_F64));
    fv_region_stats(x, stats, labels, marks, 1);
    FvProgram *p = fv_program(x);
    FvValue total = fv_sample(p, fv_window(stats, 0, row, columns, 1), 0);
    FvValue is_kept = fv_affine(p, fv_greater(p, fv_const(p, least), total), -1, 1);
    FvImage table = fv_map_value(p, fv_workspace(x, fv_shape(columns, 1, 1, FV_F32)), is_kept);
    fv_lookup(x, dst, labels, table, (FvDomain){0, columns, false});
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_large_components(FvExec *x, FvImage dst, FvImage mask, FvConnectivity connectivity,
                            int area)
{
    return select_components(x, dst, mask, connectivity, (FvImage){0}, area);
}

FvImage fv_keep_marked(FvExec *x, FvImage dst, FvImage mask, FvConnectivity connectivity,
                       FvImage marks)
{
    if (mask.type == FV_I32 || fv_is_volume(mask)) /* the primitive knows neither */
        return select_components(x, dst, mask, connectivity, marks, 1);
    return fv_marked_components(x, dst, mask, marks, connectivity == FV_EIGHT);
}

FvImage fv_complement(FvExec *x, FvImage mask)
{
    FvProgram *p = fv_program(x);
    return fv_map_value(p, fv_result(x, mask), fv_affine(p, fv_sample(p, mask, 0), -1, 1));
}
