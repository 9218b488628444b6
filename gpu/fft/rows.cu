/* The real transform of every row, and its inverse, which is the forward one between conjugates.
 * Bound by memory. */
#include "gpu/fft/lines.cuh"
#include "gpu/fft/passes.cuh"

struct RowPass {
    float2 *spectrum;
    float2 *real; /* a row of 2n real samples is transformed as n complex ones */
    size_t row_count;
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

static __global__ void RESIDENT(LINE_THREADS, 2) forward_rows(const __grid_constant__ RowPass job)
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

static __global__ void RESIDENT(LINE_THREADS, 2) inverse_rows(const __grid_constant__ RowPass job)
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

void transform_rows(FvStream *s, FvImage spectrum, FvImage real, bool inverse)
{
    size_t rows = (size_t)real.height * real.channels;
    Grid grid = grid_for_lines(s, rows, real.width / 2, 1);
    RowPass job = {(float2 *)spectrum.data, (float2 *)real.data, rows,
                   lines_of(real.width / 2, grid.threads.y)};
    launch(s, inverse ? inverse_rows : forward_rows, grid, job);
}
