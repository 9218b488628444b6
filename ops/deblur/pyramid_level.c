#include "ops/deblur/pyramid_level.h"

#include "ops/deblur/padding.h"

#include <string.h>

/* Of the PSF's reach. An edge closer to the frame than this has lost much of its blur. */
#define RIM 0.5

static FvImage new_gradient(FvExec *x, FvImage padded)
{
    return fv_workspace(x, fv_shape(padded.width, padded.height, 2, FV_F32));
}

/* 1 where a forward difference lies at least `margin` pixels within the image, and else 0. */
static FvValue within(FvProgram *p, FvImage image, int margin)
{
    FvImage inner = fv_resized(image, image.width - 1 - margin, image.height - 1 - margin);
    FvValue past = fv_greater(p, fv_min(p, fv_column(p), fv_row(p)), fv_const(p, margin - 1));
    return fv_mul(p, past, fv_padded_inside(p, inner));
}

FvPyramidLevel fv_pyramid_level(FvExec *x, FvImage gray, double contrast, double zoom, int side)
{
    FvImage shape = fv_resized(gray, (int)(gray.width / zoom), (int)(gray.height / zoom));
    FvSampling sampling = {0, zoom, FV_FILTER_LINEAR};
    FvPyramidLevel level = {.image = fv_resample(x, fv_floats(x, shape), gray, sampling, sampling)};

    FvProgram *p = fv_program(x);
    fv_map_value(p, level.image, fv_scale(p, fv_sample(p, level.image, 0), 1 / contrast));
    FvImage padded = fv_padded_shape(level.image, side, side);
    level.observed = fv_padded_fill(x, fv_workspace(x, padded), level.image);
    level.spectrum = fv_rfft(x, fv_new_spectrum(x, padded), level.observed);
    level.roughness = fv_paired_gain(p, padded, fv_laplacian_gain(p, padded));

    FvPixel slopes = {.shape = new_gradient(x, padded)};
    for (int down = 0; down < 2; down++)
        slopes.at[down] = fv_mul(p, within(p, level.image, 0),
                                 fv_difference(p, level.observed, 0, !down, down, 0, 0));
    level.slopes = fv_rfft(x, fv_new_spectrum(x, slopes.shape), fv_map(p, slopes.shape, slopes));
    return level;
}

FvPixel fv_edge(FvProgram *p, FvPrediction prediction, int dx, int dy)
{
    FvValue across = fv_difference(p, prediction.latent, 0, 1, 0, dx, dy);
    FvValue down = fv_difference(p, prediction.latent, 0, 0, 1, dx, dy);
    FvValue steep = fv_greater(p, fv_mul_add(p, across, across, fv_mul(p, down, down)),
                               fv_const(p, prediction.threshold * prediction.threshold));
    return (FvPixel){.at = {fv_mul(p, steep, across), fv_mul(p, steep, down)}};
}

static FvImage trusted_edges(FvExec *x, const FvPyramidLevel *level, FvPrediction prediction,
                             int reach)
{
    FvProgram *p = fv_program(x);
    FvValue trust = within(p, level->image, (int)(RIM * (reach - 2)));
    FvPixel edge = fv_edge(p, prediction, 0, 0);
    for (int c = 0; c < 2; c++)
        edge.at[c] = fv_mul(p, edge.at[c], trust);
    return fv_map(p, new_gradient(x, level->observed), edge);
}

/* dst = scale * conj(edges) * other, summed over both directions. */
static void cross_spectrum(FvExec *x, FvImage dst, FvImage edges, FvImage other, double scale)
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
    fv_map(p, fv_both_parts(dst, 0),
           (FvPixel){.at = {fv_scale(p, real, scale), fv_scale(p, imaginary, scale)}});
}

FvNormalEquations fv_normal_equations(FvExec *x, const FvPyramidLevel *level,
                                      FvPrediction prediction, int reach)
{
    FvImage planes = trusted_edges(x, level, prediction, reach);
    FvImage edges = fv_rfft(x, fv_new_spectrum(x, planes), planes);
    FvImage products = fv_new_spectrum(x, planes);
    double scale = 1 / (double)fv_pixel_count(planes);
    cross_spectrum(x, fv_channel(products, 0), edges, edges, scale);
    cross_spectrum(x, fv_channel(products, 1), edges, level->slopes, scale);
    fv_irfft(x, planes, products);

    int lags = 4 * reach + 1;
    FvImage near = fv_workspace(x, fv_resized(planes, lags, lags));
    const double *values =
        fv_read(x, fv_extend(x, near, planes, 2 * reach, 2 * reach, FV_BORDER_WRAP));
    FvNormalEquations equations = {fv_psf_blank(x, lags, lags), fv_psf_blank(x, lags, lags)};
    size_t count = fv_pixel_count(near);
    if (values && equations.edges.taps && equations.target.taps) {
        memcpy(equations.edges.taps, values, count * sizeof *values);
        memcpy(equations.target.taps, values + count, count * sizeof *values);
    }
    return equations;
}
