#include "ops/deblur/psf.h"

#include "ops/common/images.h"
#include "ops/linear/gaussian.h"

#include <stdlib.h>

enum { SUBSAMPLES = 16 }; /* across a pixel on the rim of a disk */

FvPsf fv_psf_blank(FvExec *x, int width, int height)
{
    return (FvPsf){fv_host_scratch(x, sizeof(double) * width * height), width, height};
}

FvPsf fv_psf_point(FvExec *x)
{
    FvPsf psf = fv_psf_blank(x, 1, 1);
    if (psf.taps)
        psf.taps[0] = 1;
    return psf;
}

double fv_psf_sum(FvPsf psf)
{
    double sum = 0;
    for (int i = 0; i < fv_psf_count(psf); i++)
        sum += psf.taps[i];
    return sum;
}

double fv_psf_peak(FvPsf psf)
{
    double peak = 0;
    for (int i = 0; i < fv_psf_count(psf); i++)
        peak = FV_MAX(peak, fabs(psf.taps[i]));
    return peak;
}

FvPsf fv_psf_normalize(FvPsf psf)
{
    double sum = fv_psf_sum(psf);
    for (int i = 0; sum != 0 && i < fv_psf_count(psf); i++)
        psf.taps[i] /= sum;
    return psf;
}

static const char *fault_of(FvPsf psf)
{
    double sum = fv_psf_sum(psf), peak = fv_psf_peak(psf);
    if (!isfinite(sum))
        return "holds NaN or infinity";
    if (peak == 0)
        return "is all zero";
    return sum < 1e-3 * peak ? "sums to zero or less" : NULL;
}

FvPsf fv_psf_read(FvExec *x, FvImage image)
{
    FvPsf psf = fv_psf_blank(x, image.width | 1, image.height | 1);
    const double *samples = fv_read(x, fv_luma_image(x, image));
    if (!samples || !psf.taps)
        return (FvPsf){NULL, psf.width, psf.height};

    for (int row = 0; row < image.height; row++)
        for (int column = 0; column < image.width; column++)
            psf.taps[row * psf.width + column] = samples[row * image.width + column];
    const char *fault = fault_of(psf);
    if (fault)
        fv_fail_parameter(x->error, FV_UNUSABLE, "psf",
                          "The PSF %s. Send the image of one point of light, bright on black.",
                          fault);
    return fv_psf_normalize(psf);
}

FvImage fv_psf_upload(FvExec *x, FvPsf psf)
{
    FvImage shape = fv_shape(psf.width, psf.height, 1, FV_F32);
    shape.kind = FV_KERNEL;
    float *taps = fv_host_scratch(x, fv_image_bytes(shape));
    for (int i = 0; taps && i < fv_psf_count(psf); i++)
        taps[i] = (float)psf.taps[i];
    return fv_upload(x, fv_planar(shape, taps));
}

/* Shares `weight` among the taps around a point within the PSF. */
static void deposit(FvPsf psf, double dx, double dy, double weight)
{
    for (int row = (int)floor(dy); row <= (int)ceil(dy); row++)
        for (int column = (int)floor(dx); column <= (int)ceil(dx); column++)
            if (abs(column) <= psf.width / 2 && abs(row) <= psf.height / 2)
                *fv_psf_at(psf, column, row) +=
                    weight * (1 - fabs(dx - column)) * (1 - fabs(dy - row));
}

/* Points about a pixel apart, so that a whole odd length along an axis is a plain box. */
FvPsf fv_psf_motion(FvExec *x, double length, double degrees)
{
    double half = (length - 1) / 2, angle = degrees * FV_PI / 180;
    double end_x = half * cos(angle), end_y = -half * sin(angle);
    FvPsf psf = fv_psf_blank(x, 2 * (int)ceil(fabs(end_x) - 1e-9) + 1,
                             2 * (int)ceil(fabs(end_y) - 1e-9) + 1);
    int gaps = (int)ceil(length - 1);
    for (int i = 0; psf.taps && i <= gaps; i++) {
        double along = gaps ? 2.0 * i / gaps - 1 : 0;
        deposit(psf, along * end_x, along * end_y, 1);
    }
    return fv_psf_normalize(psf);
}

/* How much of a pixel lies within the circle. */
static double coverage(int dx, int dy, double radius)
{
    double area = 0;
    for (int i = 0; i < SUBSAMPLES; i++) {
        double across = dx - 0.5 + (i + 0.5) / SUBSAMPLES;
        double half_chord = sqrt(fmax(radius * radius - across * across, 0));
        area += fmax(fmin(half_chord, dy + 0.5) - fmax(-half_chord, dy - 0.5), 0);
    }
    return area / SUBSAMPLES;
}

FvPsf fv_psf_disk(FvExec *x, double radius)
{
    int reach = (int)ceil(radius - 0.5);
    FvPsf psf = fv_psf_blank(x, 2 * reach + 1, 2 * reach + 1);
    for (int dy = -reach; psf.taps && dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++)
            *fv_psf_at(psf, dx, dy) =
                coverage(FV_MIN(abs(dx), abs(dy)), FV_MAX(abs(dx), abs(dy)), radius);
    return fv_psf_normalize(psf);
}

FvPsf fv_psf_gaussian(FvExec *x, double sigma)
{
    int reach = fv_gaussian_radius(sigma);
    FvPsf psf = fv_psf_blank(x, 2 * reach + 1, 2 * reach + 1);
    for (int dy = -reach; psf.taps && dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++)
            *fv_psf_at(psf, dx, dy) = exp(-(dx * dx + dy * dy) / (2 * sigma * sigma));
    return fv_psf_normalize(psf);
}

FvPsf fv_psf_flattened(FvExec *x, FvPsf psf)
{
    FvPsf row = fv_psf_blank(x, psf.width, 1);
    for (int i = 0; row.taps && i < fv_psf_count(psf); i++)
        row.taps[i % psf.width] += psf.taps[i];
    return row;
}
