/* Phase correlation. A Gaussian taper on the spectrum makes the peak a Gaussian too, so that a
 * parabola through the logarithms around it finds its top between the pixels. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/search.h"
#include "ops/fourier/response.h"
#include "ops/fourier/taper.h"
#include "ops/op.h"

#include <stdlib.h>

#define TAPER_SIGMA 0.12 /* cycles a pixel */
#define NOISE_FLOOR 1e-3 /* of the mean cross power; weaker frequencies count for less */

typedef struct {
    FvImage reference;
} Register;

static const FvParam params[] = {
    FV_IMAGE(Register, reference, FV_PLAIN, "The same scene, at the same size"),
};

static FvImage tapered_spectrum(FvExec *x, FvImage image, FvImage padded)
{
    FvImage spectrum = fv_workspace(x, fv_half_spectrum(padded));
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    /* Without the taper, the two frames would match at a shift of 0. */
    fv_map_padded(p, padded, (FvPixel){image, {fv_tapered_luma(p, image, 1.0 / 8)}});
    fv_scope_end(x, scope);
    return fv_rfft(x, spectrum, padded);
}

static void whiten(FvExec *x, FvImage cross, FvImage padded)
{
    FvProgram *p = fv_program(x);
    FvImage gains = fv_workspace(x, fv_retyped(cross, FV_F32));
    fv_map_value(p, gains, fv_sqrt(p, fv_squared_magnitude(p, cross, 0)));
    FvValue mean = fv_sample(p, fv_moment(fv_moments(x, gains), FV_MOMENT_MEAN), 0);
    FvValue strength = fv_add(p, fv_sample(p, gains, 0), fv_affine(p, mean, NOISE_FLOOR, 1e-30));

    FvValue u = fv_frequency(p, fv_column(p), padded.width),
            v = fv_frequency(p, fv_row(p), padded.height);
    FvValue squared = fv_mul_add(p, u, u, fv_mul(p, v, v));
    FvValue taper = fv_exp(p, fv_scale(p, squared, -0.5 / (TAPER_SIGMA * TAPER_SIGMA)));
    fv_filter_spectrum(x, cross, cross, fv_map_value(p, gains, fv_div(p, taper, strength)), false,
                       1);
}

/* The top of the paraboloid through the logarithms of 3 by 3 samples, from the middle one. */
static FvPoint subpixel_peak(const double *samples)
{
    double z[9];
    for (int i = 0; i < 9; i++)
        z[i] = log(samples[i]);
    double slope_x = (z[5] - z[3]) / 2, slope_y = (z[7] - z[1]) / 2;
    /* Along an axis where nothing changes, as y in a signal, the slight bend keeps the middle. */
    double xx = z[3] - 2 * z[4] + z[5] - 1e-4, yy = z[1] - 2 * z[4] + z[7] - 1e-4;
    double xy = (z[0] - z[2] - z[6] + z[8]) / 4, determinant = xx * yy - xy * xy;
    FvPoint top = {(xy * slope_y - yy * slope_x) / determinant,
                   (xy * slope_x - xx * slope_y) / determinant};
    return fabs(top.x) <= 1 && fabs(top.y) <= 1 ? top : (FvPoint){0, 0};
}

static int signed_shift(int index, int period)
{
    return index > period / 2 ? index - period : index;
}

static FvPoint find_shift(FvExec *x, FvImage image, FvImage reference)
{
    FvScope scope = fv_scope(x);
    int width = fv_fft_length(FV_MAX(image.width, 2)), height = fv_fft_length(image.height);
    FvImage padded = fv_workspace(x, fv_shape(width, height, 1, FV_F32));
    FvImage cross = tapered_spectrum(x, image, padded);
    fv_filter_spectrum(x, cross, cross, tapered_spectrum(x, reference, padded), true,
                       1 / (double)fv_pixel_count(image));
    whiten(x, cross, padded);

    FvPeak peak = fv_find_peak(x, fv_irfft(x, padded, cross));
    FvImage around = fv_workspace(x, fv_shape(3, 3, 1, FV_F32));
    const double *samples =
        fv_read(x, fv_extend(x, around, padded, 1 - peak.x, 1 - peak.y, FV_BORDER_WRAP));
    FvPoint top = samples ? subpixel_peak(samples) : (FvPoint){0, 0};
    fv_scope_end(x, scope);
    return (FvPoint){signed_shift(peak.x, width) + top.x, signed_shift(peak.y, height) + top.y};
}

/* What an image that lies this far right and down shares with the other. */
static FvImage overlap(FvImage image, int dx, int dy)
{
    return fv_window(image, FV_MAX(dx, 0), FV_MAX(dy, 0), image.width - abs(dx),
                     image.height - abs(dy));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage reference = ((const Register *)args)->reference;
    if (!fv_check_size(x, in, reference, "reference"))
        return in;
    /* What only one of them shows pulls the peak aside, so look again at what they share. */
    FvPoint rough = find_shift(x, in, reference);
    int dx = (int)FV_CLAMP(round(rough.x), 1 - in.width, in.width - 1);
    int dy = (int)FV_CLAMP(round(rough.y), 1 - in.height, in.height - 1);
    FvPoint rest = find_shift(x, overlap(in, dx, dy), overlap(reference, -dx, -dy));
    fv_report_value(x, "dx", FV_FOUND_REAL, dx + rest.x);
    fv_report_value(x, "dy", FV_FOUND_REAL, dy + rest.y);
    return in;
}

const FvOpDef fv_op_register = {
    .name = "register",
    .summary = "Reports dx and dy by phase correlation: how far the image lies right of and below "
               "the reference",
    FV_PARAMS(Register, params),
    FV_EXAMPLES("gaussian/register:reference=image"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
