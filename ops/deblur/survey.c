#include "ops/deblur/survey.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

#include <stdlib.h>

#define CONTRAST_PER_STDDEV 4.5
#define CLIPPED_FROM 0.98
#define QUIET_SHARE 0.15 /* of a picture's blocks, that are taken to hold only noise */
#define LEAST_NOISE 2e-4 /* of the contrast */
#define COARSE_TRUST 0.8

enum { BLOCK = 12, MOST_BLOCKS = 48, COARSE_BIN = 3 };

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* The mean magnitude of the second difference along both axes, block by block. For white noise it
 * is the standard deviation; a blurred picture adds little to it (Immerkaer, 1996). */
static FvImage block_noise(FvExec *x, FvImage picture)
{
    static const float second[] = {1, -2, 1}, identity[] = {1};
    FvTaps along_x = {second, 3, 1}, along_y = {second, 3, 1};
    if (picture.height == 1)
        along_y = (FvTaps){identity, 1, 0};
    double gain = (picture.height == 1 ? sqrt(6) : 6) * sqrt(2 / FV_PI);
    FvImage detail =
        fv_separable(x, fv_floats(x, picture), picture, along_x, along_y, FV_BORDER_REFLECT);

    FvProgram *p = fv_program(x);
    FvValue sum = fv_const(p, 0);
    int colors = fv_color_count(picture);
    for (int c = 0; c < colors; c++)
        sum = fv_add(p, sum, fv_abs(p, fv_sample(p, detail, c)));
    FvImage plane = fv_floats(x, fv_channel(picture, 0));
    fv_map_value(p, plane, fv_scale(p, sum, 1 / (gain * colors)));
    return fv_averaged(x, plane, FV_CLAMP(plane.width / BLOCK, 1, MOST_BLOCKS),
                       FV_CLAMP(plane.height / BLOCK, 1, MOST_BLOCKS));
}

/* Blocks under `least` are clipped or painted, and say nothing of the noise. */
static double quiet_level(FvExec *x, FvImage picture, double least)
{
    FvImage blocks = block_noise(x, picture);
    size_t total = fv_pixel_count(blocks), count = 0;
    const double *levels = fv_read(x, blocks);
    double *sorted = fv_host_scratch(x, total * sizeof *sorted);
    if (!levels || !sorted)
        return least;
    for (size_t i = 0; i < total; i++)
        if (levels[i] > least)
            sorted[count++] = levels[i];
    qsort(sorted, count, sizeof *sorted, ascending);
    return count > total / 2 ? sorted[(size_t)(QUIET_SHARE * count)] : least;
}

/* JPEG and demosaicing remove the finest noise and leave the rest, which a binned copy shows. */
static double measure_noise(FvExec *x, FvImage picture, double least)
{
    double fine = quiet_level(x, picture, least);
    int width = picture.width / COARSE_BIN, height = picture.height / COARSE_BIN;
    if (width < 2 * BLOCK || height < 2 * BLOCK)
        return fine;
    FvImage whole_bins = fv_window(picture, 0, 0, width * COARSE_BIN, height * COARSE_BIN);
    FvImage binned = fv_averaged(x, whole_bins, width, height);
    double coarse = COARSE_BIN * quiet_level(x, binned, least / COARSE_BIN);
    return fmax(fine, COARSE_TRUST * coarse);
}

FvSurvey fv_survey(FvExec *x, FvImage picture)
{
    FvScope scope = fv_scope(x);
    FvSurvey survey = {.contrast = 1, .ceiling = INFINITY};
    const double *moments = fv_read(x, fv_moments(x, fv_colors(picture)));
    if (moments) {
        double stddev = 0, most = 0;
        for (int c = 0; c < fv_color_count(picture); c++, moments += FV_MOMENTS) {
            stddev = fmax(stddev, moments[FV_MOMENT_STDDEV]);
            most = fmax(most, moments[FV_MOMENT_MAX]);
        }
        survey.contrast = fmax(CONTRAST_PER_STDDEV * stddev, fmax(1e-4 * most, 1e-12));
        if (most > CLIPPED_FROM && most < 1.0001)
            survey.ceiling = CLIPPED_FROM;
    }
    survey.noise = measure_noise(x, picture, LEAST_NOISE * survey.contrast);
    fv_scope_end(x, scope);
    return survey;
}

FvImage fv_averaged(FvExec *x, FvImage image, int width, int height)
{
    FvSampling along_x = {0, (double)image.width / width, FV_FILTER_BOX};
    FvSampling along_y = {0, (double)image.height / height, FV_FILTER_BOX};
    return fv_resample(x, fv_floats(x, fv_resized(image, width, height)), image, along_x, along_y);
}

FvImage fv_finite_image(FvExec *x, FvImage picture)
{
    if (picture.type != FV_F32)
        return picture;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, picture);
    FvPixel mean = fv_load(p, fv_moment(fv_moments(x, picture), FV_MOMENT_MEAN));
    for (int c = 0; c < picture.channels; c++)
        pixel.at[c] = fv_finite_or(p, pixel.at[c], fv_finite_or(p, mean.at[c], fv_const(p, 0)));
    return fv_map(p, fv_floats(x, picture), pixel);
}
