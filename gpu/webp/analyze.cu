/* Converts the colors, classes the macroblocks, and plans the frame. */
#include "gpu/webp/stages.cuh"

namespace vp8
{
namespace
{

constexpr int THREADS = 128;

/* Over the half of the warp that has this macroblock. */
DEVICE int macroblock_sum(int value)
{
    unsigned half = 0xFFFFU << (threadIdx.x & 16);
    for (int reach = 1; reach < 16; reach *= 2)
        value += __shfl_xor_sync(half, value, reach);
    return value;
}

/* A thread for each luma block. */
template <int CHANNELS> DEVICE void convert_macroblocks(const Frame &frame, FvImage image)
{
    int at = (int)(thread_in_grid() / 16), block = threadIdx.x % 16;
    if (at >= frame.count)
        return;
    image.x_stride = image.channels = CHANNELS;
    int left = at % frame.columns * 16 + block % 4 * 4,
        top = at / frame.columns * 16 + block / 4 * 4;
    Rgba filling = {};
    bool is_hidden = false;
    if (CHANNELS % 2 == 0) {
        ColorSum own = visible_colors(image, left, top);
        ColorSum all = {macroblock_sum(own.red), macroblock_sum(own.green),
                        macroblock_sum(own.blue), macroblock_sum(own.weight)};
        filling = mean_color(own.weight ? own : all, 1);
        is_hidden = all.weight == 0;
    }
    Samples luma = convert_block(frame.sources[at], block, image, left, top, filling);
    int visibilities = macroblock_sum(visibility(luma));
    if (block == 0) {
        int its_class = is_hidden ? HIDDEN : class_of(visibilities);
        frame.classes[at] = (uint8_t)its_class;
        atomicAdd(&frame.histogram[its_class], 1U);
    }
}

template <int CHANNELS> void convert(FvStream *s, const Frame &frame, FvImage src)
{
    launch_shareable<convert_macroblocks<CHANNELS>, THREADS>(
        s, grid_for((size_t)16 * frame.count, THREADS), frame, src);
}

/* The last block makes the plan, and the others the rates. */
DEVICE void plan_frame(const Frame &frame, const Settings &settings)
{
    __shared__ uint32_t histogram[CLASSES];
    if (blockIdx.x < FV_DIV_UP(RATE_PARTS, THREADS)) {
        if (thread_in_grid() < RATE_PARTS)
            fill_rates(*frame.rates, (int)thread_in_grid());
        return;
    }
    if (threadIdx.x < CLASSES)
        histogram[threadIdx.x] = frame.histogram[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0)
        make_plan(*frame.plan, settings, histogram);
}

/* A thread for each 16 pixels, since the bus carries wide writes fastest. */
DEVICE void gather_alpha(uint8_t *plane, const uint8_t *alphas, int step, size_t count)
{
    size_t first = 16 * thread_in_grid();
    if (first + 16 > count) {
        for (size_t i = first; i < count; i++)
            plane[i] = alphas[i * step];
        return;
    }
    Samples samples;
#pragma unroll
    for (int i = 0; i < 16; i++)
        samples.at[i] = alphas[(first + i) * step];
    *(Samples *)(plane + first) = samples;
}

} // namespace

void analyze(FvStream *s, const Frame &frame, FvImage src, int quality)
{
    static decltype(convert<1>) *const by_channels[] = {convert<1>, convert<2>, convert<3>,
                                                        convert<4>};
    by_channels[src.channels - 1](s, frame, src);
    launch_shareable<plan_frame, THREADS>(s, grid_for(RATE_PARTS + THREADS, THREADS), frame,
                                          make_settings(quality, frame.count));
}

void copy_alpha(FvStream *s, uint8_t *alpha, FvImage src)
{
    size_t count = fv_pixel_count(src);
    launch_shareable<gather_alpha, THREADS>(s, grid_for(FV_DIV_UP(count, 16), THREADS), alpha,
                                            (const uint8_t *)src.data + src.channels - 1,
                                            src.channels, count);
}

} // namespace vp8
