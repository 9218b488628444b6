#include "ops/pipeline/planes.h"

#include "ops/pipeline/steps.h"

#include <string.h>

bool fv_admit_volume(FvExec *x, const FvOpDef *op, FvImage in)
{
    return !fv_is_volume(in) || fv_takes_volumes(op) ||
           fv_fail(x->error, FV_UNUSABLE,
                   "%s works on one plane, and this is a volume of %d. Put project or slice before "
                   "it, or take each page of a TIFF file on its own with page=all.",
                   op->name, in.depth);
}

bool fv_check_planes(FvExec *x, const FvOpDef *op, const FvParam *param, FvImage in, FvImage part)
{
    bool is_kernel = op->volumes == FV_IN_3D && param->role == FV_WEIGHTS;
    if (!fv_is_volume(part) || (is_kernel ? fv_is_volume(in) : part.depth == in.depth))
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
