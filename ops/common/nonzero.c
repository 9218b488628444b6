#include "ops/common/nonzero.h"

FvImage fv_nonzero(FvExec *x, FvImage mask, FvImage values, size_t most)
{
    FvImage shape = fv_shape(1, 1, FV_POINT_VALUES + values.channels, FV_I32);
    if (values.channels)
        shape.type = FV_F64;
    FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    FvImage none =
        fv_compact(x, fv_window(fv_workspace(x, shape), 0, 0, 0, 1), count, mask, values);
    const double *found = fv_read(x, count);
    shape.width = (int)fmin(found ? *found : (double)most, INT32_MAX);
    return shape.width ? fv_compact(x, fv_workspace(x, shape), count, mask, values) : none;
}
