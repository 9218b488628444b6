/* SLIC. A thread for each pixel. A warp's pixels lie in a few cells, so its reads of the centers
 * are broadcasts from the cache, and those bound its speed. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/formulas/slic.h"

static __global__ void assign_pixels(FvImage dst, FvImage features, FvImage centers,
                                     FvSlicGrid cells)
{
    size_t pixel = thread_in_grid();
    if (pixel >= (size_t)dst.width * dst.height)
        return;
    int x = (int)(pixel % dst.width), y = (int)(pixel / dst.width);
    int column = fv_cell_of(x, dst.width, cells.columns),
        row = fv_cell_of(y, dst.height, cells.rows);
    float own[FV_MAX_SLIC_FEATURES] = {};
#pragma unroll
    for (int c = 0; c < FV_MAX_SLIC_FEATURES; c++)
        if (c < features.channels)
            own[c] = ((const float *)features.data)[pixel + c * features.c_stride];

    int nearest = fv_center_of_cell(cells, column, row);
    float least = INFINITY;
    for (int j = max(row - 1, 0); j < min(row + 2, cells.rows); j++) {
        for (int i = max(column - 1, 0); i < min(column + 2, cells.columns); i++) {
            int center = fv_center_of_cell(cells, i, j);
            const float *at = (const float *)centers.data + center;
            float dx = (float)x - at[FV_POINT_X * centers.c_stride];
            float dy = (float)y - at[FV_POINT_Y * centers.c_stride];
            float distance = cells.weight * (dx * dx + dy * dy);
#pragma unroll
            for (int c = 0; c < FV_MAX_SLIC_FEATURES; c++) {
                float gap = c < features.channels
                                ? own[c] - at[(FV_POINT_VALUES + c) * centers.c_stride]
                                : 0;
                distance += gap * gap;
            }
            if (distance < least) {
                least = distance;
                nearest = center;
            }
        }
    }
    ((int *)dst.data)[pixel] = nearest;
}

void gpu_slic_assign(FvStream *s, FvImage dst, FvImage features, FvImage centers, FvSlicGrid cells)
{
    launch(s, assign_pixels, grid_for(fv_pixel_count(dst)), dst, features, centers, cells);
}
