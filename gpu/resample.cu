/* Resampling as a pass along each axis, with a table of weights for each. A thread makes one
 * sample, and neighbors share their reads in the L1 cache, whose rate bounds it. */
#include "gpu/patches.cuh"
#include "gpu/primitives.cuh"

/* Output i reads spans[i].y samples from spans[i].x on, with weights[tap * count + i]. */
struct Weights {
    int2 *spans;
    float *weights;
    int count;
};

/* A warp for each output, since a footprint can be as long as the source. */
static __global__ void weigh(Weights table, FvSampling sampling, int length)
{
    int index = (int)warp_in_grid(), lane = threadIdx.x % WARP;
    if (index >= table.count)
        return;
    FvFootprint footprint = fv_footprint(sampling, index, length);
    float *weights = table.weights + index;
    double sum = 0;
    for (int tap = lane; tap < footprint.count; tap += WARP)
        sum += weights[(size_t)tap * table.count] = fv_footprint_weight(sampling, footprint, tap);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(ALL_LANES, sum, distance);
    for (int tap = lane; tap < footprint.count && sum != 0; tap += WARP)
        weights[(size_t)tap * table.count] /= (float)sum;
    if (lane == 0)
        table.spans[index] = make_int2(footprint.first, footprint.count);
}

template <typename T>
DEVICE float weighted_sum(const T *sample, ptrdiff_t stride, const Weights &table, int index)
{
    enum { CHUNK = 1024 }; /* long sums go in parts, to keep their precision */
    int2 span = table.spans[index];
    const float *weight = table.weights + index;
    sample += span.x * stride;
    float sum = 0;
    for (int left = span.y; left > 0; left -= CHUNK) {
        float part = 0;
#pragma unroll 4
        for (int tap = min(left, CHUNK); tap > 0; tap--, sample += stride, weight += table.count)
            part = fmaf(*weight, to_float(*sample), part);
        sum += part;
    }
    return sum;
}

/* Threads run through dst's samples with the channels innermost, or outermost. */
template <bool ALONG_X>
static __global__ void resample_axis(FvImage dst, FvImage src, Weights table, bool by_pixel)
{
    size_t index = thread_in_grid();
    if (index >= (size_t)dst.width * dst.channels)
        return;
    int channel = (int)(by_pixel ? index % dst.channels : index / dst.width);
    int x = (int)(by_pixel ? index / dst.channels : index % dst.width);
    for (int y = blockIdx.y; y < dst.height; y += gridDim.y) {
        float value = 0;
        with_input(src, [&](auto *data) {
            value =
                ALONG_X
                    ? weighted_sum(data + offset_of(src, 0, y, channel), src.x_stride, table, x)
                    : weighted_sum(data + offset_of(src, x, 0, channel), src.y_stride, table, y);
        });
        with_output(dst, [&](auto *data) { store(data + offset_of(dst, x, y, channel), value); });
    }
}

template <bool ALONG_X> static void pass(FvStream *s, FvImage dst, FvImage src, FvSampling sampling)
{
    enum { ROWS_PER_THREAD = 4, MOST_ROWS = 65535 };
    int count = ALONG_X ? dst.width : dst.height, length = ALONG_X ? src.width : src.height;
    Scratch<int2> spans(s, count);
    Scratch<float> weights(s, (size_t)count * fv_footprint_limit(sampling, length));
    Weights table = {spans.get(), weights.get(), count};
    launch(s, weigh, grid_for((size_t)count * WARP), table, sampling, length);

    Grid grid = grid_for((size_t)dst.width * dst.channels, 128);
    grid.blocks.y = FV_MIN(FV_DIV_UP(dst.height, ROWS_PER_THREAD), MOST_ROWS);
    launch(s, resample_axis<ALONG_X>, grid, dst, src, table,
           llabs(src.c_stride) < llabs(src.x_stride));
}

static __global__ void pick_labels(FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y,
                                   Patches patches)
{
    Spots spots = spots_in(patches, warp_in_grid());
    for (int k = 0; k < spots.count; k++) {
        int x = spots.x + k * spots.step_x, y = spots.y + k * spots.step_y;
        int column = fv_footprint(along_x, x, src.width).first;
        int row = fv_footprint(along_y, y, src.height).first;
        for (int c = 0; c < dst.channels; c++)
            ((int32_t *)dst.data)[offset_of(dst, x, y, c)] =
                ((const int32_t *)src.data)[offset_of(src, column, row, c)];
    }
}

void gpu_resample(FvStream *s, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y)
{
    if (dst.type == FV_I32) {
        Patches patches = patches_of(dst);
        launch(s, pick_labels, grid_for(patches), dst, src, along_x, along_y, patches);
        return;
    }
    /* The columns go first on a tie, give or take rounding: that pass reads whole cache lines. */
    FvImage narrowed = fv_shape(dst.width, src.height, dst.channels, FV_F32);
    FvImage shortened = fv_shape(src.width, dst.height, dst.channels, FV_F32);
    bool columns_first = fv_pixel_count(shortened) <= fv_pixel_count(narrowed) * 9 / 8;
    FvImage between = columns_first ? shortened : narrowed;
    Scratch<float> samples(s, fv_sample_count(between));
    between = fv_is_interleaved(src) ? fv_interleaved(between, samples.get())
                                     : fv_planar(between, samples.get());
    if (columns_first) {
        pass<false>(s, between, src, along_y);
        pass<true>(s, dst, between, along_x);
    } else {
        pass<true>(s, between, src, along_x);
        pass<false>(s, dst, between, along_y);
    }
}
