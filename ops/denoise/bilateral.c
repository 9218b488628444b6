#include "ops/common/images.h"
#include "ops/op.h"

typedef struct {
    double sigma, range;
    int radius;
    FvBorder border;
} Bilateral;

static const FvParam params[] = {
    FV_REAL(Bilateral, sigma, 3, 0.1, 16, "Width of the blur, in pixels"),
    FV_LEVEL_REAL(Bilateral, range, 0.1, 1e-6, FV_MAX_VALUE,
                  "Its width in color, as a distance over all channels; white is 1"),
    FV_OPTIONAL_INTEGER(Bilateral, radius, 0, FV_MAX_BILATERAL_RADIUS,
                        "How far the square window reaches; without it, three sigmas"),
    FV_BORDER(Bilateral, border),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Bilateral *a = args;
    if (in.channels > FV_MAX_BILATERAL_CHANNELS) {
        fv_fail(x->error, FV_UNUSABLE,
                "The image has %d channels, and bilateral takes at most %d. Put channel or gray "
                "before it.",
                in.channels, FV_MAX_BILATERAL_CHANNELS);
        return in;
    }
    int radius = fv_given(a->radius) ? a->radius : (int)ceil(3 * a->sigma);
    FvBilateral window = {radius, fv_radius_y(in, radius), (float)a->sigma, (float)a->range,
                          a->border};
    return fv_bilateral(x, fv_result(x, in), in, window);
}

const FvOpDef fv_op_bilateral = {
    .name = "bilateral",
    .summary = "Smooths and keeps edges with the bilateral filter, which weights neighbors by how "
               "near and how alike they are",
    FV_PARAMS(Bilateral, params),
    FV_EXAMPLES("bilateral:sigma=1.5", "bilateral:radius=5,range=0.05"),
    .needs_white = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
