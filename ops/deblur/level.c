#include "ops/deblur/level.h"

#include "ops/deblur/torus.h"

#include <string.h>

#define WHITENING 0.0
#define MARGIN 0.0
#define CLIP_REACH 0.0
#define CUBIC 0

static FvImage shrunk(FvExec *x, FvImage gray, double zoom, double contrast)
{
    FvImage shape = fv_resized(gray, (int)(gray.width / zoom), (int)(gray.height / zoom));
    FvSampling sampling = {0, zoom, CUBIC ? FV_FILTER_CUBIC : FV_FILTER_LINEAR};
    FvImage picture = fv_resample(x, fv_floats(x, shape), gray, sampling, sampling);
    FvProgram *p = fv_program(x);
    return fv_map_value(p, picture, fv_scale(p, fv_sample(p, picture, 0), 1 / contrast));
}

static FvImage new_gradient(FvExec *x, FvImage torus)
{
    return fv_workspace(x, fv_shape(torus.width, torus.height, 2, FV_F32));
}

static FvValue within(FvProgram *p, FvImage picture, int margin)
{
    FvImage inner = fv_resized(picture, picture.width - 1 - margin, picture.height - 1 - margin);
    FvValue past = fv_greater(p, fv_min(p, fv_column(p), fv_row(p)), fv_const(p, margin - 1));
    return fv_mul(p, past, fv_torus_inside(p, inner));
}

static FvImage trusted_area(FvExec *x, const FvLevel *level, int side, double ceiling)
{
    FvProgram *p = fv_program(x);
    FvValue trust = within(p, level->picture, (int)(MARGIN * side));
    if (isfinite(ceiling) && CLIP_REACH > 0) {
        int reach = 1 + (int)(CLIP_REACH * side);
        FvValue clipped = fv_greater(p, fv_sample(p, level->observed, 0), fv_const(p, ceiling));
        FvImage near = fv_box(x, fv_workspace(x, level->observed),
                              fv_map_value(p, fv_workspace(x, level->observed), clipped), reach,
                              reach, FV_BORDER_ZERO);
        trust = fv_mul(p, trust, fv_greater(p, fv_const(p, 1e-5), fv_sample(p, near, 0)));
    }
    return fv_map_value(p, fv_workspace(x, level->observed), trust);
}

FvLevel fv_level(FvExec *x, FvImage gray, double zoom, int side, double contrast, double ceiling)
{
    FvLevel level = {.picture = shrunk(x, gray, zoom, contrast)};
    FvImage torus = fv_torus_shape(level.picture, (FvPsf){NULL, side, side});
    level.observed = fv_torus_fill(x, fv_workspace(x, torus), level.picture);
    level.spectrum = fv_rfft(x, fv_new_spectrum(x, torus), level.observed);
    level.trusted = trusted_area(x, &level, side, ceiling / contrast);

    FvProgram *p = fv_program(x);
    level.roughness = fv_paired_gain(p, torus, fv_roughness(p, torus));
    FvPixel slopes = {.shape = new_gradient(x, torus)};
    for (int down = 0; down < 2; down++)
        slopes.at[down] = fv_mul(p, within(p, level.picture, 0),
                                 fv_difference(p, level.observed, 0, !down, down, 0, 0));
    level.slopes = fv_rfft(x, fv_new_spectrum(x, slopes.shape), fv_map(p, slopes.shape, slopes));
    return level;
}

FvPixel fv_edge(FvProgram *p, FvImage latent, double threshold, int dx, int dy)
{
    FvValue across = fv_difference(p, latent, 0, 1, 0, dx, dy);
    FvValue down = fv_difference(p, latent, 0, 0, 1, dx, dy);
    FvValue steep = fv_greater(p, fv_mul_add(p, across, across, fv_mul(p, down, down)),
                               fv_const(p, threshold * threshold));
    return (FvPixel){.at = {fv_mul(p, steep, across), fv_mul(p, steep, down)}};
}

/* dst = the sum over both directions of conj(edges) * other, scaled for the inverse transform. */
static void cross_spectrum(FvExec *x, const FvLevel *level, FvImage dst, FvImage edges,
                           FvImage other)
{
    FvProgram *p = fv_program(x);
    FvValue real = fv_const(p, 0), imaginary = real;
    for (int c = 0; c < 2; c++) {
        FvValue a = fv_sample(p, fv_real_part(edges), c);
        FvValue b = fv_sample(p, fv_imaginary_part(edges), c);
        FvValue u = fv_sample(p, fv_real_part(other), c);
        FvValue v = fv_sample(p, fv_imaginary_part(other), c);
        real = fv_mul_add(p, a, u, fv_mul_add(p, b, v, real));
        imaginary = fv_sub(p, fv_mul_add(p, a, v, imaginary), fv_mul(p, b, u));
    }
    FvValue roughness = fv_sample(p, fv_real_part(fv_planar(dst, level->roughness.data)), 0);
    double scale = 1 / (double)fv_pixel_count(level->observed);
    FvValue weight = fv_mul_add(p, roughness, fv_const(p, WHITENING * scale), fv_const(p, scale));
    fv_map(p, fv_both_parts(dst, 0),
           (FvPixel){.at = {fv_mul(p, real, weight), fv_mul(p, imaginary, weight)}});
}

FvEvidence fv_gather_evidence(FvExec *x, const FvLevel *level, FvPrediction prediction, int side)
{
    FvProgram *p = fv_program(x);
    FvPixel edge = fv_edge(p, prediction.latent, prediction.threshold, 0, 0);
    for (int c = 0; c < 2; c++)
        edge.at[c] = fv_mul(p, edge.at[c], fv_sample(p, level->trusted, 0));
    FvImage planes = fv_map(p, new_gradient(x, level->observed), edge);
    FvImage edges = fv_rfft(x, fv_new_spectrum(x, planes), planes);

    FvImage products = fv_new_spectrum(x, planes);
    cross_spectrum(x, level, fv_channel(products, 0), edges, edges);
    cross_spectrum(x, level, fv_channel(products, 1), edges, level->slopes);
    fv_irfft(x, planes, products);

    int lags = 2 * side - 1;
    FvImage near = fv_workspace(x, fv_resized(planes, lags, lags));
    const double *values =
        fv_read(x, fv_extend(x, near, planes, side - 1, side - 1, FV_BORDER_WRAP));
    FvEvidence evidence = {fv_psf_blank(x, lags, lags), fv_psf_blank(x, lags, lags)};
    size_t count = fv_pixel_count(near);
    if (values && evidence.edges.taps && evidence.target.taps) {
        memcpy(evidence.edges.taps, values, count * sizeof *values);
        memcpy(evidence.target.taps, values + count, count * sizeof *values);
    }
    return evidence;
}
