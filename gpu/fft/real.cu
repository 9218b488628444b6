/* The solvers' real 2-D transforms: one launch for the rows of all channels, and one for their
 * columns, each a single trip through memory. An inverse is the forward transform between
 * conjugates. Sides too long for shared memory go to cuFFT. */
#include "gpu/fft/lines.cuh"
#include "gpu/fft/plans.cuh"
#include "gpu/primitives.cuh"

struct RowPass {
    float2 *spectrum;
    float2 *real; /* a row of 2n real samples is transformed as n complex ones */
    size_t row_count;
    Lines lines;
};

struct ColumnPass {
    float2 *spectrum;
    int width;
    bool inverse;
    Lines lines;
};

/* Terms k and n - k of the half-length transform give those two of the real one, and the other way
 * about. `turn` is e^(-i pi k / n). */
DEVICE void untangle(float2 &term, float2 &mirror, float2 turn)
{
    float2 even = term + conjugate_of(mirror);
    float2 odd = times_minus_i(term - conjugate_of(mirror)) * turn;
    term = even + odd;
    mirror = conjugate_of(even - odd);
}

/* Calls body(r, k, turn) for the thread's r-th k under n / 2. */
template <typename Body> DEVICE void for_each_pair(int length, Body body)
{
    constexpr Roots<2 * LAST_RADIX> roots;
    float2 turn = clockwise((float)threadIdx.x / length);
#pragma unroll
    for (int r = 0; r < LAST_RADIX / 2; r++)
        body(r, threadIdx.x + r * blockDim.x, turn * make_float2(roots.cosines[r], roots.sines[r]));
}

static __global__ void __launch_bounds__(LINE_THREADS, 2)
    forward_rows(const __grid_constant__ RowPass job)
{
    int length = job.lines.length;
    size_t row = (size_t)blockIdx.x * blockDim.y + threadIdx.y;
    float2 *cells = shared_memory<float2>(), *line = cells + threadIdx.y * job.lines.pitch;
    const float2 *samples = job.real + min(row, job.row_count - 1) * length + threadIdx.x;
    float2 points[LAST_RADIX];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        points[r] = samples[r * blockDim.x];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        line[padded(threadIdx.x + r * blockDim.x)] = points[r];
    transform_lines(cells, job.lines);
    if (row >= job.row_count)
        return;

    float2 *terms = job.spectrum + row * (length + 1);
    for_each_pair(length, [&](int /*r*/, int k, float2 turn) {
        float2 term = line[padded(k)], mirror = line[padded(k ? length - k : 0)];
        untangle(term, mirror, turn);
        terms[k] = term * 0.5f;
        terms[length - k] = mirror * 0.5f;
    });
    if (threadIdx.x == 0)
        terms[length / 2] = conjugate_of(line[padded(length / 2)]);
}

static __global__ void __launch_bounds__(LINE_THREADS, 2)
    inverse_rows(const __grid_constant__ RowPass job)
{
    int length = job.lines.length;
    size_t row = (size_t)blockIdx.x * blockDim.y + threadIdx.y;
    float2 *cells = shared_memory<float2>(), *line = cells + threadIdx.y * job.lines.pitch;
    const float2 *terms = job.spectrum + min(row, job.row_count - 1) * (length + 1);
    float2 lower[LAST_RADIX / 2], upper[LAST_RADIX / 2];
    for_each_pair(length, [&](int r, int k, float2 /*turn*/) {
        lower[r] = conjugate_of(terms[k]);
        upper[r] = conjugate_of(terms[length - k]);
    });
    if (threadIdx.x == 0) {
        lower[0].y = upper[0].y = 0; /* as they are in the spectrum of anything real */
        line[padded(length / 2)] = terms[length / 2] * 2.0f;
    }
    for_each_pair(length, [&](int r, int k, float2 turn) {
        untangle(lower[r], upper[r], turn);
        line[padded(k)] = lower[r];
        if (k > 0)
            line[padded(length - k)] = upper[r];
    });
    transform_lines(cells, job.lines);
    if (row >= job.row_count)
        return;

    float2 *samples = job.real + row * length;
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++) {
        int i = threadIdx.x + r * blockDim.x;
        samples[i] = conjugate_of(line[padded(i)]);
    }
}

/* A block takes a few neighboring columns of one channel, and reads across them. */
static __global__ void __launch_bounds__(LINE_THREADS, 2)
    transform_columns(const __grid_constant__ ColumnPass job)
{
    unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    int column = thread & (blockDim.y - 1), top = thread >> (__ffs(blockDim.y) - 1);
    int x = blockIdx.x * blockDim.y + column;
    float2 *cells = shared_memory<float2>(), *line = cells + column * job.lines.pitch;
    float2 *terms = job.spectrum + ((size_t)blockIdx.y * job.lines.length + top) * job.width + x;
    size_t stride = (size_t)blockDim.x * job.width;

    float2 points[LAST_RADIX];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        points[r] = x < job.width ? terms[r * stride] : make_float2(0, 0);
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        line[padded(top + r * blockDim.x)] = conjugate_if(job.inverse, points[r]);
    transform_lines(cells, job.lines);
    if (x >= job.width)
        return;
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        terms[r * stride] = conjugate_if(job.inverse, line[padded(top + r * blockDim.x)]);
}

static size_t bytes_for(int length, int count)
{
    return sizeof(float2) * count * lines_of(length, count).pitch;
}

static bool fits(FvStream *s, int length, int count)
{
    return length * count <= LONGEST_LINE && bytes_for(length, count) <= shared_memory_limit(s);
}

/* As many lines for a block as give it about `threads`, and at least `fewest` where they fit. */
static Grid grid_for_lines(FvStream *s, size_t line_count, int length, int threads, int fewest)
{
    int count = 1;
    while ((count < fewest || 2 * count * length / LAST_RADIX <= threads) &&
           fits(s, length, 2 * count))
        count *= 2;
    return {dim3((unsigned)FV_DIV_UP(line_count, count)), dim3(length / LAST_RADIX, count),
            bytes_for(length, count)};
}

static void row_pass(FvStream *s, void (*kernel)(RowPass), FvImage spectrum, FvImage real)
{
    size_t rows = (size_t)real.height * real.channels;
    Grid grid = grid_for_lines(s, rows, real.width / 2, 128, 1);
    launch(s, kernel, grid,
           RowPass{(float2 *)spectrum.data, (float2 *)real.data, rows,
                   lines_of(real.width / 2, grid.threads.y)});
}

static void column_pass(FvStream *s, FvImage spectrum, bool inverse)
{
    if (spectrum.height == 1)
        return;
    Grid grid = grid_for_lines(s, spectrum.width, spectrum.height, 128, 4);
    grid.blocks.y = spectrum.channels;
    launch(s, transform_columns, grid,
           ColumnPass{(float2 *)spectrum.data, spectrum.width, inverse,
                      lines_of(spectrum.height, grid.threads.y)});
}

static bool fits_shared_memory(FvStream *s, FvImage real)
{
    return fits(s, real.width / 2, 1) && (real.height == 1 || fits(s, real.height, 1));
}

void gpu_rfft(FvStream *s, FvImage spectrum, FvImage src)
{
    if (src.width == 1) {
        gpu_dft(s, spectrum, src, false, 1);
    } else if (fits_shared_memory(s, src)) {
        row_pass(s, forward_rows, spectrum, src);
        column_pass(s, spectrum, false);
    } else {
        fft_execute(s, {CUFFT_R2C, src.width, src.height, src.channels}, spectrum.data, src.data,
                    0);
    }
}

void gpu_irfft(FvStream *s, FvImage dst, FvImage spectrum)
{
    if (dst.width == 1) {
        Scratch<float2> terms(s, fv_sample_count(spectrum));
        FvImage column = fv_planar(spectrum, terms.get());
        gpu_dft(s, column, spectrum, true, 1);
        gpu_extend(s, dst, fv_real_part(column), 0, 0, FV_BORDER_ZERO);
    } else if (fits_shared_memory(s, dst)) {
        column_pass(s, spectrum, true);
        row_pass(s, inverse_rows, spectrum, dst);
    } else {
        fft_execute(s, {CUFFT_C2R, dst.width, dst.height, dst.channels}, dst.data, spectrum.data,
                    0);
    }
}
