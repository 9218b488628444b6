/* Filters that pick one sample of each window by its rank. */
#include "ops/common/images.h"
#include "ops/volume/windows.h"

typedef struct {
    int radius, radius_z;
    double percent;
    FvBorder border;
} Rank;

#define RADIUS                                                                                   \
    FV_INTEGER(Rank, radius, 1, 0, FV_MAX_RANK_RADIUS, "How far the window reaches, in pixels"), \
        FV_RADIUS_Z(Rank, FV_MAX_WINDOW_RADIUS)

static const FvParam median_params[] = {RADIUS, FV_BORDER(Rank, border)};

static const FvParam percentile_params[] = {
    RADIUS,
    FV_REAL(Rank, percent, 50, 0, 100, "The share of the window that lies below the result"),
    FV_BORDER(Rank, border),
};

static FvImage pick(FvExec *x, FvImage in, const Rank *a, double percent)
{
    if (fv_is_volume(in))
        return fv_percentile_3d(x, fv_result(x, in), in, fv_radii(a->radius, a->radius_z), percent,
                                a->border);
    int radius_y = fv_radius_y(in, a->radius);
    int count = (2 * a->radius + 1) * (2 * radius_y + 1);
    int rank = FV_MIN((int)(count * percent / 100), count - 1);
    return fv_rank(x, fv_result(x, in), in, a->radius, radius_y, rank, a->border);
}

static FvImage run_median(FvExec *x, FvImage in, const void *args)
{
    return pick(x, in, args, 50);
}

static FvImage run_percentile(FvExec *x, FvImage in, const void *args)
{
    const Rank *a = args;
    return pick(x, in, a, a->percent);
}

const FvOpDef fv_op_median = {
    .name = "median",
    .summary = "Removes specks and keeps edges, with the median of a square window",
    FV_PARAMS(Rank, median_params),
    FV_EXAMPLES("median", "median:radius=4"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .volumes = FV_IN_3D,
    .run = run_median,
};

const FvOpDef fv_op_percentile = {
    .name = "percentile",
    .summary = "Takes a percentile of each square window",
    FV_PARAMS(Rank, percentile_params),
    FV_EXAMPLES("percentile:radius=2,percent=20"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .volumes = FV_IN_3D,
    .run = run_percentile,
};
