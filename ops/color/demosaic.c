/* The linear filters of Malvar, He and Cutler: each missing color is the mean of its nearest
 * samples, corrected by the curvature of the color that is there. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

/* Red lies in the column index % 2 and the row index / 2. */
static const char *const patterns[] = {"rggb", "grbg", "gbrg", "bggr", NULL};

typedef struct {
    int pattern;
} Demosaic;

static const FvParam params[] = {
    FV_CHOICE(Demosaic, pattern, 0, patterns, "The colors of the top left 2 by 2 pixels"),
};

/* Weights, in eighths, of the center, of the pairs 1 and 2 away along x, of those along y, and of
 * the four corners. */
enum { TERMS = 6, REACH = 2 };
static const double for_green[TERMS] = {4, 2, -1, 2, -1, 0};
static const double from_row[TERMS] = {5, 4, -1, 0, 0.5, -1};
static const double from_column[TERMS] = {5, 0, 0.5, 4, -1, -1};
static const double from_corners[TERMS] = {6, 0, -1.5, 0, -1.5, 2};

static FvValue pair(FvProgram *p, FvImage raw, int dx, int dy)
{
    return fv_add(p, fv_neighbor(p, raw, 0, dx, dy, FV_BORDER_MIRROR),
                  fv_neighbor(p, raw, 0, -dx, -dy, FV_BORDER_MIRROR));
}

static FvValue estimate(FvProgram *p, FvImage raw, const double *weights)
{
    FvValue terms[TERMS] = {
        fv_sample(p, raw, 0), pair(p, raw, 1, 0),
        pair(p, raw, 2, 0),   pair(p, raw, 0, 1),
        pair(p, raw, 0, 2),   fv_add(p, pair(p, raw, 1, 1), pair(p, raw, 1, -1)),
    };
    FvValue sum = fv_const(p, 0);
    for (int i = 0; i < TERMS; i++)
        if (weights[i] != 0)
            sum = fv_mul_add(p, terms[i], fv_const(p, weights[i] / 8), sum);
    return sum;
}

/* Non-zero where `position` is an odd way from `origin`. */
static FvValue is_off(FvProgram *p, FvValue position, int origin)
{
    return fv_fraction(p, fv_affine(p, position, 0.5, origin / 2.0));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    if (in.width <= REACH || in.height <= REACH) {
        fv_fail(x->error, FV_UNUSABLE, "demosaic needs at least 3 by 3 pixels, not %d by %d.",
                in.width, in.height);
        return in;
    }
    FvImage raw = fv_luma_image(x, in);
    int pattern = ((const Demosaic *)args)->pattern, column = pattern % 2, row = pattern / 2;
    FvProgram *p = fv_program(x);
    FvValue is_blue_row = is_off(p, fv_row(p), row), own = fv_sample(p, raw, 0);
    FvValue is_green = fv_sub(p, is_off(p, fv_column(p), column), is_blue_row);
    /* Of red and blue, the one that this row has, and the one that it lacks. */
    FvValue near = fv_select(p, is_green, estimate(p, raw, from_row), own);
    FvValue far =
        fv_select(p, is_green, estimate(p, raw, from_column), estimate(p, raw, from_corners));
    FvPixel pixel = {.at = {
                         fv_select(p, is_blue_row, far, near),
                         fv_select(p, is_green, own, estimate(p, raw, for_green)),
                         fv_select(p, is_blue_row, near, far),
                     }};
    return fv_map(p, fv_result(x, fv_shape(in.width, in.height, 3, FV_F32)), pixel);
}

const FvOpDef fv_op_demosaic = {
    .name = "demosaic",
    .summary = "Makes a color image of the gray one that a Bayer sensor gives (debayering, by "
               "Malvar-He-Cutler)",
    FV_PARAMS(Demosaic, params),
    FV_EXAMPLES("demosaic:pattern=grbg"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .volumes = FV_ON_EACH_PLANE,
    .run = run,
};
