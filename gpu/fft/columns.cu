/* The transform of every column of a spectrum. A block takes a few neighboring columns of one
 * channel, and reads across them. An inverse is the forward transform between conjugates. Bound by
 * the L2 cache, since those few terms straddle its sectors. */
#include "gpu/fft/lines.cuh"
#include "gpu/fft/passes.cuh"

struct ColumnPass {
    float2 *spectrum;
    int width;
    unsigned channels;
    bool inverse;
    Lines lines;
};

struct ColumnFilter {
    const float *terms;
    size_t plane; /* between channels; 0 where they share one */
    bool is_complex, conjugate;
    float scale;
};

/* A thread's 16 terms of a column, as it moves them between memory and its line. */
struct Share {
    float2 *line;
    int top, channel;
    size_t first, stride; /* within a channel */
    bool exists;

    __device__ float2 &cell(int r) const
    {
        return line[padded(top + r * blockDim.x)];
    }
};

DEVICE Share share_of(const ColumnPass &job)
{
    unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    int column = thread & (blockDim.y - 1), top = thread >> (__ffs(blockDim.y) - 1);
    int x = blockIdx.x / job.channels * blockDim.y + column;
    return {shared_memory<float2>() + column * job.lines.pitch,
            top,
            (int)(blockIdx.x % job.channels),
            (size_t)top * job.width + min(x, job.width - 1),
            (size_t)blockDim.x * job.width,
            x < job.width};
}

DEVICE float2 *terms_of(const ColumnPass &job, const Share &share)
{
    return job.spectrum + (size_t)share.channel * job.lines.length * job.width + share.first;
}

DEVICE void load_columns(const ColumnPass &job, bool conjugate)
{
    Share share = share_of(job);
    const float2 *terms = terms_of(job, share);
    float2 points[LAST_RADIX];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        points[r] = terms[r * share.stride];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        share.cell(r) = conjugate_if(conjugate, points[r]);
}

DEVICE void store_columns(const ColumnPass &job, bool conjugate)
{
    Share share = share_of(job);
    float2 *terms = terms_of(job, share);
    if (!share.exists)
        return;
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        terms[r * share.stride] = conjugate_if(conjugate, share.cell(r));
}

/* Leaves the product's conjugate, ready for the way back. */
DEVICE void multiply_columns(const ColumnPass &job, const ColumnFilter &filter)
{
    Share share = share_of(job);
    size_t first = share.channel * filter.plane + share.first;
    float2 factors[LAST_RADIX];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++) {
        size_t at = first + r * share.stride;
        factors[r] = filter.is_complex ? ((const float2 *)filter.terms)[at]
                                       : make_float2(filter.terms[at], 0);
    }
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++) {
        float2 factor = conjugate_if(filter.conjugate, factors[r]) * filter.scale;
        share.cell(r) = conjugate_of(share.cell(r) * factor);
    }
}

static __global__ void RESIDENT(LINE_THREADS, 2) one_way(const __grid_constant__ ColumnPass job)
{
    load_columns(job, job.inverse);
    transform_lines(shared_memory<float2>(), job.lines);
    store_columns(job, job.inverse);
}

static __global__ void RESIDENT(LINE_THREADS, 2)
    there_and_back(const __grid_constant__ ColumnPass job, ColumnFilter filter)
{
    load_columns(job, false);
    transform_lines(shared_memory<float2>(), job.lines);
    multiply_columns(job, filter);
    transform_lines(shared_memory<float2>(), job.lines);
    store_columns(job, true);
}

template <typename Kernel, typename... More>
static void launch_columns(FvStream *s, Kernel kernel, FvImage spectrum, bool inverse, More... more)
{
    /* Wide blocks waste less of each sector, but a small spectrum needs many blocks. */
    int fewest = fv_sample_count(spectrum) >= 1 << 20 ? 8 : 4;
    Grid grid = grid_for_lines(s, spectrum.width, spectrum.height, fewest);
    grid.blocks.x *= spectrum.channels;
    ColumnPass job = {(float2 *)spectrum.data, spectrum.width, (unsigned)spectrum.channels, inverse,
                      lines_of(spectrum.height, grid.threads.y)};
    launch(s, kernel, grid, job, more...);
}

void transform_columns(FvStream *s, FvImage spectrum, bool inverse)
{
    if (spectrum.height > 1)
        launch_columns(s, one_way, spectrum, inverse);
}

void filter_columns(FvStream *s, FvImage spectrum, FvImage filter, bool conjugate, float scale)
{
    ColumnFilter factors = {(const float *)filter.data,
                            filter.channels > 1 ? fv_pixel_count(filter) : 0, filter.type == FV_C64,
                            conjugate, scale};
    launch_columns(s, there_and_back, spectrum, false, factors);
}
