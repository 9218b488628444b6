/* CLAHE. A histogram for each cell of a grid, and a table for each. A block counts a band of one
 * cell in shared memory. The lookup takes four pixels a thread, and is bound by its reads of the
 * tables. */
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include "backend/formulas/clahe.h"

enum { THREADS = 256, BAND_PIXELS = 8192 };

/* `band` is a cell's width by the rows that one block takes. */
static __global__ void __launch_bounds__(THREADS)
    count_cells(FvImage dst, FvImage src, FvClaheGrid cells, int band)
{
    int *own = shared_memory<int>(), bins = dst.width, cell = blockIdx.y;
    for (int i = threadIdx.x; i < bins; i += THREADS)
        own[i] = 0;
    __syncthreads();

    int left = cell % cells.across * cells.width, top = cell / cells.across * cells.height;
    int bottom = min((int)(blockIdx.x + 1) * band, cells.height);
    with_input(src, [&](auto *data) {
        for (int y = blockIdx.x * band + threadIdx.x / WARP; y < bottom; y += THREADS / WARP) {
            auto *row = data + offset_of(src, 0, fv_cell_index(top + y, src.height), 0);
            for (int x = threadIdx.x % WARP; x < cells.width; x += SPOTS * WARP) {
                float values[SPOTS];
#pragma unroll
                for (int k = 0; k < SPOTS; k++)
                    values[k] =
                        to_float(row[fv_cell_index(left + x + k * WARP, src.width) * src.x_stride]);
#pragma unroll
                for (int k = 0; k < SPOTS; k++)
                    if (x + k * WARP < cells.width && !isnan(values[k]))
                        atomicAdd(own + fv_cell_bin(values[k], bins), 1);
            }
        }
    });
    __syncthreads();
    for (int i = threadIdx.x; i < bins; i += THREADS)
        if (own[i])
            atomicAdd((int *)dst.data + cell * bins + i, own[i]);
}

void gpu_clahe_histograms(FvStream *s, FvImage dst, FvImage src, FvClaheGrid cells)
{
    int band = FV_ROUND_UP(FV_DIV_UP(BAND_PIXELS, cells.width), THREADS / WARP);
    Grid grid = {dim3(FV_DIV_UP(cells.height, band), dst.height), dim3(THREADS),
                 dst.width * sizeof(int)};
    gpu_clear(s, dst.data, fv_image_bytes(dst));
    launch(s, count_cells, grid, dst, src, cells, band);
}

struct CellLookup {
    FvImage dst, src;
    const float *tables;
    int bins;
    FvClaheGrid cells;
    float per_column, per_row;
    Patches patches;
};

static __global__ void look_up_cells(CellLookup job)
{
    Spots spots = spots_in(job.patches, warp_in_grid());
    if (spots.count == 0)
        return;
    float values[SPOTS];
    load_spots(values, job.src, spots, 0);
#pragma unroll
    for (int k = 0; k < SPOTS; k++) {
        FvBetween x = fv_cells_around(spots.x + k * spots.step_x, job.per_column, job.cells.across);
        FvBetween y = fv_cells_around(spots.y + k * spots.step_y, job.per_row, job.cells.down);
        values[k] = fv_cell_value(job.tables, job.bins, job.cells.across, x, y, values[k]);
    }
    store_spots(job.dst, spots, 0, values);
}

void gpu_clahe_lookup(FvStream *s, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells)
{
    CellLookup job = {dst,
                      src,
                      (const float *)tables.data,
                      tables.width,
                      cells,
                      1.0f / cells.width,
                      1.0f / cells.height,
                      patches_of(dst)};
    launch(s, look_up_cells, grid_for(job.patches), job);
}
