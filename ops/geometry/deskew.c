/* Lines of text and rules pile their edges into a few bins of a projection along them. The skew is
 * the angle at which the projections of the level and the upright edges are sharpest. Edges, unlike
 * ink, are the same under uneven light, and for white on black. */
#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/nonzero.h"
#include "ops/common/pixel.h"
#include "ops/common/quantile.h"
#include "ops/geometry/warped.h"

#include <string.h>

#define RADIANS (FV_PI / 180)
#define LONGEST_SIDE 2400.0 /* of the copy that is measured */
#define LEAST_SEARCH 5.0    /* degrees each way, to see what an ordinary angle scores */
enum { MARGIN_PARTS = 32, FINE_STEPS = 20, FINE_REACH = 30, MOST_ANGLES = 1024 };

typedef struct {
    double limit, confidence;
    FV_WARP_FIELDS;
} Deskew;

static const FvParam params[] = {
    FV_REAL(Deskew, limit, 15, 0.1, 45, "The greatest skew to look for, in degrees"),
    FV_REAL(Deskew, confidence, 0.75, 0, 1, "With less than this, the image is left as it is"),
    FV_WARP_PARAMS(Deskew),
};

typedef struct {
    FvImage points[2]; /* of upright edges, and of level ones */
    int reach;         /* none lies farther from the origin */
} Edges;

/* Without the margins, where a scanner's frame lies straight whatever the page does. */
static FvImage measured_copy(FvExec *x, FvImage in)
{
    int left = in.width / MARGIN_PARTS, top = in.height / MARGIN_PARTS;
    FvImage gray =
        fv_luma_image(x, fv_window(in, left, top, in.width - 2 * left, in.height - 2 * top));
    /* The copy's pixels are square, even if a fax's are not. */
    double aspect = fv_pixel_aspect(&x->description);
    double step = fmax(fmax(gray.width, gray.height * aspect) / LONGEST_SIDE, fmin(aspect, 1));
    if (step <= 1 && aspect == 1)
        return gray;
    FvSampling across = {0, step, FV_FILTER_LINEAR}, down = {0, step / aspect, FV_FILTER_LINEAR};
    FvImage shape =
        fv_resized(gray, (int)ceil(gray.width / across.step), (int)ceil(gray.height / down.step));
    return fv_resample(x, fv_floats(x, shape), gray, across, down);
}

/* The pixels where the change along (dx, dy) is strong, and greater than before and after. */
static FvImage edge_points(FvExec *x, FvImage gray, int dx, int dy)
{
    FvProgram *p = fv_program(x);
    FvImage change = fv_map_value(p, fv_floats(x, gray),
                                  fv_abs(p, fv_rise(p, gray, 0, dx, dy, FV_BORDER_NEAREST)));
    FvImage moments = fv_moments(x, change);
    FvValue threshold =
        fv_mul_add(p, fv_sample(p, fv_moment(moments, FV_MOMENT_STDDEV), 0), fv_const(p, 1.5),
                   fv_sample(p, fv_moment(moments, FV_MOMENT_MEAN), 0));
    /* On a page that is nearly blank, that much lets in the grain of the paper. */
    threshold =
        fv_max(p, threshold, fv_scale(p, fv_sample(p, fv_moment(moments, FV_MOMENT_MAX), 0), 0.15));
    FvValue own = fv_sample(p, change, 0);
    FvValue has_risen = fv_greater(
        p, own, fv_max(p, threshold, fv_neighbor(p, change, 0, -dx, -dy, FV_BORDER_ZERO)));
    FvValue rises_on = fv_greater(p, fv_neighbor(p, change, 0, dx, dy, FV_BORDER_ZERO), own);
    FvImage mask = fv_mask_where(p, gray, fv_greater(p, has_risen, rises_on));
    return fv_nonzero(x, mask, (FvImage){0}, fv_pixel_count(gray));
}

/* The score of each angle from middle - reach * step to middle + reach * step. The profiles are
 * smoothed, so that the angle 0, which rounds nothing, has no advantage. NULL in a dry run. */
static const double *scores(FvExec *x, const Edges *edges, double middle, double step, int reach)
{
    FvImage shape = fv_shape(2 * edges->reach + 1, 2 * reach + 1, 1, FV_I32);
    FvProgram *p = fv_program(x);
    FvValue energy = fv_const(p, 0);
    for (int i = 0; i < 2; i++) {
        FvHoughAngles angles = {(90 * i + middle - reach * step) * RADIANS, step * RADIANS,
                                edges->reach, true};
        FvImage votes = fv_hough(x, fv_workspace(x, shape), edges->points[i], angles);
        FvValue slope = fv_mul_add(p, fv_rise(p, votes, 0, 1, 0, FV_BORDER_ZERO), fv_const(p, 2),
                                   fv_rise(p, votes, 0, 2, 0, FV_BORDER_ZERO));
        energy = fv_mul_add(p, slope, slope, energy);
    }
    FvImage sums = fv_map_value(p, fv_workspace(x, fv_retyped(shape, FV_F32)), energy);
    return fv_read(x, fv_window(fv_prefix_sum(x, sums, sums), sums.width - 1, 0, 1, sums.height));
}

/* These two take the scores from -reach to reach. Of equals, the best is nearest to the middle. */
static int best_offset(const double *middle, int reach)
{
    int best = 0;
    for (int i = 1; i <= reach; i++) {
        best = middle[-i] > middle[best] ? -i : best;
        best = middle[i] > middle[best] ? i : best;
    }
    return best;
}

static double center_of_peak(const double *middle, int reach)
{
    double foot = 0.9 * middle[best_offset(middle, reach)], total = 0, moment = 0;
    for (int i = -reach; i <= reach; i++) {
        total += fmax(middle[i] - foot, 0);
        moment += fmax(middle[i] - foot, 0) * i;
    }
    return total > 0 ? moment / total : 0;
}

static double median(const double *values, int count)
{
    double sorted[MOST_ANGLES];
    memcpy(sorted, values, count * sizeof *sorted);
    return fv_quantile(fv_sort(sorted, count), count, 0.5);
}

typedef struct {
    double angle, confidence;
} Skew;

static Skew find_skew(FvExec *x, FvImage gray, double limit)
{
    Edges edges = {{edge_points(x, gray, 1, 0), edge_points(x, gray, 0, 1)},
                   gray.width + gray.height};
    /* A step moves the far end of a line by about five pixels. */
    double step = fmin(300.0 / FV_MAX(gray.width, gray.height), 1);
    int reach = (int)ceil(fmax(limit, LEAST_SEARCH) / step);
    const double *coarse = scores(x, &edges, 0, step, reach);
    int best = coarse ? best_offset(coarse + reach, (int)lround(limit / step)) : 0;
    const double *fine = scores(x, &edges, best * step, step / FINE_STEPS, FINE_REACH);
    if (!coarse || !fine)
        return (Skew){limit, 1};

    double angle = (best + center_of_peak(fine + FINE_REACH, FINE_REACH) / FINE_STEPS) * step;
    double peak = coarse[reach + best];
    double confidence = peak > 0 ? fmax(1 - median(coarse, 2 * reach + 1) / peak, 0) : 0;
    return (Skew){round(100 * FV_CLAMP(angle, -limit, limit)) / 100, round(100 * confidence) / 100};
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Deskew *a = args;
    FvScope scope = fv_scope(x);
    Skew skew = find_skew(x, measured_copy(x, in), a->limit);
    fv_scope_end(x, scope);
    /* A turn that moves no pixel by half its width would only blur. */
    bool is_straight = fabs(skew.angle) * RADIANS * hypot(in.width, in.height) < 1;
    if (fv_is_live(x) && (is_straight || skew.confidence < a->confidence))
        skew.angle = 0;
    fv_report_value(x, "angle", FV_FOUND_REAL, skew.angle);
    fv_report_value(x, "confidence", FV_FOUND_REAL, skew.confidence);
    if (skew.angle == 0 && fv_given(a->background)) /* which gives its channels at any angle */
        return fv_warped(x, in, in.width, in.height, (FvWarp){.matrix = {1, [4] = 1, [8] = 1}},
                         FV_WARP_STYLE(a));
    return fv_rotated(x, in, skew.angle, false, FV_WARP_STYLE(a));
}

const FvOpDef fv_op_deskew = {
    .name = "deskew",
    .summary = "Straightens a scanned page, and keeps its size. Reports the angle that it turned "
               "counter-clockwise, and its confidence from 0 to 1",
    FV_PARAMS(Deskew, params),
    FV_EXAMPLES("deskew", "deskew:limit=45,filter=cubic"),
    .needs_white = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
