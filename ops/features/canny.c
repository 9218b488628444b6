/* Canny's edges as scikit-image finds them: its levels are of Sobel's filter without its scale, so
 * a sharp step from 0 to 1 is 4 strong. */
#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/linear/gaussian.h"

typedef struct {
    double sigma, low, high;
    FvBorder border;
} Canny;

static const FvParam params[] = {
    FV_REAL(Canny, sigma, 1, 0.1, FV_MAX_SIGMA, "Width of the blur that comes first, in pixels"),
    FV_LEVEL_REAL(Canny, low, 0.1, 0, FV_MAX_VALUE,
                  "The strength down to which an edge is followed; a slope of 1 a pixel is 8"),
    FV_LEVEL_REAL(Canny, high, 0.2, 0, FV_MAX_VALUE,
                  "The strength that an edge must reach somewhere"),
    FV_BORDER(Canny, border),
};

static bool check(const void *args, FvError *error)
{
    const Canny *a = args;
    return fv_check_order("low", a->low, "high", a->high, error);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Canny *a = args;
    fv_check_amplified_level(x, in, "high", a->high, hypot(4, 4));
    FvImage soft = fv_floats(x, fv_mask_shape(in));
    fv_gaussian(x, soft, fv_luma_image(x, in), a->sigma, a->border);
    FvImage masks = fv_ridges(x, fv_new(x, fv_shape(in.width, in.height, 2, FV_U8)), soft,
                              (float)a->low, (float)a->high);
    return fv_keep_marked(x, fv_result(x, fv_mask_shape(in)), fv_channel(masks, 0), FV_EIGHT,
                          fv_channel(masks, 1));
}

const FvOpDef fv_op_canny = {
    .name = "canny",
    .summary = "Draws the luma's edges as thin white lines, with Canny's detector",
    FV_PARAMS(Canny, params),
    FV_EXAMPLES("canny", "canny:sigma=2,low=0.05,high=0.15"),
    .needs_white = true,
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .gives = FV_GIVES_IMAGE,
    .check = check,
    .run = run,
};
