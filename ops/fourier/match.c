/* Normalized cross-correlation. Both images are first brought to mean 0 and variance 1, which
 * keeps the differences of large sums within a float's precision. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/search.h"
#include "ops/fourier/response.h"
#include "ops/op.h"

#define FLAT 1e-4 /* of the image's variance: a window with less is all rounding, and scores 0 */

typedef struct {
    FvImage template;
} Match;

static const FvParam params[] = {
    FV_IMAGE(Match, template, FV_PLAIN, "What to look for; no larger than the image"),
};

static FvValue standardized(FvProgram *p, FvImage image)
{
    FvExec *x = fv_program_exec(p);
    FvImage luma = fv_luma_image(x, image), table = fv_moments(x, luma);
    FvValue detail =
        fv_sub(p, fv_sample(p, luma, 0), fv_sample(p, fv_moment(table, FV_MOMENT_MEAN), 0));
    FvValue value = fv_div(p, detail, fv_sample(p, fv_moment(table, FV_MOMENT_STDDEV), 0));
    return fv_finite_or(p, value, fv_const(p, 0));
}

/* The windows that lie wholly within the image do not wrap around, so it needs no margin. */
static FvImage score_positions(FvExec *x, FvImage in, FvImage template)
{
    FvImage period = fv_shape(fv_fft_length(in.width), fv_fft_length(in.height), 2, FV_F32);
    FvImage planes = fv_workspace(x, period), products = fv_workspace(x, fv_channel(period, 0));
    FvProgram *p = fv_program(x);
    fv_map_padded(p, planes, (FvPixel){template, {standardized(p, template), fv_const(p, 1)}});
    FvImage responses = fv_rfft(x, fv_workspace(x, fv_half_spectrum(planes)), planes);

    FvValue value = standardized(p, in);
    fv_map_padded(p, planes, (FvPixel){in, {value, fv_mul(p, value, value)}});
    FvImage spectrum = fv_workspace(x, responses);
    double scale = 1 / ((double)fv_pixel_count(template) * (double)fv_pixel_count(period));
    fv_fourier_filter(x, products, fv_channel(planes, 0), fv_channel(spectrum, 0),
                      fv_channel(responses, 0), true, scale);
    fv_fourier_filter(x, planes, planes, spectrum, fv_channel(responses, 1), true, scale);

    int width = in.width - template.width + 1, height = in.height - template.height + 1;
    products = fv_window(products, 0, 0, width, height);
    FvPixel means = fv_load(p, fv_window(planes, 0, 0, width, height));
    FvValue variance = fv_sub(p, means.at[1], fv_mul(p, means.at[0], means.at[0]));
    FvValue score = fv_div(p, fv_sample(p, products, 0), fv_sqrt(p, variance));
    score = fv_select(p, fv_greater(p, variance, fv_const(p, FLAT)), fv_clamp(p, score, -1, 1),
                      fv_const(p, 0));
    return fv_map_value(p, fv_floats(x, products), score);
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
