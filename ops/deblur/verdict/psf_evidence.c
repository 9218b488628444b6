#include "ops/deblur/verdict/psf_evidence.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/padding.h"
#include "ops/fourier/response.h"

#define HAZE_UNDER 0.3
#define NOISE_POWER 5e-4 /* of the PSF's: a notch shows no deeper than this */
#define VISIBLE_POWER 3e-3
#define LOWEST_ROUGHNESS 0.02

enum { BINS_PER_RIPPLE = 6, TREND_WIDTH = 4 };
enum { IMAGE, BLUR };
enum { BOTH, IMAGE_ONLY, BLUR_ONLY, SHARP, ONCE, TWICE, SUMS };

static void weigh_shape(FvExec *x, double *features, FvPsf psf)
{
    int count = fv_psf_count(psf);
    double energy = 0, roughness = 0, mirrored = 0;
    for (int i = 0; i < count; i++) {
        double tap = psf.taps[i];
        double left = i % psf.width ? psf.taps[i - 1] : 0;
        double above = i >= psf.width ? psf.taps[i - psf.width] : 0;
        energy += tap * tap;
        roughness += (tap - left) * (tap - left) + (tap - above) * (tap - above);
        mirrored += tap * psf.taps[count - 1 - i];
    }
    features[FV_PSF_AREA] = log(fv_psf_area(psf));
    features[FV_PSF_SIDE] = log(2 * fv_psf_reach(psf) + 1);
    features[FV_PSF_WIDTH] = log(energy / roughness) / 2;
    features[FV_PSF_ELONGATION] = log(log(fv_psf_elongation(psf)) + 0.1);
    features[FV_PSF_COHESION] = fv_psf_cohesion(x, psf);
    features[FV_PSF_HAZE] = fv_psf_haze(psf, HAZE_UNDER);
    features[FV_PSF_LOPSIDEDNESS] = log(1.03 - mirrored / energy);
}

static FvImage smoothed(FvExec *x, FvImage image, int radius)
{
    return fv_box(x, fv_workspace(x, image), image, radius, radius, FV_BORDER_REFLECT);
}

/* The powers of the image's slopes and of the PSF, and the roughness, with frequency 0 halfway
 * down.
 */
static FvImage powers(FvExec *x, FvPsf psf, FvImage gray, double contrast)
{
    FvImage padded = fv_workspace(x, fv_padded_shape(gray, psf.width, psf.height));
    FvImage spectrum = fv_rfft(x, fv_new_spectrum(x, padded), fv_padded_fill(x, padded, gray));
    FvImage transfer = fv_transfer_function(x, psf, padded);
    FvProgram *p = fv_program(x);
    FvValue roughness = fv_laplacian_gain(p, padded);
    FvValue slopes = fv_scale(p, fv_mul(p, roughness, fv_squared_magnitude(p, spectrum, 0)),
                              1 / (contrast * contrast * (double)fv_pixel_count(gray)));
    FvImage shape = fv_shape(spectrum.width, spectrum.height, 3, FV_F32);
    FvImage planes =
        fv_map(p, fv_workspace(x, shape),
               (FvPixel){.at = {slopes, fv_squared_magnitude(p, transfer, 0), roughness}});
    return fv_extend(x, fv_workspace(x, shape), planes, 0, shape.height / 2, FV_BORDER_WRAP);
}

/* A shake cuts notches into the spectrum, which no soft subject has. So the ripples of the two log
 * spectra are compared, where the PSF lets enough through. */
static void weigh_spectrum(FvExec *x, double *features, FvPsf psf, FvImage gray, double contrast)
{
    FvImage planes = powers(x, psf, gray, contrast), pair = planes;
    pair.channels = 2;
    int radius = FV_CLAMP(planes.height / (BINS_PER_RIPPLE * psf.width), 1, 16);
    FvImage logs = smoothed(x, pair, radius);
    FvProgram *p = fv_program(x);
    fv_map(p, logs,
           (FvPixel){.at = {fv_log(p, fv_max(p, fv_sample(p, logs, IMAGE), fv_const(p, 1e-9))),
                            fv_log(p, fv_affine(p, fv_sample(p, logs, BLUR), 1, NOISE_POWER))}});
    FvImage trends = smoothed(x, logs, TREND_WIDTH * radius);

    p = fv_program(x);
    FvValue image = fv_sub(p, fv_sample(p, logs, IMAGE), fv_sample(p, trends, IMAGE));
    FvValue blur = fv_sub(p, fv_sample(p, logs, BLUR), fv_sample(p, trends, BLUR));
    FvValue passed = fv_exp(p, fv_sample(p, trends, BLUR)), roughness = fv_sample(p, planes, 2);
    FvValue weight = fv_div(p, passed, fv_affine(p, passed, 1, VISIBLE_POWER));
    weight = fv_div(p, fv_mul(p, weight, weight),
                    fv_sqrt(p, fv_affine(p, roughness, 1, LOWEST_ROUGHNESS)));
    /* A sharp photo's slopes have about the same power at every frequency. */
    FvValue sharp = fv_exp(p, fv_scale(p, roughness, -FV_SLOPE_SIGMA * FV_SLOPE_SIGMA));
    FvValue power = fv_sample(p, planes, BLUR), once = fv_mul(p, sharp, power);
    FvPixel terms = {.at = {
                         [BOTH] = fv_mul(p, weight, fv_mul(p, image, blur)),
                         [IMAGE_ONLY] = fv_mul(p, weight, fv_mul(p, image, image)),
                         [BLUR_ONLY] = fv_mul(p, weight, fv_mul(p, blur, blur)),
                         [SHARP] = sharp,
                         [ONCE] = once,
                         [TWICE] = fv_mul(p, once, power),
                     }};
    FvImage all =
        fv_map(p, fv_workspace(x, fv_shape(pair.width, pair.height, SUMS, FV_F32)), terms);
    const double *means = fv_read(x, fv_moment(fv_moments(x, all), FV_MOMENT_MEAN));
    if (!means)
        return;
    features[FV_NOTCH_MATCH] = means[BOTH] / sqrt(means[IMAGE_ONLY] * means[BLUR_ONLY] + 1e-12);
    features[FV_NOTCH_WEIGHT] = features[FV_NOTCH_MATCH] * exp(features[FV_PSF_SIDE] / 2);
    features[FV_FIRST_LOSS] = log(means[SHARP] / means[ONCE]) / 2;
    features[FV_SECOND_LOSS] = log(means[ONCE] / means[TWICE]) / 2;
}

void fv_weigh_psf(FvExec *x, double features[FV_PSF_FEATURES], FvPsf psf, FvImage gray,
                  double contrast)
{
    FvScope scope = fv_scope(x);
    if (fv_is_live(x))
        weigh_shape(x, features, psf);
    weigh_spectrum(x, features, psf, gray, contrast);
    fv_scope_end(x, scope);
}
