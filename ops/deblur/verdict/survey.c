#include "ops/deblur/verdict/survey.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/quantile.h"
#include "ops/linear/gaussian.h"

#define DENOISING_SIGMA 0.7
#define LEAST_SLOPE 3e-4 /* of the contrast, for each pixel */
#define QUIET_SHARE 0.15 /* of the tiles, that are taken to hold only grain */
#define LIT_FROM 0.001   /* a tile's share of clipped pixels */
#define LEAST_UNLIT 0.15 /* of the tiles; with fewer, the lit ones count too */
#define BUSY_FROM 0.01   /* of the contrast: the rise over a pixel of the middle level */
#define GRAIN_PER_CURVATURE 0.02
#define FAINTEST_DIRECTION 0.02 /* of the strongest, in fourth powers */
#define LEAST_ISOTROPY 6e-4     /* likewise; stripes between two of the directions have 3e-4 */
#define DARK_UNDER 0.2          /* the mean, over the brightest */
#define GRAIN_FALL 4.0          /* of its slopes, from each level to the next */
#define EDGES_OVER_GRAIN 3.0
#define LEAST_KURTOSIS 1.3 /* 1 for a steady slope, and 2 for a random texture */
#define MOST_VARIANCE 36.0

enum { LEVELS = 4, MIDDLE = 2, DIRECTIONS = 12, LEAST_TILE = 32 };

/* The means that a tile has at each level. The first five are those of x^4, x^3 y, ... y^4 for the
 * slope (x, y), from which the fourth power of the slope in any direction follows. That power lets
 * edges outweigh noise and texture. Only the finest level has the last three. */
enum { QUARTICS = 5, ENERGY = QUARTICS, CURVATURE, FLAT, CLIPPED, MEANS };

typedef struct {
    double at[LEVELS][MEANS];
} Tile;

typedef struct {
    Tile *tiles;
    int columns, rows, count;
    double *sorted;                       /* room for one value a tile */
    double grain;                         /* the finest level's ENERGY in the quiet tiles */
    double weights[DIRECTIONS][QUARTICS]; /* of the quartics in each direction */
} Grid;

typedef struct {
    double least, most;
} Range;

static FvPixel products(FvProgram *p, FvImage smooth, double scale)
{
    FvValue u = fv_scale(p, fv_rise(p, smooth, 0, 1, 0, FV_BORDER_NEAREST), scale / 2);
    FvValue v = fv_scale(p, fv_rise(p, smooth, 0, 0, 1, FV_BORDER_NEAREST), scale / 2);
    FvValue uu = fv_mul(p, u, u), uv = fv_mul(p, u, v), vv = fv_mul(p, v, v);
    return (FvPixel){.at = {fv_mul(p, uu, uu), fv_mul(p, uu, uv), fv_mul(p, uv, uv),
                            fv_mul(p, uv, vv), fv_mul(p, vv, vv), fv_add(p, uu, vv)}};
}

static void add_finest(FvProgram *p, FvPixel *pixel, FvImage image, FvImage gray,
                       FvImageStats stats)
{
    FvValue here = fv_sample(p, gray, 0), bend = fv_const(p, 0);
    for (int i = 0; i < 4; i++) {
        int step = i % 2 ? 1 : -1, dx = i < 2 ? step : 0, dy = step - dx;
        bend = fv_add(p, bend, fv_sub(p, fv_neighbor(p, gray, 0, dx, dy, FV_BORDER_NEAREST), here));
    }
    bend = fv_scale(p, bend, 1 / stats.contrast);
    FvValue brightest = fv_sample(p, image, 0);
    for (int c = 1; c < fv_color_count(image); c++)
        brightest = fv_max(p, fv_sample(p, image, c), brightest);
    pixel->at[CURVATURE] = fv_mul(p, bend, bend);
    pixel->at[FLAT] = fv_greater(p, fv_const(p, 1e-12), pixel->at[ENERGY]);
    pixel->at[CLIPPED] = fv_greater(p, brightest, fv_const(p, stats.ceiling));
}

/* An odd last row or column goes. With it one block would be narrower than the rest, and the seam
 * there would pass for an edge. */
static FvImage halved(FvExec *x, FvImage gray)
{
    FvImage even = fv_window(gray, 0, 0, FV_MAX(gray.width & ~1, 1), FV_MAX(gray.height & ~1, 1));
    return fv_averaged(x, even, FV_DIV_UP(even.width, 2), FV_DIV_UP(even.height, 2));
}

static void measure_tiles(FvExec *x, const Grid *grid, FvImage image, FvImage gray,
                          FvImageStats stats)
{
    FvImage means = fv_floats(x, fv_shape(grid->columns, grid->rows * LEVELS, MEANS, FV_F32));
    for (int level = 0; level < LEVELS; level++) {
        if (level)
            gray = halved(x, gray);
        FvScope scope = fv_scope(x);
        FvProgram *p = fv_program(x);
        FvImage smooth =
            fv_gaussian(x, fv_floats(x, gray), gray, DENOISING_SIGMA, FV_BORDER_NEAREST);
        FvPixel pixel = products(p, smooth, 1 / (stats.contrast * (1 << level)));
        if (!level)
            add_finest(p, &pixel, image, gray, stats);
        FvImage planes = fv_shape(gray.width, gray.height, level ? ENERGY + 1 : MEANS, FV_F32);
        FvImage band = fv_window(means, 0, level * grid->rows, grid->columns, grid->rows);
        band.channels = planes.channels;
        fv_resize_into(x, band, fv_map(p, fv_floats(x, planes), pixel), FV_FILTER_BOX);
        fv_scope_end(x, scope);
    }
    const double *values = fv_read(x, means);
    for (int level = 0; values && level < LEVELS; level++)
        for (int mean = 0; mean < (level ? ENERGY + 1 : MEANS); mean++)
            for (int i = 0; i < grid->count; i++)
                grid->tiles[i].at[level][mean] = values[(mean * LEVELS + level) * grid->count + i];
}

double fv_survey_tile_side(FvImage image)
{
    return fmax(LEAST_TILE, sqrt((double)fv_pixel_count(image) / FV_SURVEY_TILES));
}

static Grid new_grid(FvExec *x, FvImage image)
{
    double side = fv_survey_tile_side(image);
    Grid grid = {.columns = FV_MAX((int)(image.width / side), 1),
                 .rows = FV_MAX((int)(image.height / side), 1)};
    grid.count = grid.columns * grid.rows;
    grid.tiles = fv_host_scratch(x, grid.count * sizeof *grid.tiles);
    grid.sorted = fv_host_scratch(x, grid.count * sizeof *grid.sorted);
    static const double binomials[QUARTICS] = {1, 4, 6, 4, 1};
    for (int d = 0; d < DIRECTIONS; d++)
        for (int i = 0; i < QUARTICS; i++) {
            double angle = FV_PI * d / DIRECTIONS;
            grid.weights[d][i] = binomials[i] * pow(cos(angle), 4 - i) * pow(sin(angle), i);
        }
    return grid;
}

static double squared(double value)
{
    return value * value;
}

/* The mean fourth power of the slope in a direction, less what the grain adds to it. */
static double quartic(const Grid *grid, const Tile *tile, int level, int direction)
{
    double sum = 0;
    for (int i = 0; i < QUARTICS; i++)
        sum += grid->weights[direction][i] * tile->at[level][i];
    double grain = level ? 0 : grid->grain * sqrt(3) / 2;
    return squared(fmax(sqrt(fmax(sum, 0)) - grain, 0)) + pow(LEAST_SLOPE / (1 << level), 4);
}

static Range over_directions(const Grid *grid, const Tile *tile, int level)
{
    Range range = {INFINITY, 0};
    for (int d = 0; d < DIRECTIONS; d++) {
        double power = quartic(grid, tile, level, d);
        range = (Range){fmin(range.least, power), fmax(range.most, power)};
    }
    return range;
}

/* The log of how many times steeper the slopes are at `fine` than at `coarse`. */
static Range growth(const Grid *grid, const Tile *tile, int fine, int coarse)
{
    Range range = {INFINITY, 0};
    for (int d = 0; d < DIRECTIONS; d++) {
        double ratio = quartic(grid, tile, fine, d) / quartic(grid, tile, coarse, d);
        range = (Range){fmin(range.least, ratio), fmax(range.most, ratio)};
    }
    return (Range){fmax(log(range.least) / 4, -1), fmax(log(range.most) / 4, -1)};
}

/* What a level's own bins, smoothing and differences add to the variance of an edge. */
static double level_variance(int level)
{
    double bin = squared(1 << level);
    return (bin - 1) / 12 + bin * (squared(DENOISING_SIGMA) + 1.0 / 3);
}

/* The slope of a step that is blurred to the variance v has fourth powers that sum to v^-1.5. */
static double edge_variance(double finest_to_middle)
{
    double ratio = exp(finest_to_middle * 8 / 3);
    double variance = (level_variance(MIDDLE) - ratio * level_variance(0)) / fmax(ratio - 1, 1e-3);
    return fmin(variance, MOST_VARIANCE);
}

static FvSoftness softness_of(const Grid *grid, const Tile *whole)
{
    double mean = 0, even = 0, odd = 0;
    for (int d = 0; d < DIRECTIONS; d++) {
        double ratio = quartic(grid, whole, 0, d) / quartic(grid, whole, MIDDLE, d);
        double share = edge_variance(log(ratio) / 4) / DIRECTIONS;
        mean += share;
        even += 2 * share * cos(2 * FV_PI * d / DIRECTIONS);
        odd += 2 * share * sin(2 * FV_PI * d / DIRECTIONS);
    }
    return (FvSoftness){mean + hypot(even, odd), mean - hypot(even, odd), atan2(odd, even) / 2};
}

static bool is_lit(const Grid *grid, int index)
{
    return grid->tiles[index].at[0][CLIPPED] > LIT_FROM;
}

static int count_lit(const Grid *grid)
{
    int count = 0;
    for (int i = 0; i < grid->count; i++)
        count += is_lit(grid, i);
    return count;
}

static Tile mean_tile(const Grid *grid, bool with_lit)
{
    int count = grid->count - (with_lit ? 0 : count_lit(grid));
    Tile mean = {0};
    for (int i = 0; i < grid->count; i++)
        for (int level = 0; level < LEVELS && (with_lit || !is_lit(grid, i)); level++)
            for (int j = 0; j < MEANS; j++)
                mean.at[level][j] += grid->tiles[i].at[level][j] / count;
    return mean;
}

/* Of one of the finest level's means, among the tiles that are not flat. */
static double quiet_level(const Grid *grid, int mean)
{
    int count = 0;
    for (int i = 0; i < grid->count; i++)
        if (grid->tiles[i].at[0][FLAT] < 0.5)
            grid->sorted[count++] = grid->tiles[i].at[0][mean];
    return fv_quantile(fv_sort(grid->sorted, count), count, QUIET_SHARE);
}

static double log_ratio(double energy, double other)
{
    return log((energy + squared(LEAST_SLOPE)) / (other + squared(LEAST_SLOPE))) / 2;
}

static bool is_busy(const Grid *grid, const Tile *tile)
{
    Range coarse = over_directions(grid, tile, MIDDLE);
    return coarse.least > FAINTEST_DIRECTION * coarse.most &&
           coarse.least > pow(BUSY_FROM / (1 << MIDDLE), 4);
}

static void describe_tiles(FvSurvey *survey, const Grid *grid, bool with_lit)
{
    double *features = survey->features, *sorted = grid->sorted;
    int count = 0;
    for (int i = 0; i < grid->count; i++) {
        if ((!with_lit && is_lit(grid, i)) || !is_busy(grid, &grid->tiles[i]))
            continue;
        Range range = growth(grid, &grid->tiles[i], 0, MIDDLE);
        sorted[count++] = range.least;
        features[FV_TILE_ANISOTROPY] += range.most - range.least;
    }
    static const double shares[] = {0.1, 0.5, 0.9, 0.99};
    fv_sort(sorted, count);
    for (int i = 0; i < FV_COUNT(shares); i++)
        features[FV_TILE_GROWTH + i] = fv_quantile(sorted, count, shares[i]);
    features[FV_TILE_ANISOTROPY] /= FV_MAX(count, 1);
    features[FV_BUSY_SHARE] = log((count + 1.0) / (grid->count + 1));

    count = 0;
    for (int i = 0; i < grid->count; i++)
        if (with_lit || !is_lit(grid, i))
            sorted[count++] = over_directions(grid, &grid->tiles[i], 0).least;
    features[FV_STEEPNESS] = log(fv_quantile(fv_sort(sorted, count), count, 0.99)) / 4;
}

/* Shading has slopes along one direction, and across it only the grain's, which fall to a quarter
 * from each level to the next. */
static bool rises_above_grain(const Grid *grid, const Tile *whole)
{
    double grain = sqrt(grid->grain / 2) / pow(GRAIN_FALL, LEVELS - 1);
    return over_directions(grid, whole, LEVELS - 1).least > pow(EDGES_OVER_GRAIN * grain, 4);
}

/* Slopes that fall faster than the grain's are those of a fine pattern, such as stripes. What the
 * coarse levels show of it is aliasing, in any direction. */
static bool is_fine_pattern(const Tile *whole)
{
    for (int level = 0; level < MIDDLE; level++)
        if (whole->at[level][ENERGY] >
            pow(GRAIN_FALL, 2 * (MIDDLE - level)) * whole->at[MIDDLE][ENERGY])
            return true;
    return false;
}

/* Without the outer tiles, where slanted stripes end at the frame as if they turned. */
static bool runs_one_way(const Grid *grid)
{
    int left = grid->columns > 2, top = grid->rows > 2;
    int count = (grid->columns - 2 * left) * (grid->rows - 2 * top);
    Tile inner = {0};
    for (int row = top; row < grid->rows - top; row++)
        for (int column = left; column < grid->columns - left; column++)
            for (int i = 0; i < QUARTICS; i++)
                inner.at[MIDDLE][i] +=
                    grid->tiles[row * grid->columns + column].at[MIDDLE][i] / count;
    Range range = over_directions(grid, &inner, MIDDLE);
    return range.least <= LEAST_ISOTROPY * range.most;
}

/* A vignette slopes in every direction, but steadily within each tile, as no edge does. */
static bool has_unsteady_slopes(const Grid *grid)
{
    double fourth_powers = 0, if_steady = 0;
    for (int i = 0; i < grid->count; i++) {
        const double *means = grid->tiles[i].at[MIDDLE];
        fourth_powers += means[0] + 2 * means[2] + means[4];
        if_steady += squared(means[ENERGY]);
    }
    return fourth_powers > LEAST_KURTOSIS * if_steady;
}

static void describe(FvSurvey *survey, Grid *grid)
{
    double *features = survey->features;
    bool with_lit = count_lit(grid) > (1 - LEAST_UNLIT) * grid->count;
    Tile all = mean_tile(grid, true), whole = mean_tile(grid, with_lit);
    grid->grain = quiet_level(grid, ENERGY);
    features[FV_GRAIN] = log_ratio(grid->grain, 1);
    features[FV_GRAIN_FINENESS] = log_ratio(quiet_level(grid, CURVATURE), grid->grain);
    features[FV_FINENESS] = log_ratio(whole.at[0][CURVATURE], whole.at[0][ENERGY]);
    features[FV_FLAT_SHARE] = sqrt(fmax(all.at[0][FLAT], 0));
    for (int i = 0; i < grid->count; i++)
        features[FV_LIT_SHARE] += is_lit(grid, i) * grid->tiles[i].at[1][ENERGY] / grid->count /
                                  (all.at[1][ENERGY] + squared(LEAST_SLOPE));
    Range coarse = over_directions(grid, &whole, MIDDLE);
    features[FV_ISOTROPY] = log(coarse.least / coarse.most) / 4;

    /* Even the quiet tiles may hold texture, which is smoother than grain. */
    grid->grain = fmin(grid->grain, GRAIN_PER_CURVATURE * quiet_level(grid, CURVATURE));
    grid->grain = fmin(grid->grain, whole.at[0][ENERGY] / 4);
    for (int level = 0; level + 1 < LEVELS; level++) {
        Range range = growth(grid, &whole, level, level + 1);
        features[FV_GROWTH + 2 * level] = range.least;
        features[FV_GROWTH + 2 * level + 1] = range.most;
        features[FV_TEXTURE_GROWTH + level] =
            log_ratio(whole.at[level][ENERGY], whole.at[level + 1][ENERGY]);
    }
    Range range = growth(grid, &all, 0, MIDDLE);
    features[FV_LIT_GROWTH] = range.least;
    features[FV_LIT_GROWTH + 1] = range.most;
    describe_tiles(survey, grid, with_lit);
    survey->softness = softness_of(grid, &whole);
    survey->is_flat = all.at[0][ENERGY] < squared(LEAST_SLOPE);
    survey->has_edges = !survey->is_flat && rises_above_grain(grid, &whole) &&
                        !is_fine_pattern(&whole) && has_unsteady_slopes(grid) &&
                        coarse.least > LEAST_ISOTROPY * coarse.most && !runs_one_way(grid);
}

static bool is_dark(FvExec *x, FvImage gray)
{
    const double *moments = fv_read(x, fv_moments(x, gray));
    return moments && moments[FV_MOMENT_MEAN] < DARK_UNDER * moments[FV_MOMENT_MAX];
}

FvSurvey fv_survey(FvExec *x, FvImage image)
{
    FvScope scope = fv_scope(x);
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    FvSurvey survey = {.stats = fv_image_stats(x, image), .is_dark = is_dark(x, gray)};
    Grid grid = new_grid(x, image);
    measure_tiles(x, &grid, image, gray, survey.stats);
    if (fv_is_live(x))
        describe(&survey, &grid);
    fv_scope_end(x, scope);
    return survey;
}
