#include "ops/common/labels.h"

FvImage fv_labels_shape(FvImage like)
{
    FvImage shape = fv_shape(like.width, like.height, 1, FV_I32);
    shape.kind = FV_LABELS;
    return shape;
}

FvImage fv_numbered(FvExec *x, FvImage mask, bool diagonals)
{
    FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    FvImage labels = fv_label(x, fv_new(x, fv_labels_shape(mask)), count, mask, diagonals);
    fv_report(x, "count", FV_FOUND_INTEGER, FV_FOUND_SCALAR, count);
    return labels;
}
