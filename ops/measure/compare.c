#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/op.h"

enum { SSIM_RADIUS = 3 };

typedef struct {
    FvImage reference;
} Compare;

static const FvParam params[] = {
    FV_IMAGE(Compare, reference, FV_SHOWN,
             "An image of the same size. Alpha is flattened on white in both"),
};

/* The mean of one channel, or NaN if any sample is not finite. */
static double mean_of(FvExec *x, FvImage plane)
{
    const double *row = fv_read(x, fv_moments(x, plane));
    return row && row[FV_MOMENT_COUNT] == (double)fv_pixel_count(plane) ? row[FV_MOMENT_MEAN] : NAN;
}

/* Wang's structural similarity, with scikit-image's defaults: the mean over the windows that lie
 * inside, with sample variances. It is worked out from the sum and the difference of the two, which
 * need no covariance. */
static double similarity(FvProgram *p, FvImage shape, FvValue a, FvValue b)
{
    FvExec *x = fv_program_exec(p);
    int rx = FV_MIN(SSIM_RADIUS, (shape.width - 1) / 2),
        ry = FV_MIN(SSIM_RADIUS, (shape.height - 1) / 2);
    FvValue sum = fv_add(p, a, b), gap = fv_sub(p, a, b);
    FvPixel powers = {.at = {sum, gap, fv_mul(p, sum, sum), fv_mul(p, gap, gap)}};
    FvImage stack = fv_floats(x, fv_shape(shape.width, shape.height, 4, FV_F32));
    FvImage means =
        fv_box(x, fv_floats(x, stack), fv_map(p, stack, powers), rx, ry, FV_BORDER_REFLECT);

    FvPixel m = fv_load(p, means);
    int count = (2 * rx + 1) * (2 * ry + 1);
    FvValue sum2 = fv_mul(p, m.at[0], m.at[0]), gap2 = fv_mul(p, m.at[1], m.at[1]);
    double unbiased = (double)count / FV_MAX(count - 1, 1);
    FvValue level = fv_affine(p, sum2, 1, 2 * 0.01 * 0.01);
    FvValue spread = fv_affine(p, fv_sub(p, m.at[2], sum2), unbiased, 2 * 0.03 * 0.03);
    FvValue gap_spread = fv_scale(p, fv_sub(p, m.at[3], gap2), unbiased);
    FvValue index = fv_div(p, fv_mul(p, fv_sub(p, level, gap2), fv_sub(p, spread, gap_spread)),
                           fv_mul(p, fv_add(p, level, gap2), fv_add(p, spread, gap_spread)));
    FvImage plane = fv_map_value(p, fv_channel(stack, 0), index);
    return mean_of(x, fv_window(plane, rx, ry, shape.width - 2 * rx, shape.height - 2 * ry));
}

static FvValue seen(FvProgram *p, FvImage image, int channel)
{
    return fv_flatten(p, fv_load(p, image)).at[fv_color_count(image) > 1 ? channel : 0];
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage reference = ((const Compare *)args)->reference;
    if (!fv_check_size(x, in, reference, "reference") ||
        !fv_check_colors(x, in, reference, "reference"))
        return in;
    int colors = FV_MAX(fv_color_count(in), fv_color_count(reference));
    FvTones tones = fv_report_tones(x, fv_tones(x, reference));
    double mse = 0, ssim = 0, white = tones.white - tones.black;
    for (int c = 0; c < colors; c++) {
        FvScope scope = fv_scope(x);
        FvProgram *p = fv_program(x);
        FvValue a = seen(p, in, c), b = seen(p, reference, c), gap = fv_sub(p, a, b);
        mse += mean_of(x, fv_map_value(p, fv_floats(x, fv_channel(in, 0)), fv_mul(p, gap, gap)));
        ssim += similarity(p, in, fv_scale(p, a, 1 / white), fv_scale(p, b, 1 / white));
        fv_scope_end(x, scope);
    }
    fv_report_value(x, "mse", FV_FOUND_REAL, mse / colors);
    fv_report_value(x, "psnr", FV_FOUND_REAL, -10 * log10(mse / colors / (white * white)));
    fv_report_value(x, "ssim", FV_FOUND_REAL, ssim / colors);
    return in;
}

const FvOpDef fv_op_compare = {
    .name = "compare",
    .summary = "Reports mse, psnr (null for equal images) and ssim against a reference",
    FV_PARAMS(Compare, params),
    FV_EXAMPLES("median/compare:reference=image"),
    .needs_white = true,
    .measures = true,
    .run = run,
};
