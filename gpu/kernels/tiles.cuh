/* How neighborhood kernels cover an image: a block takes one channel of one tile, and stages the
 * samples under it in shared memory, borders included. The channels of a tile run side by side, so
 * interleaved samples cross the memory bus once. */
#pragma once

#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/launch.cuh"

struct Tiling {
    int tile_width, tile_height;
    unsigned channels, across, count;
    unsigned first; /* the tile of this launch's block 0 */
};

struct Tile {
    int left, top, channel;
};

static inline Tiling tiling_of(FvImage image, int tile_width, int tile_height)
{
    unsigned across = FV_DIV_UP(image.width, tile_width);
    unsigned count = across * FV_DIV_UP(image.height, tile_height) * image.channels;
    return {tile_width, tile_height, (unsigned)image.channels, across, count, 0};
}

DEVICE Tile tile_of_block(const Tiling &tiling)
{
    unsigned index = tiling.first + blockIdx.x, position = index / tiling.channels;
    return {(int)(position % tiling.across) * tiling.tile_width,
            (int)(position / tiling.across) * tiling.tile_height, (int)(index % tiling.channels)};
}

struct TileBlock {
    unsigned threads;
    size_t shared_bytes;
    double work_per_sample; /* in multiply-adds */
};

/* Launches a block for each tile. Heavy work goes in bands of about 20 ms, between which a job
 * can be stopped and other streams get their turn. */
template <typename Job>
static void launch_tiles(FvStream *s, void (*kernel)(Job, Tiling), const Job &job, Tiling tiling,
                         TileBlock block)
{
    double tile_work = block.work_per_sample * tiling.tile_width * tiling.tile_height;
    double full_gpu = 8.0 * gpu_properties(s).multiProcessorCount;
    double band = fmax(0.020 * s->device->work_per_second / tile_work, full_gpu);
    for (;;) {
        unsigned blocks = (unsigned)fmin(band, tiling.count - tiling.first);
        launch(s, kernel, {dim3(blocks), dim3(block.threads), block.shared_bytes}, job, tiling);
        tiling.first += blocks;
        if (tiling.first == tiling.count || !fv_stream_alive(s))
            return;
        gpu_pace(s);
    }
}

/* Samples in shared memory. With an odd pitch, neither a row nor a column has bank conflicts. */
template <typename Cell> struct Stage {
    Cell *cells;
    int width, height, pitch;
};

static inline __host__ __device__ int odd_pitch(int width)
{
    return width | 1;
}

/* One axis of what is being staged, so that the lanes can run along whichever is contiguous. */
struct StageAxis {
    int start, count, length, cell_stride;
    ptrdiff_t stride;
};

/* The block splits into as many groups as can each span the stage. A thread keeps its position
 * along the lines, so it looks for the border there once, and the groups take turns at batches of
 * lines.
 */
template <typename Cell, typename T, typename Convert>
DEVICE void stage_lines(Cell *cells, const T *plane, StageAxis along, StageAxis over,
                        FvBorder border, Convert convert)
{
    enum { BATCH = 12 }; /* loads in flight */
    unsigned groups = max(blockDim.x / along.count, 1U);
    for (unsigned seat = threadIdx.x; seat < groups * along.count; seat += blockDim.x) {
        int group = seat / along.count, i = seat % along.count;
        int index = border_index(along.start + i, along.length, border);
        const T *samples = plane + max(index, 0) * along.stride;
        for (int line = group * BATCH; line < over.count; line += groups * BATCH) {
            Cell *cell = cells + i * along.cell_stride + line * over.cell_stride;
            int first = over.start + line, count = min(over.count - line, BATCH);
            if (index >= 0 && first >= 0 && first + BATCH <= over.length) {
                const T *sample = samples + first * over.stride;
                T loaded[BATCH];
#pragma unroll
                for (int k = 0; k < BATCH; k++, sample += over.stride)
                    loaded[k] = *sample;
#pragma unroll
                for (int k = 0; k < BATCH; k++)
                    if (k < count)
                        cell[k * over.cell_stride] = convert(loaded[k]);
                continue;
            }
#pragma unroll 1
            for (int k = 0; k < count; k++) {
                int other = border_index(first + k, over.length, border);
                T sample = index < 0 || other < 0 ? T() : samples[other * over.stride];
                cell[k * over.cell_stride] = convert(sample);
            }
        }
    }
}

/* Fills the stage from `from` on, with `convert` of each sample of `data`, which is src's. */
template <typename Cell, typename T, typename Convert>
DEVICE void stage_as(Stage<Cell> stage, const T *data, const FvImage &src, Tile from,
                     FvBorder border, Convert convert)
{
    StageAxis x = {from.left, stage.width, src.width, 1, src.x_stride};
    StageAxis y = {from.top, stage.height, src.height, stage.pitch, src.y_stride};
    bool by_rows = llabs(src.x_stride) <= llabs(src.y_stride);
    stage_lines(stage.cells, data + from.channel * src.c_stride, by_rows ? x : y, by_rows ? y : x,
                border, convert);
}

DEVICE void stage_floats(Stage<float> stage, const FvImage &src, Tile from, FvBorder border)
{
    with_input(src, [&](auto *data) {
        stage_as(stage, data, src, from, border, [](auto sample) { return to_float(sample); });
    });
}

/* Stores values down a column from (x, y), as far as dst reaches. */
template <int COUNT>
DEVICE void store_column(const FvImage &dst, int x, int y, int channel,
                         const float (&values)[COUNT])
{
    if (x >= dst.width)
        return;
    with_output(dst, [&](auto *data) {
        auto *sample = data + offset_of(dst, x, y, channel);
        int rows = dst.height - y;
        if (rows >= COUNT) {
#pragma unroll
            for (int k = 0; k < COUNT; k++, sample += dst.y_stride)
                store(sample, values[k]);
            return;
        }
#pragma unroll
        for (int k = 0; k < COUNT; k++, sample += dst.y_stride)
            if (k < rows)
                store(sample, values[k]);
    });
}
