#include "ops/morphology/distance.h"

#include "ops/common/components.h"
#include "ops/common/images.h"

enum { LONGEST_LINE = 1 << 16 }; /* one thread takes each, and cannot be stopped */

FvVoxel fv_measuring_voxel(FvExec *x, FvImage in)
{
    FvVoxel voxel = fv_voxel_of(&x->description, in);
    if (fv_is_volume(in) && x->description.has_voxel && !(x->description.spacing[FV_ALONG_Z] > 0))
        fv_fail_parameter(x->error, FV_UNUSABLE, "voxel",
                          "voxel lacks the distance between the volume's planes. Give Z:Y:X, as in "
                          "voxel=0.3:0.13:0.13.");
    return voxel;
}

FvVoxel fv_distance_voxel(FvExec *x, FvImage in)
{
    bool applies = fv_is_volume(in) || x->description.has_voxel;
    return applies ? fv_measuring_voxel(x, in) : fv_voxel_of(&(FvDescription){0}, in);
}

static FvImage among_squares(FvExec *x, FvImage dst, FvImage mask, double side)
{
    if (side == 1)
        return fv_distance(x, dst, mask);
    FvProgram *p = fv_program(x);
    FvImage in_pixels = fv_distance(x, fv_floats(x, dst), mask);
    return fv_map_value(p, dst, fv_scale(p, fv_sample(p, in_pixels, 0), side));
}

FvImage fv_distances(FvExec *x, FvImage dst, FvImage mask, FvVoxel voxel)
{
    const double *sides = voxel.sides, unit = sides[FV_ALONG_X];
    if (!fv_is_volume(mask) && (mask.height == 1 || sides[FV_ALONG_Y] == unit))
        return among_squares(x, dst, mask, unit);
    if (FV_MAX(FV_MAX(mask.width, mask.height), mask.depth) > LONGEST_LINE)
        fv_fail(x->error, FV_UNUSABLE,
                "Distances in a volume, or among pixels that are not square, need sides of at most "
                "%d, and this is %s. Crop it first.",
                LONGEST_LINE, fv_extent_text(mask).text);

    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue start = fv_select(p, fv_sample(p, mask, 0), fv_const(p, INFINITY), fv_const(p, 0));
    FvImage squares = fv_map_value(p, fv_workspace(x, fv_retyped(mask, FV_F32)), start);
    fv_lower_envelope(x, fv_transposed(squares), 1);
    fv_lower_envelope(x, squares, sides[FV_ALONG_Y] / unit);
    if (fv_is_volume(mask))
        fv_lower_envelope(x, fv_swapped_yz(squares), sides[FV_ALONG_Z] / unit);
    fv_map_value(p, dst, fv_scale(p, fv_sqrt(p, fv_sample(p, squares, 0)), unit));
    fv_scope_end(x, scope);
    return dst;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    return fv_distances(x, fv_result(x, fv_mask_shape(in)), fv_luma_image(x, in),
                        fv_distance_voxel(x, in));
}

const FvOpDef fv_op_distance = {
    .name = "distance",
    .summary = "The exact Euclidean distance transform: each pixel's distance to the nearest zero, "
               "in pixels, or in micrometers with voxel or in a volume that has a scale; infinite "
               "where there is none",
    FV_EXAMPLES("threshold/distance/normalize"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_QUANTITY,
    .volumes = FV_IN_3D,
    .run = run,
};
