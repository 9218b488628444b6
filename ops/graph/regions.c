#include "ops/graph/regions.h"

#include "ops/color/spaces.h"
#include "ops/common/labels.h"
#include "ops/common/pixel.h"

/* Colors so bounded, in such units, cannot overflow a sum. */
#define GREATEST_COLOR 1e4
#define COLOR_UNIT 0x1p-16

FvImage fv_lab_colors(FvExec *x, FvImage image, FvTones tones)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_flatten(p, fv_stretch_tones(p, fv_load(p, image), tones));
    int channels = pixel.shape.channels == 3 ? 3 : 1;
    if (channels == 1)
        pixel = fv_widen(p, fv_gray_pixel(pixel, fv_luma(p, pixel)), fv_shape(1, 1, 3, FV_F32));
    pixel = fv_from_rgb(p, pixel, NULL, FV_SPACE_LAB);
    for (int c = 0; c < channels; c++)
        pixel.at[c] = fv_clamp(p, fv_finite_or(p, pixel.at[c], fv_const(p, 0)), -GREATEST_COLOR,
                               GREATEST_COLOR);
    return fv_map(p, fv_new(x, fv_shape(image.width, image.height, channels, FV_F32)), pixel);
}

static FvImage row_of(FvImage table, int row)
{
    return fv_window(table, 0, row, table.width, 1);
}

FvImage fv_region_means(FvExec *x, FvImage labels, int bound, FvImage colors, FvImage *areas)
{
    FvProgram *p = fv_program(x);
    FvPixel mean = {.shape = fv_shape(bound, 1, FV_POINT_VALUES + colors.channels, FV_F32)};
    FvImage first = {0};
    for (int c = 0; c < colors.channels; c++) {
        int rows = 1 + (c == 0 ? FV_REGION_SUM_Y : FV_REGION_SUM);
        FvImage stats = fv_workspace(x, fv_shape(bound, rows, 1, FV_F64));
        fv_region_stats(x, stats, labels, fv_channel(colors, c), COLOR_UNIT);
        mean.at[FV_POINT_VALUES + c] = fv_sample(p, row_of(stats, FV_REGION_SUM), 0);
        if (c == 0)
            first = stats;
    }
    mean.at[FV_POINT_X] = fv_sample(p, row_of(first, FV_REGION_SUM_X), 0);
    mean.at[FV_POINT_Y] = fv_sample(p, row_of(first, FV_REGION_SUM_Y), 0);
    for (int c = 0; c < mean.shape.channels; c++)
        mean.at[c] = fv_div(p, mean.at[c], fv_sample(p, row_of(first, FV_REGION_AREA), 0));
    if (areas)
        *areas = row_of(first, FV_REGION_AREA);
    return fv_map(p, fv_workspace(x, mean.shape), mean);
}

int fv_label_bound(FvExec *x, FvImage labels, int most)
{
    const double *moments = fv_read(x, fv_moments(x, labels));
    if (moments && moments[FV_MOMENT_MAX] > most)
        fv_fail(x->error, FV_UNUSABLE,
                "The labels go up to %.0f, and here they may go up to %d. Number them from 1, or "
                "make fewer.",
                moments[FV_MOMENT_MAX], most);
    return 1 + (moments ? (int)FV_CLAMP(moments[FV_MOMENT_MAX], 0, most) : most);
}

static FvImage by_label(FvExec *x, FvImage labels, FvImage table)
{
    FvImage dst = fv_new(x, fv_shape(labels.width, labels.height, table.channels, FV_F32));
    return fv_lookup(x, dst, labels, table, (FvDomain){0, table.width, false});
}

/* Half of a pixel's neighbors, so that each pair comes once. */
static const struct {
    int dx, dy;
} steps[] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};

static FvValue beside(FvProgram *p, FvImage image, int channel, int step)
{
    return fv_neighbor(p, image, channel, steps[step].dx, steps[step].dy, FV_BORDER_NEAREST);
}

/* A channel for each step, with -1 where either side is background. */
static FvImage neighbors_of(FvExec *x, FvImage labels, int step_count)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = fv_shape(labels.width, labels.height, step_count, FV_I32)};
    for (int step = 0; step < step_count; step++) {
        FvValue other = beside(p, labels, 0, step);
        FvValue joins = fv_greater(p, fv_min(p, fv_sample(p, labels, 0), other), fv_const(p, 0));
        pixel.at[step] = fv_select(p, joins, other, fv_const(p, -1));
    }
    return fv_map(p, fv_new(x, pixel.shape), pixel);
}

static FvImage distances_to(FvExec *x, FvImage neighbors, FvImage labels, FvImage colors)
{
    FvScope scope = fv_scope(x);
    FvImage mean_colors = by_label(x, labels, colors);
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = fv_retyped(neighbors, FV_F32)};
    for (int step = 0; step < neighbors.channels; step++) {
        FvValue squares = fv_const(p, 0);
        for (int c = 0; c < colors.channels; c++) {
            FvValue gap = fv_sub(p, beside(p, mean_colors, c, step), fv_sample(p, mean_colors, c));
            squares = fv_mul_add(p, gap, gap, squares);
        }
        pixel.at[step] = fv_sqrt(p, squares);
    }
    return fv_scope_keep(x, scope, fv_map(p, fv_new(x, pixel.shape), pixel));
}

FvGraph fv_region_graph(FvExec *x, FvImage labels, int bound, FvImage colors, bool diagonals,
                        FvAlgorithm algorithm)
{
    FvImage neighbors = neighbors_of(x, labels, diagonals ? 4 : 2);
    FvImage weights = colors.channels ? distances_to(x, neighbors, labels, colors) : colors;
    return fv_graph_of_pairs(x, bound, fv_broadcast(labels, neighbors), neighbors, weights,
                             algorithm);
}

FvImage fv_relabel(FvExec *x, FvImage labels, FvImage numbers)
{
    FvProgram *p = fv_program(x);
    FvValue entry =
        fv_select(p, fv_column(p), fv_affine(p, fv_sample(p, numbers, 0), 1, 1), fv_const(p, 0));
    FvImage table = fv_map_value(p, fv_workspace(x, fv_retyped(numbers, FV_F32)), entry);
    return fv_copy(x, fv_new(x, fv_labels_shape(labels)), by_label(x, labels, table));
}
