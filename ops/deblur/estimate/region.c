#include "ops/deblur/estimate/region.h"

#include "ops/common/images.h"
#include "ops/deblur/image_stats.h"

enum { BIN = 4, MOST_CELLS = 24 }; /* binning keeps noise and fine texture from counting */

enum { XX, YY, XY, PRODUCTS };

static FvImage binned(FvExec *x, FvImage gray)
{
    return fv_averaged(x, gray, FV_DIV_UP(gray.width, BIN), FV_DIV_UP(gray.height, BIN));
}

/* The products of the gradient's two parts. */
static FvImage structure_tensor(FvExec *x, FvImage plane)
{
    FvProgram *p = fv_program(x);
    FvValue here = fv_sample(p, plane, 0);
    FvValue right = fv_neighbor(p, plane, 0, 1, 0, FV_BORDER_NEAREST);
    FvValue below = fv_neighbor(p, plane, 0, 0, 1, FV_BORDER_NEAREST);
    FvValue falling = fv_sub(p, fv_neighbor(p, plane, 0, 1, 1, FV_BORDER_NEAREST), here);
    FvValue rising = fv_sub(p, right, below);
    FvValue across = fv_add(p, falling, rising), down = fv_sub(p, falling, rising);
    FvPixel tensor = {.at = {
                          [XX] = fv_mul(p, across, across),
                          [YY] = fv_mul(p, down, down),
                          [XY] = fv_mul(p, across, down),
                      }};
    return fv_map(p, fv_floats(x, fv_shape(plane.width, plane.height, PRODUCTS, FV_F32)), tensor);
}

FvEdgeMap fv_edge_map(FvExec *x, FvImage gray)
{
    FvImage tensor = structure_tensor(x, binned(x, gray));
    FvEdgeMap map = {gray, FV_MIN(tensor.width, MOST_CELLS), FV_MIN(tensor.height, MOST_CELLS),
                     NULL};
    map.tensor = fv_read(x, fv_averaged(x, tensor, map.columns, map.rows));
    return map;
}

/* The tensor's determinant, which edges of one direction alone leave at 0. */
static double merit(const FvEdgeMap *map, int left, int top, int columns, int rows)
{
    double sums[PRODUCTS] = {0};
    for (int plane = 0; plane < PRODUCTS; plane++)
        for (int row = top; row < top + rows; row++)
            for (int column = left; column < left + columns; column++)
                sums[plane] += map->tensor[(plane * map->rows + row) * map->columns + column];
    return sums[XX] * sums[YY] - sums[XY] * sums[XY];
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
