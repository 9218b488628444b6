#include "ops/common/labels.h"

#include "ops/common/pixel.h"
#include "ops/common/range.h"

FvImage fv_labels_shape(FvImage like)
{
    FvImage shape = fv_deepened(fv_shape(like.width, like.height, 1, FV_I32), like.depth);
    shape.kind = FV_LABELS;
    return shape;
}

/* The greatest that an expression comes to over an image of this shape. */
static double greatest(FvProgram *p, FvImage shape, FvValue value)
{
    FvExec *x = fv_program_exec(p);
    FvScope scope = fv_scope(x);
    double most = fv_range(x, fv_map_value(p, fv_floats(x, shape), value)).high;
    fv_scope_end(x, scope);
    return most;
}

static bool has_two_values(FvProgram *p, FvImage in, FvRange range)
{
    FvValue sample = fv_sample(p, in, 0);
    FvValue is_between = fv_mul(p, fv_greater(p, sample, fv_const(p, range.low)),
                                fv_greater(p, fv_const(p, range.high), sample));
    return greatest(p, in, is_between) == 0 && range.high != 0;
}

static FvImage refuse(FvExec *x, FvImage in, const char *what)
{
    fv_fail(x->error, FV_UNUSABLE,
            "This step needs labels, and %s. Put label before it, with threshold before that for "
            "a photo, or send one channel of whole numbers.",
            what);
    return in;
}

FvImage fv_as_labels(FvExec *x, FvImage in, bool allows_mask)
{
    if (in.kind == FV_LABELS)
        return in;
    if (in.channels != 1)
        return refuse(x, in, "the image has several channels");
    const FvDescription *description = &x->description;
    FvProgram *p = fv_program(x);
    FvValue sample = fv_sample(p, in, 0);
    FvValue count = fv_scale(p, sample, FV_MAX(description->full_scale, 1) / fv_white(description));
    FvValue label = fv_floor(p, fv_affine(p, count, 1, 0.5));
    FvValue error = fv_finite_or(p, fv_abs(p, fv_sub(p, count, label)), fv_const(p, 1));
    if (in.type == FV_F32 && greatest(p, in, error) > 0.01)
        return refuse(x, in, "these samples are not whole numbers");

    FvRange range = in.type == FV_F32 || !allows_mask ? fv_range(x, in) : (FvRange){0};
    if (in.type == FV_F32 && fmax(range.high, -range.low) > FV_HIGHEST_FLOAT_LABEL)
        fv_fail(x->error, FV_UNUSABLE,
                "The labels go past %d, where float32 no longer tells them apart. Send them as "
                "int32, or number them from 1.",
                FV_HIGHEST_FLOAT_LABEL);
    if (!allows_mask && has_two_values(p, in, range))
        return refuse(x, in, "this is a mask of two values");
    FvImage labels = fv_new(x, fv_labels_shape(in));
    return in.type == FV_I32 ? fv_extend(x, labels, in, 0, 0, FV_BORDER_ZERO)
                             : fv_map_value(p, labels, label);
}

FvImage fv_numbered(FvExec *x, FvImage mask, bool diagonals)
{
    FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    FvImage labels = fv_label(x, fv_new(x, fv_labels_shape(mask)), count, mask, diagonals);
    fv_report(x, "count", FV_FOUND_INTEGER, FV_FOUND_SCALAR, count);
    return labels;
}
