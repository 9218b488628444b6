#include "ops/deblur/image_stats.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

#define CONTRAST_PER_STDDEV 4.5
#define CONTRAST_PER_SPAN 0.7
#define CLIPPED_FROM 0.98
#define PAPER_FROM 0.7 /* a mean above which white is the ground, and no light */

FvImageStats fv_image_stats(FvExec *x, FvImage image)
{
    FvScope scope = fv_scope(x);
    FvImageStats stats = {.contrast = 1, .ceiling = CLIPPED_FROM, .is_unit = true};
    const double *moments = fv_read(x, fv_moments(x, fv_colors(image)));
    if (moments) {
        double stddev = 0, least = INFINITY, most = 0, darkest = INFINITY;
        for (int c = 0; c < fv_color_count(image); c++, moments += FV_MOMENTS) {
            stddev = fmax(stddev, moments[FV_MOMENT_STDDEV]);
            least = fmin(least, moments[FV_MOMENT_MIN]);
            darkest = fmin(darkest, moments[FV_MOMENT_MEAN]);
            most = fmax(most, moments[FV_MOMENT_MAX]);
        }
        /* A few strong edges on an even ground barely raise the deviation; a hot pixel must not
         * raise the contrast by much. */
        double spread = CONTRAST_PER_STDDEV * stddev;
        spread = FV_CLAMP(CONTRAST_PER_SPAN * (most - least), spread, 2 * spread);
        stats.contrast = fmax(spread, fmax(1e-4 * most, 1e-12));
        stats.is_unit = least >= 0 && most <= 1.0001;
        if (!stats.is_unit || most <= CLIPPED_FROM || darkest > PAPER_FROM)
            stats.ceiling = INFINITY;
    }
    fv_scope_end(x, scope);
    return stats;
}

FvImage fv_clipped_share(FvExec *x, FvImage dst, FvImage image, double level, int radius_x,
                         int radius_y)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue brightest = fv_sample(p, image, 0);
    for (int c = 1; c < fv_color_count(image); c++)
        brightest = fv_max(p, fv_sample(p, image, c), brightest);
    FvImage clipped =
        fv_map_value(p, fv_workspace(x, dst), fv_greater(p, brightest, fv_const(p, level)));
    fv_box(x, dst, clipped, radius_x, radius_y, FV_BORDER_REFLECT);
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_averaged(FvExec *x, FvImage image, int width, int height)
{
    return fv_resize_into(x, fv_floats(x, fv_resized(image, width, height)), image, FV_FILTER_BOX);
}

FvImage fv_finite_image(FvExec *x, FvImage image)
{
    if (image.type != FV_F32)
        return image;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, image);
    FvPixel mean = fv_load(p, fv_moment(fv_moments(x, image), FV_MOMENT_MEAN));
    for (int c = 0; c < image.channels; c++)
        pixel.at[c] = fv_finite_or(p, pixel.at[c], fv_finite_or(p, mean.at[c], fv_const(p, 0)));
    return fv_map(p, fv_floats(x, image), pixel);
}
