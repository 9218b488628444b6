/* Hough's transform. A line holds the points with x cos angle + y sin angle = distance. */
#include "ops/common/images.h"
#include "ops/common/nonzero.h"
#include "ops/common/overlay.h"
#include "ops/features/local_maxima.h"
#include "ops/op.h"

#define RADIANS (FV_PI / 180)

typedef struct {
    double step, threshold, spread;
    int votes, spacing, limit;
    FvImage canvas;
} Lines;

static const FvParam params[] = {
    FV_REAL(Lines, step, 1, 0.05, 45, "Degrees between the angles that are tried"),
    FV_REAL(Lines, threshold, 0.5, 0, 1, "The share of the most votes that a line must pass"),
    FV_INTEGER(Lines, votes, 2, 1, FV_MAX_SIDE, "The fewest pixels on a line"),
    FV_INTEGER(Lines, spacing, 9, 1, 250, "Lines within this distance and spread count as one"),
    FV_REAL(Lines, spread, 10, 0, 45, "In degrees"),
    FV_INTEGER(Lines, limit, 100, 1, 100000,
               "The most lines to report; truncated says whether there are more"),
    FV_CANVAS(Lines),
};

static const FvField fields[] = {
    {"angle", FV_FOUND_REAL, 1}, {"distance", FV_FOUND_INTEGER, 1}, {"votes", FV_FOUND_INTEGER, 1},
    {"from", FV_FOUND_REAL, 2},  {"to", FV_FOUND_REAL, 2},
};

static double hundredths(double value)
{
    return round(100 * value) / 100 + 0.0; /* which turns -0 into 0 */
}

/* Writes x and y of the two points where the line leaves the image. */
static void write_ends(double *record, FvImage in, double angle, double distance)
{
    double foot[2] = {distance * cos(angle), distance * sin(angle)};
    double along[2] = {sin(angle), -cos(angle)}, last[2] = {in.width - 1, in.height - 1};
    double ends[2] = {-INFINITY, INFINITY};
    for (int axis = 0; axis < 2; axis++) {
        if (fabs(along[axis]) < 1e-9)
            continue;
        double one = -foot[axis] / along[axis], other = (last[axis] - foot[axis]) / along[axis];
        ends[0] = fmax(ends[0], fmin(one, other));
        ends[1] = fmin(ends[1], fmax(one, other));
    }
    for (int end = 0; end < 2; end++)
        for (int axis = 0; axis < 2; axis++)
            *record++ = hundredths(FV_CLAMP(foot[axis] + ends[end] * along[axis], 0, last[axis]));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Lines *a = args;
    int angles = (int)lround(180 / a->step), reach = (int)ceil(hypot(in.width, in.height));
    /* Angles go on past both ends, so that a line near one is not found again at the other. */
    int margin = FV_MAX((int)lround(a->spread * angles / 180), 1);
    double step = 180.0 / angles;
    FvHoughAngles angle_range = {(-90 - margin * step) * RADIANS, step * RADIANS, reach, false};
    FvImage points = fv_nonzero(x, fv_luma_image(x, in), (FvImage){0}, fv_pixel_count(in));
    FvImage votes = fv_workspace(x, fv_shape(2 * reach + 1, angles + 2 * margin, 1, FV_I32));
    FvMaximaRules rules = {a->spacing, margin, margin, a->votes - 1, a->threshold, a->limit};
    FvMaxima lines = fv_local_maxima(x, fv_hough(x, votes, points, angle_range), rules);

    fv_report_value(x, "count", FV_FOUND_INTEGER, lines.count);
    fv_report_value(x, "truncated", FV_FOUND_FLAG, lines.is_truncated);
    double *record = fv_report_records(x, "lines", fields, FV_COUNT(fields), lines.count);
    FvOverlay overlay;
    bool draws = fv_overlay_begin(x, &overlay, in, a->canvas);
    for (int i = 0; record && i < lines.count; i++, record += 4) {
        FvPeak line = lines.items[i];
        double angle = (180.0 * line.y - 90.0 * angles) / angles;
        *record++ = angle;
        *record++ = line.x - reach;
        *record++ = line.value;
        write_ends(record, in, angle * RADIANS, line.x - reach);
        if (draws && fv_is_live(x))
            fv_overlay_line(&overlay, (FvPoint){record[0], record[1]},
                            (FvPoint){record[2], record[3]});
    }
    return draws ? fv_overlay_end(&overlay) : in;
}

const FvOpDef fv_op_lines = {
    .name = "lines",
    .summary = "Reports the straight lines through the most non-zero pixels by the Hough "
               "transform, so put canny before it. Each has x cos angle + y sin angle = distance, "
               "its votes, and the points from and to at the image's edges",
    FV_PARAMS(Lines, params),
    FV_EXAMPLES("canny/lines", "canny:sigma=2/lines:step=0.25,threshold=0.3,limit=10"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .run = run,
};
