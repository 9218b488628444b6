#include "ops/deblur/verdict/cell_evidence.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/quantile.h"
#include "ops/deblur/light.h"
#include "ops/deblur/padding.h"
#include "ops/deblur/verdict/psf_evidence.h"
#include "ops/linear/gaussian.h"

#define LEAST_RMS 5e-4 /* of the contrast */
#define UNCHANGED 1e-5 /* likewise */
#define RIM 0.35 /* of the PSF's side: nearer the frame, light from beyond it spoils the fit */

enum { LEAST_CELL = 16, MOST_CELLS = 1200, CELLS_PER_PSF = 3 };
enum { IMAGE, RESTORED };
enum {
    CHANGE,
    MISFIT,
    OLD_ENERGY,
    NEW_ENERGY,
    OLD_SLOPE,
    NEW_SLOPE,
    BLURRED_ENERGY,
    EXCESS,
    CLIPPED,
    INNER,
    MEANS
};

/* The level of the colors' joint light, since only that blurs as they do. Holes are filled from
 * `whole`. */
static FvValue luminance(FvProgram *p, FvImage image, FvImage whole, double gamma)
{
    if (gamma == 1 || fv_color_count(image) != 3)
        return fv_finite_or(p, fv_load_luma(p, image), fv_load_luma(p, whole));
    FvPixel pixel = fv_load(p, image);
    for (int c = 0; c < 3; c++)
        pixel.at[c] = fv_light_of(p, fv_finite_or(p, pixel.at[c], fv_sample(p, whole, c)), gamma);
    return fv_level_of(p, fv_luma(p, pixel), gamma);
}

/* The two lumas as channels, with a contrast of 1. */
static FvImage lumas(FvExec *x, FvImage image, FvImage restored, double gamma, double contrast)
{
    FvProgram *p = fv_program(x);
    FvValue before = luminance(p, image, restored, gamma);
    FvValue after = luminance(p, restored, restored, gamma);
    return fv_map(
        p, fv_floats(x, fv_shape(image.width, image.height, 2, FV_F32)),
        (FvPixel){.at = {fv_scale(p, before, 1 / contrast), fv_scale(p, after, 1 / contrast)}});
}

static FvImage blurred(FvExec *x, FvImage image, FvPsf psf)
{
    FvImage padded = fv_workspace(x, fv_padded_shape(image, psf.width, psf.height));
    int left = psf.width / 2, top = psf.height / 2;
    FvScope scope = fv_scope(x);
    fv_extend(x, padded, image, left, top, FV_BORDER_NEAREST);
    fv_fourier_filter(x, padded, padded, fv_new_spectrum(x, padded),
                      fv_transfer_function(x, psf, padded), false,
                      1 / (double)fv_pixel_count(padded));
    fv_scope_end(x, scope);
    return fv_window(padded, left, top, image.width, image.height);
}

static FvImage smoothed(FvExec *x, FvImage pair)
{
    return fv_gaussian(x, fv_floats(x, pair), pair, FV_SLOPE_SIGMA, FV_BORDER_NEAREST);
}

static FvImage blurred_as_light(FvExec *x, FvImage pair, FvPsf psf, double gamma, double contrast)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, pair);
    for (int c = 0; c < pair.channels; c++)
        pixel.at[c] = fv_light_of(p, fv_scale(p, pixel.at[c], contrast), gamma);
    FvImage light = blurred(x, fv_map(p, fv_floats(x, pair), pixel), psf);
    for (int c = 0; c < pair.channels; c++)
        pixel.at[c] = fv_scale(p, fv_level_of(p, fv_sample(p, light, c), gamma), 1 / contrast);
    return fv_map(p, light, pixel);
}

static FvValue inner(FvProgram *p, FvImage image, int margin)
{
    FvValue past = fv_greater(p, fv_min(p, fv_column(p), fv_row(p)), fv_const(p, margin - 1));
    return fv_mul(
        p, past,
        fv_padded_inside(p, fv_resized(image, image.width - margin, image.height - margin)));
}

static FvValue square(FvProgram *p, FvValue value)
{
    return fv_mul(p, value, value);
}

static FvValue slope_energy(FvProgram *p, FvImage planes, int channel)
{
    return fv_add(p, square(p, fv_rise(p, planes, channel, 1, 0, FV_BORDER_NEAREST)),
                  square(p, fv_rise(p, planes, channel, 0, 1, FV_BORDER_NEAREST)));
}

static FvImage products(FvExec *x, FvImage image, FvImage restored, FvPsf psf, double gamma,
                        FvImageStats stats)
{
    FvImage pair = lumas(x, image, restored, gamma, stats.contrast);
    FvImage smooth = smoothed(x, pair);
    /* Smoothing levels before they become light would darken every sharp edge. */
    FvImage again = gamma == 1 ? blurred(x, smooth, psf)
                               : smoothed(x, blurred_as_light(x, pair, psf, gamma, stats.contrast));

    FvProgram *p = fv_program(x);
    FvValue zero = fv_const(p, 0), is_inner = inner(p, image, (int)(RIM * psf.width));
    FvValue before = fv_sample(p, pair, IMAGE), after = fv_sample(p, pair, RESTORED);
    FvValue misfit = fv_sub(p, fv_sample(p, again, RESTORED), fv_sample(p, smooth, IMAGE));
    FvValue change = square(p, fv_sub(p, after, before));
    /* Lights that kept their pixels were not restored, and say nothing of the PSF. */
    misfit = fv_mul(p, misfit, fv_greater(p, change, fv_const(p, UNCHANGED * UNCHANGED)));
    FvValue old_energy = slope_energy(p, smooth, IMAGE);
    FvValue new_energy = slope_energy(p, smooth, RESTORED);
    FvValue ceiling = fv_const(p, stats.ceiling / stats.contrast);
    FvPixel pixel = {
        .at = {
            [CHANGE] = change,
            [MISFIT] = fv_mul(p, is_inner, square(p, misfit)),
            [OLD_ENERGY] = old_energy,
            [NEW_ENERGY] = new_energy,
            [OLD_SLOPE] = fv_sqrt(p, old_energy),
            [NEW_SLOPE] = fv_sqrt(p, new_energy),
            [BLURRED_ENERGY] = slope_energy(p, again, IMAGE),
            [EXCESS] = square(p, fv_max(p, fv_sub(p, fv_min(p, before, zero), after), zero)),
            [CLIPPED] = fv_greater(p, before, fv_scale(p, ceiling, 0.9)),
            [INNER] = is_inner,
        }};
    return fv_map(p, fv_floats(x, fv_shape(image.width, image.height, MEANS, FV_F32)), pixel);
}

static double usual_misfit(FvExec *x, const FvCells *cells)
{
    int total = cells->columns * cells->rows, count = 0;
    double *sorted = fv_host_scratch(x, total * sizeof *sorted);
    if (!sorted || !cells->means)
        return 0;
    for (int i = 0; i < total; i++)
        if (cells->means[INNER * total + i] > 0.99)
            sorted[count++] = cells->means[MISFIT * total + i];
    return fv_quantile(fv_sort(sorted, count), count, 0.5);
}

FvCells fv_compare_cells(FvExec *x, FvImage image, FvImage restored, FvPsf psf, double gamma,
                         FvImageStats stats)
{
    double side = fmax(LEAST_CELL, sqrt((double)fv_pixel_count(image) / MOST_CELLS));
    if (fv_is_live(x))
        side = fmax(side, (double)psf.width / CELLS_PER_PSF);
    FvCells cells = {FV_MAX((int)(image.width / side), 1), FV_MAX((int)(image.height / side), 1),
                     .reach = FV_MAX((int)ceil(psf.width / side), 2)};
    FvScope scope = fv_scope(x);
    FvImage means =
        fv_averaged(x, products(x, image, restored, psf, gamma, stats), cells.columns, cells.rows);
    cells.means = fv_read(x, fv_scope_keep(x, scope, means));
    cells.usual_misfit = usual_misfit(x, &cells);
    return cells;
}

static double log_ratio(double energy, double other)
{
    return log((energy + LEAST_RMS * LEAST_RMS) / (other + LEAST_RMS * LEAST_RMS)) / 2;
}

void fv_weigh_cells(double features[FV_CELL_FEATURES], const FvCells *cells, int index, int radius)
{
    int column = index % cells->columns, row = index / cells->columns;
    int left = FV_MAX(column - radius, 0), right = FV_MIN(column + radius + 1, cells->columns);
    int top = FV_MAX(row - radius, 0), bottom = FV_MIN(row + radius + 1, cells->rows);
    double m[MEANS] = {0};
    for (int mean = 0; mean < MEANS; mean++) {
        for (int j = top; j < bottom; j++)
            for (int i = left; i < right; i++)
                m[mean] += cells->means[(mean * cells->rows + j) * cells->columns + i];
        m[mean] = fmax(m[mean], 0) / ((right - left) * (bottom - top));
    }
    double misfit = m[MISFIT] + (1 - m[INNER]) * cells->usual_misfit;
    features[FV_CHANGE] = log_ratio(m[CHANGE], 1);
    features[FV_MISFIT] = log_ratio(misfit, cells->usual_misfit);
    features[FV_MISFIT_SHARE] = log_ratio(misfit, m[CHANGE]);
    features[FV_SLOPES] = log_ratio(m[OLD_ENERGY], 1);
    features[FV_STEEPENING] = log_ratio(m[NEW_ENERGY], m[OLD_ENERGY]);
    features[FV_RIPPLING] = log_ratio(m[NEW_SLOPE] * m[NEW_SLOPE], m[OLD_SLOPE] * m[OLD_SLOPE]);
    features[FV_FOCUSING] = log(fmax(features[FV_STEEPENING] - features[FV_RIPPLING] + 0.03, 0.01));
    features[FV_SOFTENING] = log_ratio(m[OLD_ENERGY], m[BLURRED_ENERGY]);
    features[FV_EXCESS] = log(sqrt(m[EXCESS] / (m[CHANGE] + LEAST_RMS * LEAST_RMS)) + 0.01);
    features[FV_CLIPPED_SHARE] = cbrt(m[CLIPPED]);
    features[FV_INNER_SHARE] = m[INNER];
}
