#include "ops/deblur/survey.h"
#include "ops/deblur/torus.h"

#include <stdlib.h>

#define NOTCH 0.003 /* the PSF's power, over the roughness, under which a frequency is blocked */
#define ROLL_OFF 0.5
#define QUIET_SHARE 0.25 /* of the blocks, that are taken to hold only noise */
#define LEAST_NOISE 5e-4

enum { BLOCK = 16, MOST_BLOCKS = 40 };

/* Passes what the PSF blocks. JPEG and demosaicing remove the finest noise and leave the rest, so
 * it leans to the lowest such frequencies. */
static FvImage stopband_gain(FvExec *x, FvPsf psf, FvImage torus)
{
    FvImage transfer = fv_transfer(x, psf, torus);
    FvProgram *p = fv_program(x);
    FvValue roughness = fv_roughness(p, torus), notch = fv_scale(p, roughness, NOTCH);
    FvValue blocked = fv_div(p, notch, fv_add(p, notch, fv_power(p, transfer)));
    return fv_map_value(p, fv_workspace(x, fv_retyped(transfer, FV_F32)),
                        fv_mul(p, blocked, fv_exp(p, fv_scale(p, roughness, -ROLL_OFF))));
}

/* The variance of the white noise that would leave as much in the stopband, block by block. */
static FvImage block_variances(FvExec *x, FvImage picture, FvPsf psf, double contrast)
{
    FvImage torus = fv_workspace(x, fv_torus_shape(picture, psf));
    FvImage gain = stopband_gain(x, psf, torus);
    FvImage spectrum = fv_rfft(x, fv_new_spectrum(x, torus), fv_torus_fill(x, torus, picture));
    fv_filter_spectrum(x, spectrum, spectrum, gain, false,
                       1 / (contrast * (double)fv_pixel_count(torus)));
    FvImage residue = fv_torus_view(fv_irfft(x, torus, spectrum), picture);

    FvProgram *p = fv_program(x);
    FvImage moments = fv_moments(x, gain);
    FvValue mean = fv_sample(p, fv_window(moments, FV_MOMENT_MEAN, 0, 1, 1), 0);
    FvValue stddev = fv_sample(p, fv_window(moments, FV_MOMENT_STDDEV, 0, 1, 1), 0);
    FvValue passed = fv_mul_add(p, mean, mean, fv_mul(p, stddev, stddev));
    FvValue energy = fv_const(p, 0);
    for (int c = 0; c < picture.channels; c++)
        energy = fv_mul_add(p, fv_sample(p, residue, c), fv_sample(p, residue, c), energy);
    FvImage plane = fv_map_value(p, fv_floats(x, fv_channel(picture, 0)),
                                 fv_div(p, energy, fv_scale(p, passed, picture.channels)));
    return fv_averaged(x, plane, FV_CLAMP(plane.width / BLOCK, 1, MOST_BLOCKS),
                       FV_CLAMP(plane.height / BLOCK, 1, MOST_BLOCKS));
}

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double fv_measure_noise(FvExec *x, FvImage picture, FvPsf psf, FvSurvey survey)
{
    FvScope scope = fv_scope(x);
    FvImage blocks = block_variances(x, fv_colors(picture), psf, survey.contrast);
    size_t total = fv_pixel_count(blocks), count = 0;
    const double *variances = fv_read(x, blocks);
    double *sorted = fv_host_scratch(x, total * sizeof *sorted);

    /* Blocks with next to nothing are clipped or painted, and say nothing of the rest. */
    for (size_t i = 0; variances && sorted && i < total; i++)
        if (variances[i] > LEAST_NOISE * LEAST_NOISE)
            sorted[count++] = variances[i];
    double noise = LEAST_NOISE;
    if (count > total / 4) {
        qsort(sorted, count, sizeof *sorted, ascending);
        noise = sqrt(sorted[(size_t)(QUIET_SHARE * (double)count)]);
    }
    fv_scope_end(x, scope);
    return noise;
}
