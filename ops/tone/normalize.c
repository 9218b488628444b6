#include "core/delivery.h"
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/op.h"

enum { BINS = 4096, ROUNDS = 2 };

typedef struct {
    double clip;
} Normalize;

static const FvParam params[] = {
    FV_REAL(Normalize, clip, 0, 0, 49,
            "The percentage of samples at each end that may fall outside"),
};

/* The sample that has `rank` others below it. Each round narrows the range to one of its bins, so
 * that a few wild samples cost no precision. */
static double find_rank(FvExec *x, FvImage colors, FvRange range, double rank)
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
    FvRange range = fv_range(x, colors);
    if (!fv_is_live(x))
        range = (FvRange){0, 1, 0};
    double white = fv_white(&x->description);
    double clip = ((const Normalize *)args)->clip, outside = floor(range.count * clip / 100);
    double low = clip > 0 ? find_rank(x, colors, range, outside) : range.low;
    double high = clip > 0 ? find_rank(x, colors, range, range.count - 1 - outside) : range.high;
    fv_scope_end(x, scope);
    /* Sound lies around 0, and stays there. */
    if (!x->description.is_array && fv_is_sound(pixel.shape, &x->description)) {
        high = fmax(high, -low);
        low = 0;
    }
    fv_report_value(x, "low", FV_FOUND_REAL, low);
    fv_report_value(x, "high", FV_FOUND_REAL, high);

    /* A flat image has no range to stretch. */
    return low < high ? fv_stretch(p, pixel, low, high) : fv_stretch(p, pixel, 0, white);
}

const FvOpDef fv_op_normalize = {
    .name = "normalize",
    .summary = "Stretches all colors alike to span 0 to 1, and reports the low and high that it "
               "found. A sound file's peak becomes 1 or -1",
    FV_PARAMS(Normalize, params),
    FV_EXAMPLES("normalize", "normalize:clip=1"),
    .gives = FV_GIVES_IMAGE,
    .pointwise = pointwise,
};
