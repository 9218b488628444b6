#include "ops/common/images.h"
#include "ops/deblur/padding.h"
#include "ops/deblur/solvers/solvers.h"

#define MOST_RATIO 1e3 /* keeps the FFT's rounding in black areas from being amplified */
#define LEAST_SEEN 0.05
#define MOST_DEPTH 0.04 /* of the brightest sample */

enum { ALIGNMENT = 4 };

/* The blur and its adjoint on a plane that holds the image and a margin around it. */
typedef struct {
    FvImage plane; /* its shape */
    int left, top; /* of the image */
    FvPsf psf, turned;
    FvImage transfer, spectrum; /* of no channels where the PSF is applied directly */
} Blur;

static FvPsf without_negatives(FvExec *x, FvPsf psf, bool turn)
{
    FvPsf copy = fv_psf_blank(x, psf.width, psf.height);
    int count = fv_psf_count(psf);
    if (!psf.taps || !copy.taps)
        return psf;
    for (int i = 0; i < count; i++)
        copy.taps[i] = fmax(psf.taps[turn ? count - 1 - i : i], 0);
    return fv_psf_normalize(copy);
}

static Blur prepare_blur(FvExec *x, FvImage image, FvPsf psf)
{
    Blur blur = {
        .left = FV_ROUND_UP(psf.width / 2, ALIGNMENT),
        .top = psf.height / 2,
        .psf = without_negatives(x, psf, false),
        .turned = without_negatives(x, psf, true),
    };
    int width = FV_ROUND_UP(blur.left + image.width + psf.width / 2, ALIGNMENT);
    blur.plane = fv_shape(width, image.height + psf.height - 1, image.channels, FV_F32);
    if (!fv_convolves_directly(x, blur.plane, fv_psf_kernel(blur.psf))) {
        blur.plane = fv_resized(blur.plane, fv_fft_length(width), fv_fft_length(blur.plane.height));
        blur.transfer = fv_transfer_function(x, blur.psf, blur.plane);
        blur.spectrum = fv_new_spectrum(x, blur.plane);
    }
    return blur;
}

static void apply(FvExec *x, const Blur *blur, FvImage dst, FvImage src, bool adjoint)
{
    if (!blur->transfer.channels) {
        FvKernel kernel = fv_psf_kernel(adjoint ? blur->turned : blur->psf);
        fv_convolve(x, dst, src, kernel, 1, FV_BORDER_ZERO);
        return;
    }
    fv_fourier_filter(x, dst, src, fv_channels(blur->spectrum, 0, src.channels), blur->transfer,
                      adjoint, 1 / (double)fv_pixel_count(src));
}

static FvImage framed(const Blur *blur, FvImage plane, FvImage image)
{
    return fv_window(plane, blur->left, blur->top, image.width, image.height);
}

/* How far the blurred estimate falls short of the image, as a share of itself. */
static FvPixel shortfall(FvProgram *p, FvImage image, FvImage reblurred)
{
    FvPixel pixel = fv_load(p, image);
    for (int c = 0; c < image.channels; c++) {
        FvValue least = fv_mul_add(p, pixel.at[c], fv_const(p, 1 / MOST_RATIO), fv_const(p, 1e-30));
        FvValue ratio = fv_div(p, pixel.at[c], fv_max(p, fv_sample(p, reblurred, c), least));
        pixel.at[c] = fv_sub(p, ratio, fv_const(p, 1));
    }
    return pixel;
}

static FvPixel corrected(FvProgram *p, FvImage estimate, FvImage correction, FvImage seen)
{
    FvPixel pixel = fv_load(p, estimate);
    FvValue share = fv_max(p, fv_sample(p, seen, 0), fv_const(p, LEAST_SEEN));
    for (int c = 0; c < estimate.channels; c++) {
        FvValue change = fv_div(p, fv_sample(p, correction, c), share);
        pixel.at[c] = fv_max(p, fv_mul_add(p, pixel.at[c], change, pixel.at[c]), fv_const(p, 0));
    }
    return pixel;
}

/* A slope that meets black at the frame has no continuation among positive values, and the rounds
 * would bend it. So the image gets back the little that its continuation below 0 took away. */
static FvImage explainable(FvExec *x, const Blur *blur, FvImage blurred, FvImage a, FvImage b)
{
    fv_extend(x, a, blurred, blur->left, blur->top, FV_BORDER_NEAREST);
    fv_extend(x, b, blurred, blur->left, blur->top, FV_BORDER_REFLECT);
    FvProgram *p = fv_program(x);
    FvValue zero = fv_const(p, 0);
    FvPixel below = fv_load(p, fv_moment(fv_moments(x, blurred), FV_MOMENT_MAX));
    for (int c = 0; c < blurred.channels; c++) {
        FvValue edge = fv_max(p, fv_sample(p, a, c), zero);
        FvValue depth = fv_mul_add(p, edge, fv_const(p, -2), fv_sample(p, b, c));
        below.at[c] = fv_max(p, fv_min(p, depth, fv_scale(p, below.at[c], MOST_DEPTH)), zero);
    }
    apply(x, blur, b, fv_map(p, a, below), false);

    FvPixel pixel = fv_load(p, blurred);
    for (int c = 0; c < blurred.channels; c++)
        pixel.at[c] =
            fv_max(p, fv_add(p, pixel.at[c], fv_sample(p, framed(blur, b, blurred), c)), zero);
    return fv_map(p, fv_floats(x, blurred), pixel);
}

void fv_richardson_lucy(FvExec *x, FvImage dst, const FvProblem *problem)
{
    Blur blur = prepare_blur(x, problem->blurred, problem->psf);
    FvProgram *p = fv_program(x);
    FvImage estimate = fv_workspace(x, blur.plane), work = fv_workspace(x, blur.plane);
    FvImage image = explainable(x, &blur, problem->blurred, estimate, work);
    FvImage misfit = fv_map_value(p, fv_workspace(x, blur.plane), fv_const(p, 0));

    /* The share of each point's light that falls within the frame. */
    FvImage seen = fv_workspace(x, fv_channel(blur.plane, 0));
    fv_map_value(p, framed(&blur, fv_channel(misfit, 0), image), fv_const(p, 1));
    apply(x, &blur, seen, fv_channel(misfit, 0), true);

    /* What the first round makes of a flat start, carried on into the margin. */
    fv_extend(x, work, image, blur.left, blur.top, FV_BORDER_NEAREST);
    fv_convolve(x, estimate, work, fv_psf_kernel(blur.turned), 1, FV_BORDER_NEAREST);

    FvPixel short_by = shortfall(p, image, framed(&blur, work, image));
    FvPixel next = corrected(p, estimate, work, seen);
    for (int round = 1; fv_goes_on(x, problem, round); round++) {
        apply(x, &blur, work, estimate, false);
        fv_map(p, framed(&blur, misfit, image), short_by);
        apply(x, &blur, work, misfit, true);
        fv_map(p, estimate, next);
    }
    fv_copy(x, dst, framed(&blur, estimate, image));
}
