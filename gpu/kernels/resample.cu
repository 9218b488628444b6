/* Resampling as a pass along each axis, with a table of weights for each. A thread makes four
 * samples that share their weights. Neighbors share their reads in the L1 cache, whose rate bounds
 * it. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/shareable.cuh"

enum { THREADS = 128, MOST_ROWS = 65535 };

struct Axis {
    Weights table;
    FvSampling sampling;
    int length; /* of the source */
};

/* A warp for each output of both axes, since a footprint can be as long as the source. */
DEVICE void weigh(const Axis &along_x, const Axis &along_y)
{
    int index = (int)warp_in_grid(), lane = threadIdx.x % WARP;
    auto [table, sampling, length] = index < along_x.table.count ? along_x : along_y;
    index -= index < along_x.table.count ? 0 : along_x.table.count;
    if (index >= table.count)
        return;
    FvFootprint footprint = fv_footprint(sampling, index, length);
    float *weights = table.weights + index;
    float first = 0; /* most lanes have no other, and so need not read it back */
    double sum = 0;
#pragma unroll 1
    for (int tap = lane; tap < footprint.count; tap += WARP) {
        float weight = fv_footprint_weight(sampling, footprint, tap);
        sum += weights[(size_t)tap * table.count] = weight;
        first = tap == lane ? weight : first;
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(ALL_LANES, sum, distance);
#pragma unroll 1
    for (int tap = lane; tap < footprint.count && sum != 0; tap += WARP) {
        float &weight = weights[(size_t)tap * table.count];
        weight = (tap == lane ? first : weight) / (float)sum;
    }
    if (lane == 0)
        table.spans[index] = make_int2(footprint.first, footprint.count);
}

/* Output `index` of four lines, of which read(samples, i) gives the samples at i. */
template <typename Read>
DEVICE void weighted_sums(float (&sums)[SPOTS], const Weights &table, int index, Read read)
{
    enum { CHUNK = 1024 }; /* long sums go in parts, to keep their precision */
    int2 span = table.spans[index];
    const float *weight = table.weights + index;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        sums[k] = 0;
    for (int at = span.x, end = span.x + span.y; at < end;) {
        float parts[SPOTS] = {};
#pragma unroll 4
        for (int stop = min(at + CHUNK, end); at < stop; at++, weight += table.count) {
            float samples[SPOTS];
            read(samples, at);
#pragma unroll
            for (int k = 0; k < SPOTS; k++)
                parts[k] = fmaf(*weight, samples[k], parts[k]);
        }
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            sums[k] += parts[k];
    }
}

/* Resamples each row. A thread takes one channel of one column, in four rows `spacing` apart. Lanes
 * run along x, or along y in the transposed views that stand for a pass down the columns. */
struct Resampling {
    FvImage dst, src;
    Weights table;
    bool is_transposed;
};

DEVICE void resample_rows(const Resampling &job, int x, int top, int spacing, int channel)
{
    float sums[SPOTS];
    with_input(job.src, [&](auto *data) {
        decltype(data) rows[SPOTS];
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            rows[k] =
                data + offset_of(job.src, 0, min(top + k * spacing, job.src.height - 1), channel);
        weighted_sums(sums, job.table, x, [&](float *samples, int at) {
#pragma unroll
            for (int k = 0; k < SPOTS; k++)
                samples[k] = to_float(rows[k][at * job.src.x_stride]);
        });
    });
    with_output(job.dst, [&](auto *data) {
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            if (top + k * spacing < job.dst.height)
                store(data + offset_of(job.dst, x, top + k * spacing, channel), sums[k]);
    });
}

/* `length` lanes' worth of each channel, with the channels innermost where they are in memory. */
DEVICE void resample_axis(const Resampling &job, int length, int steps)
{
    size_t index = thread_in_grid(), channels = job.dst.channels;
    if (index >= length * channels)
        return;
    bool by_pixel = llabs(job.src.c_stride) == 1;
    int channel = (int)(by_pixel ? index % channels : index / length);
    int lane = (int)(by_pixel ? index / channels : index % length);
    for (int step = blockIdx.y; step < steps; step += MOST_ROWS)
        resample_rows(job, job.is_transposed ? step : lane, job.is_transposed ? lane : step * SPOTS,
                      job.is_transposed ? length : 1, channel);
}

/* The pass down the columns of a photo that shrinks too far for gpu/kernels/bytes/resample.cu. It
 * reads four bytes at once, whatever their channels, into gapless interleaved floats. */
DEVICE void resample_words(float4 *dst, const uint32_t *src, size_t words, const Weights &table)
{
    size_t word = thread_in_grid();
    for (int y = blockIdx.y; y < table.count && word < words; y += MOST_ROWS) {
        float sums[SPOTS];
        weighted_sums(sums, table, y, [&](float *samples, int row) {
            uint32_t bytes = src[row * words + word];
            /* A byte in the low bits of 2^23 adds itself to it. */
#pragma unroll
            for (int k = 0; k < SPOTS; k++)
                samples[k] = __uint_as_float(__byte_perm(bytes, 0x4b000000, 0x7440 + k)) - 0x1p23f;
        });
        dst[y * words + word] = make_float4(from_level(sums[0]), from_level(sums[1]),
                                            from_level(sums[2]), from_level(sums[3]));
    }
}

static bool suits_words(FvImage dst, FvImage src)
{
    return src.type == FV_U8 && fv_is_interleaved(src) && (uintptr_t)src.data % 4 == 0 &&
           (size_t)src.width * src.channels % 4 == 0 && dst.type == FV_F32 &&
           fv_is_interleaved(dst) && (uintptr_t)dst.data % sizeof(float4) == 0;
}

static Grid grid_of_lines(size_t lanes, int steps)
{
    Grid grid = grid_for(lanes, THREADS);
    grid.blocks.y = FV_MIN(steps, MOST_ROWS);
    return grid;
}

static void pass(FvStream *s, FvImage dst, FvImage src, Weights table, bool down_columns)
{
    Resampling job = {dst, src, table, down_columns};
    if (down_columns) {
        job.dst = fv_transposed(dst);
        job.src = fv_transposed(src);
    }
    int count = job.dst.width, groups = FV_DIV_UP(job.dst.height, SPOTS);
    if (down_columns && suits_words(dst, src)) {
        size_t words = (size_t)src.width * src.channels / 4;
        launch_shareable<resample_words, THREADS>(s, grid_of_lines(words, count),
                                                  (float4 *)dst.data, (const uint32_t *)src.data,
                                                  words, job.table);
        return;
    }
    int length = down_columns ? groups : count, steps = down_columns ? count : groups;
    launch_shareable<resample_axis, THREADS>(s, grid_of_lines((size_t)length * dst.channels, steps),
                                             job, length, steps);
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
    size_t x_weights = (size_t)dst.width * fv_footprint_limit(along_x, src.width);
    size_t y_weights = (size_t)dst.height * fv_footprint_limit(along_y, src.height);
    size_t outputs = (size_t)dst.width + dst.height;
    Scratch<int2> spans(s, outputs);
    Scratch<float> weights(s, x_weights + y_weights);
    Axis x = {{spans.get(), weights.get(), dst.width}, along_x, src.width};
    Axis y = {
        {spans.get() + dst.width, weights.get() + x_weights, dst.height}, along_y, src.height};
    launch_shareable<weigh, THREADS>(s, grid_for(outputs * WARP, THREADS), x, y);
    if (resample_on_bytes(s, dst, src, along_x, along_y, x.table, y.table))
        return;

    /* The columns go first on a tie, give or take rounding: that pass reads whole cache lines. */
    FvImage narrowed = fv_shape(dst.width, src.height, dst.channels, FV_F32);
    FvImage shortened = fv_shape(src.width, dst.height, dst.channels, FV_F32);
    bool columns_first = fv_pixel_count(shortened) <= fv_pixel_count(narrowed) * 9 / 8;
    FvImage between = columns_first ? shortened : narrowed;
    Scratch<float> samples(s, fv_sample_count(between));
    between = fv_is_interleaved(src) ? fv_interleaved(between, samples.get())
                                     : fv_planar(between, samples.get());
    if (columns_first) {
        pass(s, between, src, y.table, true);
        pass(s, dst, between, x.table, false);
    } else {
        pass(s, between, src, x.table, false);
        pass(s, dst, between, y.table, true);
    }
}
