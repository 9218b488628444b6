#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

enum { BINS = 4096, ROUNDS = 2 };

typedef struct {
    double clip;
} Normalize;

static const FvParam params[] = {
    FV_REAL(Normalize, clip, 0, 0, 49,
            "The percentage of samples at each end that may fall outside"),
};

typedef struct {
    double low, high, count;
} Range;

/* Of the finite samples of all channels. */
static Range full_range(FvExec *x, FvImage colors)
{
    const double *row = fv_read(x, fv_moments(x, colors));
    if (!row)
        return (Range){0, 1, 0};
    Range range = {NAN, NAN, 0};
    for (int c = 0; c < colors.channels; c++, row += FV_MOMENTS) {
        range.low = fmin(range.low, row[FV_MOMENT_MIN]);
        range.high = fmax(range.high, row[FV_MOMENT_MAX]);
        range.count += row[FV_MOMENT_COUNT];
    }
    return range;
}

/* The sample that has `rank` others below it. Each round narrows the range to one of its bins, so
 * that a few wild samples cost no precision. */
static double find_rank(FvExec *x, FvImage colors, Range range, double rank)
{
    for (int round = 0; round < ROUNDS && range.low < range.high; round++) {
        const double *table = fv_read(x, fv_histogram(x, colors, BINS, range.low, range.high));
        int column = 0; /* the first holds what lies below the range */
        for (double seen = 0; table && seen <= rank && column <= BINS; column++)
            for (int c = 0; c < colors.channels; c++)
                seen += table[c * (BINS + 2) + column];
        double step = (range.high - range.low) / BINS;
        range.low += step * FV_MAX(column - 2, 0);
        range.high = range.low + step;
    }
    return (range.low + range.high) / 2;
}

static FvPixel pointwise(FvProgram *p, FvPixel pixel, const void *args)
{
    FvExec *x = fv_program_exec(p);
    FvScope scope = fv_scope(x);
    FvImage colors = fv_visible_colors(p, pixel);
    Range range = full_range(x, colors);
    double clip = ((const Normalize *)args)->clip, outside = floor(range.count * clip / 100);
    double low = clip > 0 ? find_rank(x, colors, range, outside) : range.low;
    double high = clip > 0 ? find_rank(x, colors, range, range.count - 1 - outside) : range.high;
    fv_scope_end(x, scope);
    fv_report_value(x, "low", FV_FOUND_REAL, low);
    fv_report_value(x, "high", FV_FOUND_REAL, high);

    /* A flat picture has no range to stretch. */
    FvValue start = fv_const(p, low < high ? low : 0),
            span = fv_const(p, low < high ? high - low : 1);
    for (int c = 0; c < colors.channels; c++)
        pixel.at[c] = fv_div(p, fv_sub(p, pixel.at[c], start), span);
    return pixel;
}

const FvOpDef fv_op_normalize = {
    .name = "normalize",
    .summary =
        "Stretches all colors alike to span 0 to 1, and reports the low and high that it found",
    FV_PARAMS(Normalize, params),
    FV_EXAMPLES("normalize", "normalize:clip=1"),
    .pointwise = pointwise,
};
