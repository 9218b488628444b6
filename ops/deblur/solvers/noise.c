#include "ops/deblur/solvers/noise.h"

#include "ops/common/images.h"
#include "ops/common/quantile.h"
#include "ops/deblur/padding.h"
#include "ops/fourier/response.h"

#define NOTCH 0.0006 /* the PSF's power, over the roughness, under which a frequency is blocked */
#define ROLL_OFF 0.5
#define QUIET_SHARE 0.25 /* of the blocks, that are taken to hold only noise */
#define LEAST_NOISE 5e-4

enum { BLOCK = 16, MOST_BLOCKS = 40 };

/* Passes what the PSF blocks. JPEG and demosaicing remove the finest noise and leave the rest, so
 * it leans to the lowest such frequencies. */
static FvImage stopband_gain(FvExec *x, FvPsf psf, FvImage padded)
{
    FvImage transfer = fv_transfer_function(x, psf, padded);
    FvProgram *p = fv_program(x);
    FvValue roughness = fv_laplacian_gain(p, padded), notch = fv_scale(p, roughness, NOTCH);
    FvValue blocked = fv_div(p, notch, fv_add(p, notch, fv_squared_magnitude(p, transfer, 0)));
    return fv_map_value(p, fv_workspace(x, fv_retyped(transfer, FV_F32)),
                        fv_mul(p, blocked, fv_exp(p, fv_scale(p, roughness, -ROLL_OFF))));
}

/* For each pixel, the variance of the white noise that would leave as much in the stopband. */
static FvValue variance(FvProgram *p, FvImage image, FvPsf psf, double contrast)
{
    FvExec *x = fv_program_exec(p);
    FvImage padded = fv_workspace(x, fv_padded_shape(image, psf.width, psf.height));
    FvImage gain = stopband_gain(x, psf, padded);
    fv_fourier_filter(x, padded, fv_padded_fill(x, padded, image), fv_new_spectrum(x, padded), gain,
                      false, 1 / (contrast * (double)fv_pixel_count(padded)));
    FvImage residue = fv_padded_view(padded, image), moments = fv_moments(x, gain);

    FvValue mean = fv_sample(p, fv_moment(moments, FV_MOMENT_MEAN), 0);
    FvValue stddev = fv_sample(p, fv_moment(moments, FV_MOMENT_STDDEV), 0);
    FvValue passed = fv_mul_add(p, mean, mean, fv_mul(p, stddev, stddev));
    FvValue energy = fv_const(p, 0);
    for (int c = 0; c < image.channels; c++)
        energy = fv_mul_add(p, fv_sample(p, residue, c), fv_sample(p, residue, c), energy);
    return fv_div(p, energy, fv_scale(p, passed, image.channels));
}

static FvImage block_variances(FvExec *x, FvImage image, FvPsf psf, double contrast)
{
    FvProgram *p = fv_program(x);
    FvImage plane = fv_floats(x, fv_shape(image.width, image.height, 1, FV_F32));
    fv_map_value(p, plane, variance(p, image, psf, contrast));
    return fv_averaged(x, plane, FV_CLAMP(plane.width / BLOCK, 1, MOST_BLOCKS),
                       FV_CLAMP(plane.height / BLOCK, 1, MOST_BLOCKS));
}

/* Blocks with next to nothing are clipped or painted, and say nothing of the rest. */
static double quiet_noise(FvExec *x, const double *variances, size_t total)
{
    double *sorted = fv_host_scratch(x, total * sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; sorted && i < total; i++)
        if (variances[i] > LEAST_NOISE * LEAST_NOISE)
            sorted[count++] = variances[i];
    if (count <= total / 20)
        return LEAST_NOISE;
    return sqrt(fv_quantile(fv_sort(sorted, (int)count), (int)count, QUIET_SHARE));
}

double fv_measure_noise(FvExec *x, FvImage image, FvPsf psf, double contrast)
{
    FvScope scope = fv_scope(x);
    FvImage blocks = block_variances(x, fv_colors(image), psf, contrast);
    const double *variances = fv_read(x, blocks);
    double noise = variances ? quiet_noise(x, variances, fv_pixel_count(blocks)) : LEAST_NOISE;
    fv_scope_end(x, scope);
    return noise;
}
