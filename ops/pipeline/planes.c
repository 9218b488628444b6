#include "ops/pipeline/planes.h"

#include "ops/pipeline/steps.h"

#include <string.h>

#define VOXEL_TOLERANCE 0.02

bool fv_admit_volume(FvExec *x, const FvOpDef *op, FvImage in)
{
    return !fv_is_volume(in) || op->pointwise || op->volumes != FV_NO_VOLUMES ||
           fv_fail(x->error, FV_UNUSABLE,
                   "%s works on one plane, and this is a volume of %d. Put project or slice before "
                   "it, or take each page of a TIFF file on its own with page=all.",
                   op->name, in.depth);
}

static bool check_voxel(FvExec *x, const char *name, const FvDescription *kernel)
{
    const double *ours = x->description.spacing, *its = kernel->spacing;
    bool differs = false;
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++)
        differs |=
            ours[axis] > 0 && its[axis] > 0 && fabs(its[axis] / ours[axis] - 1) > VOXEL_TOLERANCE;
    /* The request's voxel is the input's before any resize, and says nothing of the kernel. */
    return !differs || !x->description.is_calibrated || !kernel->is_calibrated ||
           kernel->has_voxel ||
           fv_fail_parameter(
               x->error, FV_UNUSABLE, name,
               "%s has a voxel size of %.4g:%.4g:%.4g micrometers (z:y:x), and the volume "
               "one of %.4g:%.4g:%.4g. Record it as the volume was, or resize it first.",
               name, its[2], its[1], its[0], ours[2], ours[1], ours[0]);
}

bool fv_check_planes(FvExec *x, const FvOpDef *op, const FvParam *param, FvImage in,
                     const FvDescribedImage *given)
{
    FvImage part = given->image;
    bool is_kernel = op->volumes == FV_IN_3D && param->role == FV_WEIGHTS;
    if (is_kernel && fv_is_volume(in))
        return check_voxel(x, param->name, &given->description);
    if (!fv_is_volume(part) || part.depth == in.depth)
        return true;
    if (!fv_is_volume(in))
        return fv_fail_parameter(x->error, FV_UNUSABLE, param->name,
                                 "%s is a volume of %d planes, and the image is one plane here. "
                                 "Send one plane of it, or a volume as the image.",
                                 param->name, part.depth);
    return fv_fail_parameter(x->error, FV_UNUSABLE, param->name,
                             "%s has %d planes, and the volume has %d here. Send as many, or one "
                             "for all.",
                             param->name, part.depth, in.depth);
}

/* The arguments with plane z of each of their volumes, or NULL. */
static const void *arguments_at(FvExec *x, const FvOpDef *op, const void *args, int z)
{
    void *copy = fv_host_scratch(x, FV_MAX(op->args_size, 1));
    if (copy)
        memcpy(copy, args, op->args_size);
    for (int i = 0; copy && i < op->param_count; i++) {
        FvImage *image = fv_field(copy, &op->params[i]);
        if (op->params[i].type == FV_PARAM_IMAGE && fv_is_volume(*image))
            *image = fv_plane(*image, z);
    }
    return copy;
}

FvImage fv_run_on_planes(FvExec *x, const FvOpDef *op, FvImage in, const void *args)
{
    if (!fv_is_volume(in) || op->volumes != FV_ON_EACH_PLANE)
        return op->run(x, in, args);
    FvDescription before = x->description;
    x->direct.wanted = false;
    FvImage out = in;
    for (int z = 0; z < in.depth && fv_checkpoint(x, (double)z / in.depth); z++) {
        FvScope scope = fv_scope(x);
        x->description = before;
        const void *its_args = arguments_at(x, op, args, z);
        if (!its_args)
            break;
        FvImage plane = op->run(x, fv_plane(in, z), its_args);
        if (z == 0)
            out = fv_new(x, fv_deepened(plane, in.depth));
        fv_copy(x, fv_plane(out, z), plane);
        fv_scope_keep(x, scope, out);
    }
    return out;
}
