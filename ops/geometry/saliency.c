/* The back end makes a thumbnail, and the host scores its few thousand cells: by edges, by skin
 * tones, and by how far their color is from that of the image's rim, which is mostly background. */
#include "ops/geometry/saliency.h"
#include "ops/common/images.h"

enum { CELLS = 64 * 64, MAX_SIDE = 512, BLUR_RADIUS = 3, POSITIONS = 256 };
enum { HALO = 2 }; /* cells beyond a subject in which its edge still scores */
enum { LUMA, BLUE, RED, ALPHA, FEATURES }; /* BLUE and RED are the chroma of YCbCr */

static const double edge_weight = 2, color_weight = 1, skin_weight = 1.5;
/* Photographers put their subject near the middle, and a head above it. */
static const double side_discount = 0.3, bottom_discount = 0.6;
/* Scores of a cell: the most of a plain backdrop, and the least of a subject on a flat one. */
static const double plain_backdrop = 0.1, least_contrast = 0.03;

typedef struct {
    double feature[FEATURES];
    double score;
} Cell;

typedef struct {
    Cell *cells;
    int width, height;
} Grid;

static Cell *cell_at(Grid grid, int x, int y)
{
    return &grid.cells[FV_CLAMP(y, 0, grid.height - 1) * grid.width +
                       FV_CLAMP(x, 0, grid.width - 1)];
}

static double square(double value)
{
    return value * value;
}

/* `samples` are planar. What is clear counts as gray. */
static void read_features(Grid grid, FvImage shape, const double *samples, double white)
{
    size_t count = fv_pixel_count(shape);
    for (size_t i = 0; i < count * fv_color_count(shape); i++)
        white = isfinite(samples[i]) ? fmax(white, samples[i]) : white;
    for (size_t i = 0; i < count; i++) {
        double alpha = shape.alpha == FV_NO_ALPHA ? 1 : samples[(shape.channels - 1) * count + i];
        alpha = fmin(fmax(alpha, 0), 1);
        double rgb[3];
        for (int c = 0; c < 3; c++) {
            double sample = samples[(fv_color_count(shape) < 3 ? 0 : c) * count + i];
            rgb[c] = fmin(fmax(sample / white, 0), 1) + (1 - alpha) / 2;
        }
        double luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
        grid.cells[i] = (Cell){{luma, 0.564 * (rgb[2] - luma), 0.713 * (rgb[0] - luma), alpha}, 0};
    }
}

/* Brightness differs more than chroma does, and says less about what a thing is. */
static double distance(const Cell *a, const Cell *b)
{
    static const double weights[FEATURES] = {0.5, 2, 2, 0.5};
    double sum = 0;
    for (int f = 0; f < FEATURES; f++)
        sum += square(weights[f] * (a->feature[f] - b->feature[f]));
    return sqrt(sum);
}

/* Skin of any shade has about one hue, and chroma in proportion to its brightness. */
static double skin_likeness(const Cell *cell)
{
    double luma = cell->feature[LUMA];
    double blue = cell->feature[BLUE] / (luma + 0.05), red = cell->feature[RED] / (luma + 0.05);
    return fmin(4 * luma, 1) * exp(-square((blue + 0.1) / 0.08) - square((red - 0.14) / 0.08));
}

/* To the third nearest of some cells around the rim, so that a subject may touch it. */
static double distance_from_rim(Grid grid, const Cell *cell)
{
    enum { ALONG = 6 };
    double nearest[3] = {INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < 4 * ALONG; i++) {
        int along = 2 * (i / 4) + 1, is_far = i & 1;
        int x = i & 2 ? is_far * grid.width : along * grid.width / (2 * ALONG);
        int y = i & 2 ? along * grid.height / (2 * ALONG) : is_far * grid.height;
        double found = distance(cell, cell_at(grid, x, y));
        for (int k = 0; k < 3; k++) {
            double lesser = FV_MIN(found, nearest[k]);
            found = FV_MAX(found, nearest[k]);
            nearest[k] = lesser;
        }
    }
    return nearest[2];
}

static void score_cells(Grid grid)
{
    for (int y = 0; y < grid.height; y++) {
        for (int x = 0; x < grid.width; x++) {
            Cell *cell = cell_at(grid, x, y);
            double edge = (distance(cell_at(grid, x - 1, y), cell_at(grid, x + 1, y)) +
                           distance(cell_at(grid, x, y - 1), cell_at(grid, x, y + 1))) /
                          2;
            double rarity = distance_from_rim(grid, cell);
            /* A wall or a table of skin's color is at the rim too. */
            double skin = skin_likeness(cell) * fmin(10 * rarity, 1);
            cell->score = edge_weight * edge + color_weight * rarity + skin_weight * skin;
        }
    }
}

/* Of each column, or each row. */
typedef struct {
    double sums[MAX_SIDE];
    double peaks[MAX_SIDE]; /* of its cells' own scores */
    int count;
} Profile;

/* Sums each column and each row. Cubing the local means makes one strong subject count for more
 * than a wide, faint texture. */
static void sum_scores(Grid grid, Profile *columns, Profile *rows)
{
    for (int y = 0; y < grid.height; y++) {
        for (int x = 0; x < grid.width; x++) {
            double sum = 0;
            for (int dy = -BLUR_RADIUS; dy <= BLUR_RADIUS; dy++)
                for (int dx = -BLUR_RADIUS; dx <= BLUR_RADIUS; dx++)
                    sum += cell_at(grid, x + dx, y + dy)->score;
            double mean = sum / square(2 * BLUR_RADIUS + 1);
            double across = (x + 0.5) / grid.width, down = (y + 0.5) / grid.height;
            double score = mean * mean * mean * (1 - side_discount * square(2 * across - 1)) *
                           (1 - bottom_discount * down);
            columns->sums[x] += score;
            rows->sums[y] += score;
            columns->peaks[x] = fmax(columns->peaks[x], cell_at(grid, x, y)->score);
            rows->peaks[y] = fmax(rows->peaks[y], cell_at(grid, x, y)->score);
        }
    }
}

/* What lies in a window counts the less the nearer it is to an end, so a subject is centered, not
 * cut. Of windows that are as good, to within rounding, the one nearest the middle wins. */
static double best_middle(const double *sums, int count, double kept)
{
    double best = 0.5, best_score = 1e-9;
    for (int i = 0; i <= POSITIONS; i++) {
        int away = i % 2 ? -(i + 1) / 2 : i / 2;
        double middle = 0.5 + (1 - kept) * away / POSITIONS, score = 0;
        for (int k = 0; k < count; k++) {
            double off = square(2 * ((k + 0.5) / count - middle) / kept);
            score += sums[k] * fmax(1 - off * (0.25 + 0.75 * off), 0);
        }
        if (score > best_score * (1 + 1e-4)) {
            best = middle;
            best_score = score;
        }
    }
    return best;
}

/* The best window is centered on a subject's strongest part, such as a label, and may cut off the
 * rest. On a plain backdrop it is clear where the subject ends, so the window moves to hold it. */
static double focus_along(const Profile *profile, double kept)
{
    const double *peaks = profile->peaks;
    double middle = best_middle(profile->sums, profile->count, kept), backdrop = INFINITY;
    int count = profile->count, seed = (int)(middle * count);
    for (int k = 0; k < count; k++) {
        backdrop = fmin(backdrop, peaks[k]);
        if (fabs((k + 0.5) / count - middle) < kept / 2 && profile->sums[k] > profile->sums[seed])
            seed = k;
    }
    double level = 2 * backdrop + least_contrast, widest = kept * count + 2 * HALO;
    int first = 0, end = count;
    while (first < end && peaks[first] <= level)
        first++;
    while (first < end && peaks[end - 1] <= level)
        end--;
    if (end - first > widest) { /* of several things, the one with the strongest part */
        first = end = seed;
        while (first > 0 && peaks[first - 1] > level)
            first--;
        while (end < count && peaks[end] > level)
            end++;
    }
    if (backdrop > plain_backdrop || first == end || end - first > widest)
        return middle;
    /* A quarter of the spare room stays on either side. */
    double center = (first + end) / 2.0 / count;
    double play = fmax(kept - (double)(end - first) / count, 0) / 4;
    middle = FV_CLAMP(middle, center - play, center + play);
    return FV_CLAMP(middle, kept / 2, 1 - kept / 2);
}

FvShares fv_most_salient(FvExec *x, FvImage image, FvShares kept)
{
    double step = fmax(sqrt((double)fv_pixel_count(image) / CELLS), 1);
    Grid grid = {.width = (int)FV_CLAMP(round(image.width / step), 1, MAX_SIDE),
                 .height = (int)FV_CLAMP(round(image.height / step), 1, MAX_SIDE)};
    FvImage small = fv_workspace(x, fv_retyped(fv_resized(image, grid.width, grid.height), FV_F32));
    fv_resize_into(x, small, image, FV_FILTER_LINEAR);
    grid.cells = fv_host_scratch(x, fv_pixel_count(small) * sizeof(Cell));
    const double *samples = fv_read(x, small);
    if (!samples || !grid.cells)
        return (FvShares){0.5, 0.5};

    read_features(grid, small, samples, fv_white(&x->description));
    score_cells(grid);
    Profile columns = {.count = grid.width}, rows = {.count = grid.height};
    sum_scores(grid, &columns, &rows);
    return (FvShares){focus_along(&columns, kept.x), focus_along(&rows, kept.y)};
}
