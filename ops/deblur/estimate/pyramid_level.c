#include "ops/deblur/estimate/pyramid_level.h"

#include "ops/deblur/padding.h"

FvImage fv_stacked(FvImage planes)
{
    return fv_planar(fv_shape(planes.width, planes.height * planes.channels, 1, planes.type),
                     planes.data);
}

FvValue fv_stack_at(FvProgram *p, FvImage planes, int dx, int dy)
{
    return dx || dy ? fv_neighbor(p, fv_stacked(planes), 0, dx, dy, FV_BORDER_WRAP)
                    : fv_sample(p, fv_stacked(planes), 0);
}

FvValue fv_within(FvProgram *p, const FvPyramidLevel *level, int before, int after)
{
    FvValue row = fv_sample(p, level->rows, FV_OWN_ROW), column = fv_column(p);
    FvValue ahead = fv_min(p, fv_sub(p, fv_const(p, level->image.width - after), column),
                           fv_sub(p, fv_const(p, level->image.height - after), row));
    FvValue behind = fv_sub(p, fv_min(p, row, column), fv_const(p, before - 1));
    return fv_greater(p, fv_min(p, ahead, behind), fv_const(p, 0));
}

FvImage fv_shrunk(FvExec *x, FvImage gray, double zoom)
{
    FvImage shape =
        fv_resized(gray, FV_MAX((int)(gray.width / zoom), 1), FV_MAX((int)(gray.height / zoom), 1));
    FvSampling sampling = {0, zoom, FV_FILTER_LINEAR};
    return fv_resample(x, fv_floats(x, shape), gray, sampling, sampling);
}

void fv_set_priors(FvExec *x, FvPyramidLevel *level, const FvLatentPrior *priors)
{
    int height = level->observed.height, total = height * level->observed.channels;
    FvImage shape = fv_shape(1, total, FV_ROW_VALUES, FV_F32);
    float *values = fv_host_scratch(x, fv_image_bytes(shape));
    level->has_pages = false;
    for (int row = 0; values && row < total; row++) {
        FvLatentPrior prior = priors[row / height];
        const double own[] = {row % height, prior.scale * prior.scale,
                              prior.cost,   prior.paper,
                              prior.ink,    prior.binding};
        for (int i = 0; i < FV_ROW_VALUES; i++)
            values[i * total + row] = (float)own[i];
        level->has_pages |= prior.binding > 0;
    }
    level->rows = fv_upload(x, fv_planar(shape, values));
}

FvPyramidLevel fv_pyramid_level(FvExec *x, FvImage gray, double contrast, double zoom, int side,
                                const FvLatentPrior *priors, int count)
{
    FvPyramidLevel level = {.image = fv_shrunk(x, gray, zoom)};
    FvProgram *p = fv_program(x);
    fv_map_value(p, level.image, fv_scale(p, fv_sample(p, level.image, 0), 1 / contrast));

    FvImage padded = fv_padded_shape(level.image, side, side);
    level.observed = fv_workspace(x, fv_shape(padded.width, padded.height, count, FV_F32));
    FvScope scope = fv_scope(x);
    fv_extend(x, fv_stacked(level.observed),
              fv_padded_fill(x, fv_workspace(x, padded), level.image), 0, 0, FV_BORDER_WRAP);
    fv_scope_end(x, scope);
    level.spectrum = fv_rfft(x, fv_new_spectrum(x, level.observed), level.observed);
    level.roughness =
        fv_map_value(p, fv_workspace(x, fv_retyped(fv_stacked(level.spectrum), FV_F32)),
                     fv_laplacian_gain(p, padded));
    fv_set_priors(x, &level, priors);
    return level;
}

FvImage fv_transfer_functions(FvExec *x, const FvPyramidLevel *level, const FvPsf *psfs)
{
    int side = psfs[0].width;
    FvImage shape = fv_shape(side, side, level->observed.channels, FV_F32);
    float *taps = fv_host_scratch(x, fv_image_bytes(shape));
    for (int c = 0; taps && c < shape.channels; c++)
        for (int i = 0; i < fv_psf_count(psfs[c]); i++)
            taps[c * side * side + i] = (float)psfs[c].taps[i];
    return fv_kernel_spectra(x, fv_upload(x, fv_planar(shape, taps)), level->observed);
}

FvImage fv_reblurred(FvExec *x, FvImage latent, FvImage transfer)
{
    FvImage reblurred = fv_workspace(x, latent);
    FvScope scope = fv_scope(x);
    fv_fourier_filter(x, reblurred, latent, fv_new_spectrum(x, latent), transfer, false,
                      1 / (double)fv_pixel_count(latent));
    fv_scope_end(x, scope);
    return reblurred;
}

void fv_complete_level(FvExec *x, const FvPyramidLevel *level, FvImage latent, FvImage transfer)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue guess = fv_stack_at(p, fv_reblurred(x, latent, transfer), 0, 0);
    fv_map_value(
        p, fv_stacked(level->observed),
        fv_select(p, fv_within(p, level, 0, 0), fv_stack_at(p, level->observed, 0, 0), guess));
    fv_rfft(x, level->spectrum, level->observed);
    fv_scope_end(x, scope);
}
