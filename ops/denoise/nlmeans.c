#include "ops/op.h"

typedef struct {
    double h, sigma;
    int radius, patch;
    FvBorder border;
} Nlmeans;

static const FvParam params[] = {
    FV_LEVEL_REAL(
        Nlmeans, h, 0.05, 1e-6, FV_MAX_VALUE,
        "The strength: about the noise's deviation, or 0.6 of it if sigma is given; white is 1"),
    FV_LEVEL_REAL(
        Nlmeans, sigma, 0, 0, FV_MAX_VALUE,
        "The noise's deviation, if it is known: differences that it explains do not count"),
    FV_INTEGER(Nlmeans, radius, 7, 1, FV_MAX_NLMEANS_RADIUS, "How far to search for like patches"),
    FV_INTEGER(Nlmeans, patch, 2, 1, FV_MAX_NLMEANS_PATCH, "The radius of a patch"),
    FV_BORDER(Nlmeans, border),
};

/* An alpha channel is averaged like the colors, and is taken not to thin out their differences. */
static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Nlmeans *a = args;
    if (in.channels > FV_MAX_BILATERAL_CHANNELS) {
        fv_fail(x->error, FV_UNUSABLE,
                "nlmeans takes at most %d channels, not %d. Put channel or gray before it.",
                FV_MAX_BILATERAL_CHANNELS, in.channels);
        return in;
    }
    double share = sqrt((double)fv_color_count(in) / in.channels);
    FvNlmeans window = {a->radius, a->patch, (float)(a->h * share), (float)(a->sigma * share),
                        a->border};
    return fv_nlmeans(x, fv_result(x, in), in, window);
}

const FvOpDef fv_op_nlmeans = {
    .name = "nlmeans",
    .summary = "Removes noise and keeps texture by non-local means, which averages pixels whose "
               "surroundings look alike",
    FV_PARAMS(Nlmeans, params),
    FV_EXAMPLES("nlmeans:h=0.04,radius=2,patch=1"),
    .needs_white = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .takes = FV_TAKES_IMAGES,
    .run = run,
};
