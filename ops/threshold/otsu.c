#include "ops/threshold/otsu.h"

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

double fv_otsu_level(FvExec *x, FvImage gray, FvType origin)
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
