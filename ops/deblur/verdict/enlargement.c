#include "ops/deblur/verdict/enlargement.h"

#include "ops/common/pixel.h"
#include "ops/common/quantile.h"
#include "ops/deblur/estimate/region.h"
#include "ops/deblur/padding.h"
#include "ops/fourier/response.h"
#include "ops/signal/window.h"

#define FAINT 0.03 /* of the contrast: a derivative that noise or JPEG could make */
#define MOST_ZOOM 7.0
#define MOST_SOFTNESS 0.5 /* the variance that a zoom accounts for, over its square */

/* A swell is an amplitude over the mean. It counts from this much above what else could make it. */
#define LEAST_SWELL 0.1
#define CHANCE_SWELL 4.0 /* times the median */
#define BLOCK_SWELL 1.5  /* times that of JPEG's blocks */
#define PEAK_REACH 2.5   /* in cycles over the image: that of Hann's window */

enum { REGION_SIDE = 768, LENGTH = 2048, BINS = LENGTH / 2 + 1, BLOCK_BIN = LENGTH / 8 };
enum { SMOOTHING_RADIUS = 3, LEVELING_RADIUS = 8 };

/* The second and the third. At a zoom of 2, either may be the same in all columns. */
enum { DERIVATIVES = 2 };

static FvImage squared_derivatives(FvExec *x, FvImage gray, double contrast)
{
    FvImage smooth = fv_box(x, fv_floats(x, gray), gray, 0, SMOOTHING_RADIUS, FV_BORDER_NEAREST);
    FvProgram *p = fv_program(x);
    FvValue run[DERIVATIVES + 2];
    for (int i = 0; i < FV_COUNT(run); i++)
        run[i] = fv_scale(p, fv_neighbor(p, smooth, 0, i - 1, 0, FV_BORDER_NEAREST), 1 / contrast);
    FvPixel squares = {.shape = fv_shape(gray.width, gray.height, DERIVATIVES, FV_F32)};
    for (int order = 1; order < FV_COUNT(run); order++) {
        for (int i = 0; i + order < FV_COUNT(run); i++)
            run[i] = fv_sub(p, run[i + 1], run[i]);
        if (order >= 2)
            squares.at[order - 2] = fv_mul(p, run[0], run[0]);
    }
    return fv_map(p, fv_floats(x, squares.shape), squares);
}

/* Their mean in each column. Each is set against those around it, so that no one edge rules. */
static FvImage profiles(FvExec *x, FvImage gray, double contrast)
{
    FvImage squares = squared_derivatives(x, gray, contrast);
    FvImage around =
        fv_box(x, fv_floats(x, squares), squares, LEVELING_RADIUS, 1, FV_BORDER_REFLECT);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, squares);
    for (int c = 0; c < DERIVATIVES; c++)
        pixel.at[c] =
            fv_div(p, pixel.at[c], fv_affine(p, fv_sample(p, around, c), 1, FAINT * FAINT));
    return fv_averaged(x, fv_map(p, squares, pixel), gray.width, 1);
}

/* For each derivative, the power of its profile at BINS frequencies. */
static const double *powers_along_x(FvExec *x, FvImage gray, double contrast)
{
    FvImage columns = profiles(x, gray, contrast);
    FvProgram *p = fv_program(x);
    FvValue hann = fv_window_weight(p, fv_column(p), gray.width, FV_HANN, true);
    FvPixel pixel = fv_load(p, columns);
    for (int c = 0; c < DERIVATIVES; c++)
        pixel.at[c] = fv_mul(p, pixel.at[c], hann);
    FvImage padded = fv_map_padded(p, fv_floats(x, fv_resized(columns, LENGTH, 1)), pixel);
    FvImage spectrum = fv_rfft(x, fv_new_spectrum(x, padded), padded);

    p = fv_program(x);
    for (int c = 0; c < DERIVATIVES; c++)
        pixel.at[c] = fv_squared_magnitude(p, spectrum, c);
    return fv_read(x, fv_map(p, fv_floats(x, fv_retyped(spectrum, FV_F32)), pixel));
}

/* A zoom has one period along both axes. JPEG's blocks swell at every multiple of an eighth of a
 * cycle, and so at those of the zooms 2 and 4, but as much at the odd ones. */
static bool has_period(const double *across, const double *down, double least_zoom, int side)
{
    double swells[BINS], sorted[BINS];
    for (int i = 0; i < BINS; i++)
        swells[i] = sorted[i] = 2 * sqrt(fmin(across[i] / across[0], down[i] / down[0]));
    int count = BINS - BLOCK_BIN;
    double chance = CHANCE_SWELL * fv_quantile(fv_sort(sorted + BLOCK_BIN, count), count, 0.5);
    double blocks = BLOCK_SWELL * fmax(swells[BLOCK_BIN], swells[3 * BLOCK_BIN]);
    for (int i = (int)(LENGTH / MOST_ZOOM); i < BINS && i * least_zoom <= LENGTH; i++) {
        bool is_by_blocks = fabs(remainder(i, BLOCK_BIN)) < PEAK_REACH * LENGTH / side;
        if (swells[i] > LEAST_SWELL + chance + is_by_blocks * blocks)
            return true;
    }
    return false;
}

bool fv_is_enlarged(FvExec *x, FvImage gray, const FvSurvey *survey)
{
    FvScope scope = fv_scope(x);
    FvEdgeMap map = fv_edge_map(x, gray);
    FvImage region = fv_best_region(&map, REGION_SIDE);
    region = fv_window(region, 0, 0, FV_MIN(region.width, LENGTH / 2),
                       FV_MIN(region.height, LENGTH / 2));
    const double *across = powers_along_x(x, region, survey->stats.contrast);
    const double *down = powers_along_x(x, fv_transposed(region), survey->stats.contrast);
    double least_zoom = sqrt(fmax(survey->softness.across, 0) / MOST_SOFTNESS);
    bool is_enlarged = false;
    for (int first = 0; across && down && first < DERIVATIVES * BINS; first += BINS)
        is_enlarged |= across[first] > 0 && down[first] > 0 &&
                       has_period(across + first, down + first, least_zoom,
                                  FV_MIN(region.width, region.height));
    fv_scope_end(x, scope);
    return is_enlarged;
}
