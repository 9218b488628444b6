#include "ops/deblur/verdict/focus.h"

#include "ops/common/pixel.h"
#include "ops/common/quantile.h"
#include "ops/deblur/image_stats.h"
#include "ops/deblur/verdict/survey.h"
#include "ops/linear/gaussian.h"

#define COARSE_SIGMA 1.0
#define LEAST_ENERGY 1e-12
#define QUIET_SHARE 0.15 /* of the tiles, that are taken to hold only grain */
#define BUSY_SHARE 0.3   /* of the tiles, that show the blur */
#define SOFT_SHARE 0.25  /* of those, that are taken to be out of focus */
#define LEAST_DETAIL 0.1 /* of their fine energy, however much of it is grain */

/* A tile is given no benefit of the doubt. */
#define MOST_GRAIN 8.0   /* times the quiet tiles': it grows with the light, and by JPEG's edges */
#define COARSE_FLOOR 0.3 /* of the mean, so that faint tiles count for little */
#define IN_FOCUS_FROM 1.3

enum { DIRECTIONS = 4, MOST_TILES = FV_SURVEY_TILES };
enum { LEAST_IN_FOCUS = 5 }; /* tiles: more than the corners of a frame */

static FvValue squared_bend(FvProgram *p, FvImage gray, int direction, double contrast)
{
    static const int steps[DIRECTIONS][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    int dx = steps[direction][0], dy = steps[direction][1];
    FvValue sides = fv_add(p, fv_neighbor(p, gray, 0, dx, dy, FV_BORDER_NEAREST),
                           fv_neighbor(p, gray, 0, -dx, -dy, FV_BORDER_NEAREST));
    FvValue bend = fv_mul_add(p, fv_sample(p, gray, 0), fv_const(p, -2), sides);
    bend = fv_scale(p, bend, 1 / contrast);
    return fv_mul(p, bend, bend);
}

/* For each direction, the energy of the second difference in each tile. */
static const double *energies(FvExec *x, FvImage gray, double contrast, int columns, int rows)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = fv_shape(gray.width, gray.height, DIRECTIONS, FV_F32)};
    for (int d = 0; d < DIRECTIONS; d++)
        pixel.at[d] = squared_bend(p, gray, d, contrast);
    FvImage means = fv_averaged(x, fv_map(p, fv_floats(x, pixel.shape), pixel), columns, rows);
    return fv_read(x, fv_scope_keep(x, scope, means));
}

/* Flat tiles are clipped or painted, and say nothing of the rest. */
static double quantile_of(const double *values, int total, double share)
{
    double sorted[MOST_TILES];
    int count = 0;
    for (int i = 0; i < total; i++)
        if (values[i] > LEAST_ENERGY)
            sorted[count++] = values[i];
    return fv_quantile(fv_sort(sorted, count), count, share);
}

/* Marks the tiles whose ratio of fine energy to coarse is not clearly above the soft tiles'. */
static void mark_soft(bool *is_soft, const double *fine, const double *coarse, int count)
{
    double grain = quantile_of(fine, count, QUIET_SHARE);
    double busy = quantile_of(coarse, count, 1 - BUSY_SHARE), mean = 0, ratios[MOST_TILES] = {0};
    for (int i = 0; i < count; i++) {
        mean += coarse[i] / count;
        if (coarse[i] >= fmax(busy, LEAST_ENERGY))
            ratios[i] = fmax(fine[i] - grain, LEAST_DETAIL * fine[i]) / coarse[i];
    }
    double needed = IN_FOCUS_FROM * quantile_of(ratios, count, SOFT_SHARE);
    for (int i = 0; i < count; i++)
        is_soft[i] |= fine[i] - MOST_GRAIN * grain <= needed * (coarse[i] + COARSE_FLOOR * mean);
}

bool fv_has_part_in_focus(FvExec *x, FvImage gray, double contrast)
{
    double side = fv_survey_tile_side(gray);
    int columns = FV_CLAMP((int)(gray.width / side), 1, MOST_TILES);
    int rows = FV_CLAMP((int)(gray.height / side), 1, MOST_TILES / columns), count = columns * rows;
    FvScope scope = fv_scope(x);
    FvImage smooth = fv_gaussian(x, fv_floats(x, gray), gray, COARSE_SIGMA, FV_BORDER_NEAREST);
    const double *fine = energies(x, gray, contrast, columns, rows);
    const double *coarse = energies(x, smooth, contrast, columns, rows);

    /* In every direction, since a shake spares the edges that run along it. */
    bool is_soft[MOST_TILES] = {0};
    for (int first = 0; fine && coarse && first < DIRECTIONS * count; first += count)
        mark_soft(is_soft, fine + first, coarse + first, count);
    fv_scope_end(x, scope);
    int in_focus = 0;
    for (int i = 0; i < count; i++)
        in_focus += !is_soft[i];
    return fv_is_live(x) && in_focus >= LEAST_IN_FOCUS;
}
