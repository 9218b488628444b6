#include "ops/deblur/light.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/padding.h"
#include "ops/fourier/response.h"

#define CAMERA_GAMMA 2.4
#define TOE 0.055 /* keeps the curve from being flat at black, as in sRGB */
#define SMOOTHING 0.003

static double black(double gamma)
{
    return pow(TOE, gamma);
}

static double span(double gamma)
{
    return pow(1 + TOE, gamma) - black(gamma);
}

static FvValue raised(FvProgram *p, FvValue level, double power)
{
    return fv_pow(p, fv_add(p, fv_max(p, level, fv_const(p, 0)), fv_const(p, TOE)),
                  fv_const(p, power));
}

FvValue fv_light_of(FvProgram *p, FvValue level, double gamma)
{
    if (gamma == 1)
        return level;
    return fv_affine(p, raised(p, level, gamma), 1 / span(gamma), -black(gamma) / span(gamma));
}

FvValue fv_level_of(FvProgram *p, FvValue light, double gamma)
{
    if (gamma == 1)
        return light;
    light = fv_affine(p, fv_max(p, light, fv_const(p, 0)), span(gamma), black(gamma));
    return fv_sub(p, fv_pow(p, light, fv_const(p, 1 / gamma)), fv_const(p, TOE));
}

FvValue fv_light_per_level(FvProgram *p, FvValue level, double gamma)
{
    return fv_scale(p, raised(p, level, gamma - 1), gamma / span(gamma));
}

/* Wiener's filter for the PSF, of each channel. */
static FvImage inverse_filtered(FvExec *x, FvImage padded, FvPsf psf)
{
    FvImage transfer = fv_transfer_function(x, psf, padded);
    FvProgram *p = fv_program(x);
    FvValue power = fv_mul_add(p, fv_laplacian_gain(p, padded), fv_const(p, SMOOTHING),
                               fv_squared_magnitude(p, transfer, 0));
    FvImage parts = fv_both_parts(transfer, 0);
    fv_map(p, parts,
           (FvPixel){.at = {fv_div(p, fv_sample(p, parts, 0), power),
                            fv_div(p, fv_sample(p, parts, 1), power)}});
    return fv_fourier_filter(x, fv_workspace(x, padded), padded, fv_new_spectrum(x, padded),
                             transfer, true, 1 / (double)fv_pixel_count(padded));
}

/* Under the wrong gamma, every strong edge leaves ghosts along the path of the shake. */
double fv_find_gamma(FvExec *x, FvImage gray, FvPsf psf)
{
    const double gammas[] = {1, CAMERA_GAMMA};
    FvScope scope = fv_scope(x);
    FvImage pair = fv_floats(x, fv_shape(gray.width, gray.height, FV_COUNT(gammas), FV_F32));
    FvProgram *p = fv_program(x);
    FvValue level = fv_sample(p, gray, 0);
    FvPixel pixel = {.shape = pair};
    for (int c = 0; c < FV_COUNT(gammas); c++)
        pixel.at[c] = fv_light_of(p, level, gammas[c]);
    FvImage padded = fv_workspace(x, fv_padded_shape(pair, psf.width, psf.height));
    FvImage sharp = fv_padded_view(
        inverse_filtered(x, fv_padded_fill(x, padded, fv_map(p, pair, pixel)), psf), pair);

    for (int c = 0; c < FV_COUNT(gammas); c++) {
        FvValue slope = fv_hypot(p, fv_difference(p, sharp, c, 1, 0, 0, 0),
                                 fv_difference(p, sharp, c, 0, 1, 0, 0));
        pixel.at[c] = fv_sqrt(p, fv_div(p, slope, fv_light_per_level(p, level, gammas[c])));
    }
    int rim = FV_MIN(psf.width / 2 + 1, FV_MIN(pair.width, pair.height) / 4);
    FvImage inner =
        fv_window(fv_map(p, pair, pixel), rim, rim, pair.width - 2 * rim, pair.height - 2 * rim);
    const double *slopes = fv_read(x, fv_moment(fv_moments(x, inner), FV_MOMENT_MEAN));
    bool is_light = !slopes || slopes[1] < slopes[0];
    fv_scope_end(x, scope);
    return gammas[is_light];
}
