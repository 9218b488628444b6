/* Window means. Small ones are a separable filter. Large ones are two passes of running sums down
 * the columns, each of which writes its result transposed; they are bound by memory, at three
 * reads a sample at most for any radius. */
#include "gpu/primitives.cuh"
#include "gpu/tiles.cuh"

#include <type_traits>

enum { SMALL_RADIUS = 15, WARPS = 4, SHORTEST_SEGMENT = 128 };

struct BoxPass {
    FvImage dst, src; /* dst is transposed: its rows are src's columns */
    int radius;
    FvBorder border;
};

template <typename T> struct Column {
    const T *samples;
    ptrdiff_t stride;
    int length;
    FvBorder border;

    __device__ float operator[](int y) const
    {
        int index = border_index(y, length, border);
        return index < 0 ? 0 : to_float(samples[index * stride]);
    }
};

template <typename T> static __device__ __noinline__ double sum_of(Column<T> column, int y, int end)
{
    double sum = 0;
#pragma unroll 8
    for (; y < end; y++)
        sum += column[y];
    return sum;
}

/* The means of 32 rows from `top` on, given the window's sum for the row above, which it moves. */
template <typename T>
DEVICE void run_down(float *means, double &sum, Column<T> column, int top, int radius)
{
    enum { IN_FLIGHT = 8 };
    double scale = 1.0 / (2 * radius + 1);
    for (int first = 0; first < WARP; first += IN_FLIGHT) {
        float entering[IN_FLIGHT], leaving[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            entering[k] = column[top + first + k + radius];
            leaving[k] = column[top + first + k - radius - 1];
        }
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            int y = top + first + k;
            sum += (double)entering[k] - leaving[k];
            /* What is not finite, or dwarfs the rest, cannot be subtracted out again. */
            if (!(fabsf(leaving[k]) < INFINITY) || fabsf(leaving[k]) > 1e6 * fabs(sum))
                sum = sum_of(column, y - radius, y + radius + 1);
            means[first + k] = (float)(sum * scale);
        }
    }
}

static __global__ void __launch_bounds__(WARPS *WARP) box_columns(BoxPass job, Tiling tiling)
{
    __shared__ float squares[WARPS][WARP][WARP + 1];
    auto &square = squares[threadIdx.x / WARP];
    Tile tile = tile_of_block(tiling);
    int lane = threadIdx.x % WARP, left = tile.left + (int)threadIdx.x - lane;
    int columns = min(WARP, job.src.width - left);
    int bottom = min(tile.top + tiling.tile_height, job.src.height);
    if (columns <= 0)
        return;

    with_input(job.src, [&](auto *data) {
        auto *samples = data + offset_of(job.src, left + min(lane, columns - 1), 0, tile.channel);
        Column<std::remove_pointer_t<decltype(data)>> column = {samples, job.src.y_stride,
                                                                job.src.height, job.border};
        double sum = sum_of(column, tile.top - 1 - job.radius, tile.top + job.radius);
        for (int top = tile.top; top < bottom; top += WARP) {
            run_down(square[lane], sum, column, top, job.radius);
            __syncwarp();
            with_output(job.dst, [&](auto *out) {
                for (int i = 0; i < columns && top + lane < bottom; i++)
                    store(out + offset_of(job.dst, top + lane, left + i, tile.channel),
                          square[i][lane]);
            });
            __syncwarp();
        }
    });
}

static void box_and_transpose(FvStream *s, FvImage dst, FvImage src, int radius, FvBorder border)
{
    int segment = FV_MAX(FV_ROUND_UP(radius, WARP), SHORTEST_SEGMENT);
    launch_tiles(s, box_columns, {dst, src, radius, border}, tiling_of(src, WARPS * WARP, segment),
                 {WARPS * WARP, 0, 100});
}

static FvTaps uniform_taps(float *weights, int radius)
{
    int count = 2 * radius + 1;
    for (int i = 0; i < count; i++)
        weights[i] = 1.0f / count;
    return {weights, count, radius};
}

void gpu_box(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
    if (FV_MAX(radius_x, radius_y) <= SMALL_RADIUS) {
        float across[2 * SMALL_RADIUS + 1], down[2 * SMALL_RADIUS + 1];
        gpu_separable(s, dst, src, uniform_taps(across, radius_x), uniform_taps(down, radius_y),
                      border);
        return;
    }
    FvImage shape = fv_shape(src.height, src.width, src.channels, FV_F32);
    Scratch<float> samples(s, fv_sample_count(shape));
    FvImage between = fv_planar(shape, samples.get());
    box_and_transpose(s, between, src, radius_y, border);
    box_and_transpose(s, dst, between, radius_x, border);
}
