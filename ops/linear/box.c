#include "ops/common/images.h"
#include "ops/volume/windows.h"

typedef struct {
    int radius, radius_z;
    FvBorder border;
} Box;

static const FvParam params[] = {
    FV_INTEGER(Box, radius, 1, 0, 2000, "How far the window reaches, in pixels"),
    FV_RADIUS_Z(Box, 2000),
    FV_BORDER(Box, border),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Box *a = args;
    if (fv_is_volume(in))
        return fv_box_3d(x, fv_result(x, in), in, fv_radii(a->radius, a->radius_z), a->border);
    return fv_box(x, fv_result(x, in), in, a->radius, fv_radius_y(in, a->radius), a->border);
}

const FvOpDef fv_op_box = {
    .name = "box",
    .summary = "Blurs with the mean of a square window (a moving average), at the same cost for "
               "any radius",
    FV_PARAMS(Box, params),
    FV_EXAMPLES("box:radius=3"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .volumes = FV_IN_3D,
    .run = run,
};
