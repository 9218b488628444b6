/* Corners by the structure tensor, with scikit-image's scale: Sobel's filter without its 1/8. */
#include "ops/common/images.h"
#include "ops/common/overlay.h"
#include "ops/common/pixel.h"
#include "ops/features/local_maxima.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

typedef enum { HARRIS, SHI_TOMASI } Method;
static const char *const methods[] = {"harris", "shitomasi", NULL};

typedef struct {
    Method method;
    double sigma, k, threshold;
    int spacing, limit;
    FvBorder border;
    FvImage canvas;
} Corners;

static const FvParam params[] = {
    FV_CHOICE(Corners, method, HARRIS, methods, "shitomasi scores the weaker of two directions"),
    FV_REAL(Corners, sigma, 1, 0.1, FV_MAX_SIGMA, "Width of the window, in pixels"),
    FV_REAL(Corners, k, 0.05, 0, 0.25, "How strongly harris rejects plain edges"),
    FV_REAL(Corners, threshold, 0.01, 0, 1, "The share of the best score that a corner must pass"),
    FV_INTEGER(Corners, spacing, 5, 1, 250, "Corners lie farther apart than this, in x or in y"),
    FV_INTEGER(Corners, limit, 1000, 1, 1000000,
               "The most corners to report; truncated says whether there are more"),
    FV_BORDER(Corners, border),
    FV_CANVAS(Corners),
};

static const FvField fields[] = {
    {"x", FV_FOUND_INTEGER, 1},
    {"y", FV_FOUND_INTEGER, 1},
    {"score", FV_FOUND_REAL, 1},
};

enum { XX, XY, YY, TENSOR_CHANNELS };
enum { CROSS_ARM = 3 }; /* in widths of the pen */

static FvImage structure_tensor(FvExec *x, FvImage gray, const Corners *a)
{
    FvProgram *p = fv_program(x);
    FvValue down = fv_rise(p, gray, 0, 1, 1, a->border), up = fv_rise(p, gray, 0, 1, -1, a->border);
    FvValue two = fv_const(p, 2);
    FvValue dx = fv_mul_add(p, fv_rise(p, gray, 0, 1, 0, a->border), two, fv_add(p, down, up));
    FvValue dy = fv_mul_add(p, fv_rise(p, gray, 0, 0, 1, a->border), two, fv_sub(p, down, up));
    FvPixel products = {
        fv_shape(gray.width, gray.height, TENSOR_CHANNELS, FV_F32),
        {fv_mul(p, dx, dx), fv_mul(p, dx, dy), fv_mul(p, dy, dy)},
    };
    FvImage sharp = fv_map(p, fv_floats(x, products.shape), products);
    return fv_gaussian(x, fv_floats(x, sharp), sharp, a->sigma, a->border);
}

static FvImage scores(FvExec *x, FvImage tensor, const Corners *a)
{
    FvProgram *p = fv_program(x);
    FvPixel t = fv_load(p, tensor);
    FvValue trace = fv_add(p, t.at[XX], t.at[YY]), score;
    if (a->method == HARRIS) {
        FvValue determinant =
            fv_sub(p, fv_mul(p, t.at[XX], t.at[YY]), fv_mul(p, t.at[XY], t.at[XY]));
        score = fv_mul_add(p, fv_scale(p, trace, -a->k), trace, determinant);
    } else {
        FvValue gap = fv_hypot(p, fv_sub(p, t.at[XX], t.at[YY]), fv_scale(p, t.at[XY], 2));
        score = fv_scale(p, fv_sub(p, trace, gap), 0.5);
    }
    /* Along a plain edge the true score is 0, and rounding must not make corners of it. */
    FvValue noise = fv_scale(p, a->method == HARRIS ? fv_mul(p, trace, trace) : trace, 1e-5);
    FvValue zero = fv_const(p, 0);
    score = fv_select(p, fv_greater(p, score, noise), fv_finite_or(p, score, zero), zero);
    return fv_map_value(p, fv_floats(x, fv_channel(tensor, 0)), score);
}

static FvImage draw_crosses(FvOverlay *overlay, FvMaxima corners)
{
    int arm = CROSS_ARM * overlay->pen;
    for (int i = 0; i < corners.count && fv_is_live(overlay->x); i++) {
        FvPeak at = corners.items[i];
        fv_overlay_line(overlay, (FvPoint){at.x - arm, at.y}, (FvPoint){at.x + arm, at.y});
        fv_overlay_line(overlay, (FvPoint){at.x, at.y - arm}, (FvPoint){at.x, at.y + arm});
    }
    return fv_overlay_end(overlay);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Corners *a = args;
    FvScope scope = fv_scope(x);
    FvImage tensor = fv_scope_keep(x, scope, structure_tensor(x, fv_luma_image(x, in), a));
    FvMaximaRules rules = {a->spacing, a->spacing, .share = a->threshold, .limit = a->limit};
    FvMaxima corners = fv_local_maxima(x, fv_scope_keep(x, scope, scores(x, tensor, a)), rules);

    fv_report_value(x, "count", FV_FOUND_INTEGER, corners.count);
    fv_report_value(x, "truncated", FV_FOUND_FLAG, corners.is_truncated);
    double *record = fv_report_records(x, "corners", fields, FV_COUNT(fields), corners.count);
    for (int i = 0; record && i < corners.count; i++) {
        *record++ = corners.items[i].x;
        *record++ = corners.items[i].y;
        *record++ = corners.items[i].value;
    }
    FvOverlay overlay;
    return fv_overlay_begin(x, &overlay, in, a->canvas) ? draw_crosses(&overlay, corners) : in;
}

const FvOpDef fv_op_corners = {
    .name = "corners",
    .summary = "Reports the luma's Harris or Shi-Tomasi corners, the strongest first: their count, "
               "and each one's x, y and score",
    FV_PARAMS(Corners, params),
    FV_EXAMPLES("corners", "corners:method=shitomasi,spacing=10,limit=50"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .run = run,
};
