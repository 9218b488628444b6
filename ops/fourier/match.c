/* Normalized cross-correlation. Both images are first brought to mean 0 and variance 1, which
 * keeps the differences of large sums within a float's precision. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/search.h"
#include "ops/linear/kernel.h"
#include "ops/op.h"

#define FLAT 1e-4 /* of the image's variance: a window with less is all rounding, and scores 0 */

typedef struct {
    FvImage template;
} Match;

static const FvParam params[] = {
    FV_IMAGE(Match, template, FV_PLAIN, "What to look for; no larger than the image"),
};

/* The standardized luma, and its square if there is a second channel. */
static FvImage standardized(FvExec *x, FvImage image, int channels)
{
    FvImage luma = fv_luma_image(x, image), table = fv_moments(x, luma);
    FvProgram *p = fv_program(x);
    FvValue detail =
        fv_sub(p, fv_sample(p, luma, 0), fv_sample(p, fv_moment(table, FV_MOMENT_MEAN), 0));
    FvValue value = fv_div(p, detail, fv_sample(p, fv_moment(table, FV_MOMENT_STDDEV), 0));
    value = fv_finite_or(p, value, fv_const(p, 0));
    FvImage out = fv_floats(x, fv_shape(luma.width, luma.height, channels, FV_F32));
    return fv_map(p, out, (FvPixel){.at = {value, fv_mul(p, value, value)}});
}

/* The weighted sum for each position where the weights lie wholly within src. */
static FvImage window_sums(FvExec *x, FvImage src, FvImage weights)
{
    FvImage shape = fv_resized(src, src.width - weights.width + 1, src.height - weights.height + 1);
    return fv_correlate_by_fft(x, fv_floats(x, shape), src, weights, 0, 0, FV_BORDER_ZERO);
}

static FvImage score_positions(FvExec *x, FvImage in, FvImage template)
{
    FvImage powers = standardized(x, in, 2), weights = standardized(x, template, 1);
    FvImage products = window_sums(x, fv_channel(powers, 0), weights);
    FvProgram *p = fv_program(x);
    double share = 1 / (double)fv_pixel_count(weights);
    FvPixel means =
        fv_load(p, window_sums(x, powers, fv_map_value(p, weights, fv_const(p, share))));

    FvValue variance = fv_sub(p, means.at[1], fv_mul(p, means.at[0], means.at[0]));
    FvValue score = fv_div(p, fv_scale(p, fv_sample(p, products, 0), share), fv_sqrt(p, variance));
    score = fv_select(p, fv_greater(p, variance, fv_const(p, FLAT)), fv_clamp(p, score, -1, 1),
                      fv_const(p, 0));
    return fv_map_value(p, products, score);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage template = ((const Match *)args)->template;
    if (template.width > in.width || template.height > in.height) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "template",
                          "The template is %d by %d, and must fit in the image, which is %d by %d.",
                          template.width, template.height, in.width, in.height);
        return in;
    }
    FvImage scores = score_positions(x, in, template);
    scores.kind = in.kind;
    FvPeak best = fv_find_peak(x, scores);
    fv_report_value(x, "x", FV_FOUND_INTEGER, best.x);
    fv_report_value(x, "y", FV_FOUND_INTEGER, best.y);
    fv_report_value(x, "score", FV_FOUND_REAL, best.value);
    return scores;
}

const FvOpDef fv_op_match = {
    .name = "match",
    .summary =
        "Finds a template by normalized cross-correlation (NCC), and reports x and y of its top "
        "left and a score up to 1. The image that it gives holds the score of every position",
    FV_PARAMS(Match, params),
    FV_EXAMPLES("pad:left=12,top=5/match:template=image"),
    .measures = true,
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_QUANTITY,
    .run = run,
};
