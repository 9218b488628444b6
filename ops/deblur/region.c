#include "ops/deblur/region.h"

#include "ops/deblur/survey.h"

enum { BIN = 4, MOST_CELLS = 24 }; /* binning keeps noise and fine texture from counting */

FvEdgeMap fv_edge_map(FvExec *x, FvImage gray)
{
    FvImage small = fv_averaged(x, gray, FV_DIV_UP(gray.width, BIN), FV_DIV_UP(gray.height, BIN));
    FvProgram *p = fv_program(x);
    FvValue here = fv_sample(p, small, 0);
    FvValue right = fv_neighbor(p, small, 0, 1, 0, FV_BORDER_NEAREST);
    FvValue below = fv_neighbor(p, small, 0, 0, 1, FV_BORDER_NEAREST);
    FvValue across = fv_sub(p, right, here);
    FvValue down = fv_sub(p, below, here);
    FvPixel tensor = {
        .at = {fv_mul(p, across, across), fv_mul(p, down, down), fv_mul(p, across, down)}};
    FvImage planes =
        fv_map(p, fv_floats(x, fv_shape(small.width, small.height, 3, FV_F32)), tensor);

    FvEdgeMap map = {gray, FV_MIN(small.width, MOST_CELLS), FV_MIN(small.height, MOST_CELLS), NULL};
    map.tensor = fv_read(x, fv_averaged(x, planes, map.columns, map.rows));
    return map;
}

/* The tensor's determinant, which edges of one direction alone leave at 0. */
static double merit(const FvEdgeMap *map, int left, int top, int columns, int rows)
{
    double sums[3] = {0};
    for (int plane = 0; plane < 3; plane++)
        for (int row = top; row < top + rows; row++)
            for (int column = left; column < left + columns; column++)
                sums[plane] += map->tensor[(plane * map->rows + row) * map->columns + column];
    return sums[0] * sums[1] - sums[2] * sums[2];
}

FvImage fv_best_region(const FvEdgeMap *map, int side)
{
    FvImage gray = map->gray;
    int height = FV_MIN(gray.height, side * side / FV_MIN(gray.width, side));
    int width = FV_MIN(gray.width, side * side / height);
    int columns = FV_MAX((int)((double)width / gray.width * map->columns), 1);
    int rows = FV_MAX((int)((double)height / gray.height * map->rows), 1);

    double best = -1, share_x = 0.5, share_y = 0.5;
    for (int top = 0; map->tensor && top + rows <= map->rows; top++)
        for (int left = 0; left + columns <= map->columns; left++) {
            double found = merit(map, left, top, columns, rows);
            if (found > best) {
                best = found;
                share_x = (double)left / FV_MAX(map->columns - columns, 1);
                share_y = (double)top / FV_MAX(map->rows - rows, 1);
            }
        }
    return fv_window(gray, (int)(share_x * (gray.width - width)),
                     (int)(share_y * (gray.height - height)), width, height);
}
