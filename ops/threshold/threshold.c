#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/op.h"

typedef struct {
    double level;
} Threshold;

static const FvParam params[] = {
    FV_OPTIONAL_REAL(Threshold, level, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "What lies above it becomes 1; white is 1. Without it, Otsu's level"),
};

/* The last bin of the darker class, for the split with the most variance between the classes. */
static int best_split(const double *counts, int bins)
{
    double total = 0, total_moment = 0;
    for (int i = 0; i < bins; i++) {
        total += counts[i];
        total_moment += i * counts[i];
    }
    int best = 0;
    double dark = 0, dark_moment = 0, best_variance = -1;
    for (int i = 0; i < bins; i++) {
        if (counts[i] == 0)
            continue;
        dark += counts[i];
        dark_moment += i * counts[i];
        double light = total - dark;
        double gap = light > 0 ? (total_moment - dark_moment) / light - dark_moment / dark : 0;
        if (dark * light * gap * gap > best_variance) {
            best_variance = dark * light * gap * gap;
            best = i;
        }
    }
    return best;
}

static int best_bin(FvExec *x, FvImage gray, int bins, double low, double high)
{
    const double *table = fv_read(x, fv_histogram(x, gray, bins, low, high));
    return table ? best_split(table + 1, bins) : 0;
}

/* Otsu's threshold, as scikit-image finds it: the level that best parts the finite samples of one
 * channel, which came from an image of the type `origin`. U8 and U16 get a bin for each level, and
 * the rest 256 bins over their range. Waits, and only a histogram comes to the host. */
static double otsu_level(FvExec *x, FvImage gray, FvType origin)
{
    int counts = x->description.full_scale;
    if (x->description.holds_counts && x->description.is_integer)
        return best_bin(x, gray, counts + 1, -0.5, counts + 0.5);
    if (origin == FV_U8 || origin == FV_U16) {
        int top = origin == FV_U8 ? UINT8_MAX : UINT16_MAX;
        return (double)best_bin(x, gray, top + 1, -0.5 / top, 1 + 0.5 / top) / top;
    }
    enum { BINS = 256 };
    const double *moments = fv_read(x, fv_moments(x, gray));
    double low = moments ? moments[FV_MOMENT_MIN] : 0, high = moments ? moments[FV_MOMENT_MAX] : 1;
    if (!(low < high))
        return isnan(low) ? 0 : low;
    return low + (best_bin(x, gray, BINS, low, high) + 0.5) * (high - low) / BINS;
}

static FvPixel pointwise(FvProgram *p, FvPixel in, const void *args)
{
    FvExec *x = fv_program_exec(p);
    double level = ((const Threshold *)args)->level;
    FvPixel gray = fv_gray_pixel(in, fv_luma(p, in));
    fv_check_level(x, in.shape, "level", level);
    if (!fv_given(level)) {
        FvImage stored = fv_visible_colors(p, gray);
        x->description.is_integer &= fv_color_count(in.shape) == 1;
        level = otsu_level(x, stored, fv_color_count(in.shape) == 1 ? in.shape.type : FV_F32);
        gray.at[0] = fv_sample(p, stored, 0);
    }
    fv_report_value(x, "level", FV_FOUND_REAL, level);
    gray.at[0] = fv_greater(p, gray.at[0], fv_const(p, level));
    return gray;
}

const FvOpDef fv_op_threshold = {
    .name = "threshold",
    .summary = "Binarizes the luma at a given level or by Otsu's method, and reports the level",
    FV_PARAMS(Threshold, params),
    FV_EXAMPLES("threshold", "threshold:level=0.5"),
    .recolors = true,
    .gives = FV_GIVES_IMAGE,
    .pointwise = pointwise,
};
