/* Real rows of planar floats whose width is on the ladder (backend/fft_lengths.h), which solvers
 * transform over and over. Knowing that much, these kernels take less time than real_pass.
 * An inverse is the forward transform between conjugates. Bound by memory.
 *
 * A line of n points has n / 16 threads, and threadIdx.y picks the line. Decimation in frequency
 * works in place: the odd factor first, then powers of two, and last a radix of 16, in which each
 * thread holds one butterfly and so can write it back in natural order. */
#include "gpu/fft/butterfly.cuh"
#include "gpu/fft/passes.cuh"
#include "gpu/kernels/skew.cuh"
#include "gpu/runtime/launch.cuh"

enum { LAST_RADIX = 16, LINE_THREADS = 576 };

struct LadderLines {
    int length, pitch;
    int stage_count, radices[3]; /* before the last */
};

/* For blocks of `count` lines, a power of two. The pitch starts each in another bank. */
static LadderLines lines_of(int length, int count)
{
    LadderLines lines = {length, FV_ROUND_UP(skewed(length), 16) + FV_MAX(16 / count, 1), 0, {}};
    int bits = __builtin_ctz(length / LAST_RADIX), odd = length / LAST_RADIX >> bits;
    if (odd > 1)
        lines.radices[lines.stage_count++] = odd;
    for (int stages = FV_DIV_UP(bits, 4); stages > 0; stages--) {
        lines.radices[lines.stage_count++] = 1 << bits / stages;
        bits -= bits / stages;
    }
    return lines;
}

/* Splits each block of RADIX * span points into RADIX transforms of `span` points. */
template <int RADIX> DEVICE void split_blocks(float2 *line, int length, int span)
{
    int stride = skewed(span);
    for (int b = threadIdx.x; b < length / RADIX; b += blockDim.x) {
        int j = b & (span - 1);
        float2 *first = line + skewed((b - j) * RADIX + j);
        float2 points[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] = first[r * stride];
        butterfly(points);
        twiddle(points, clockwise(j * (2.0f / RADIX) / span));
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            first[r * stride] = points[r];
    }
}

/* The forward transform of the block's lines, with a barrier before and after. */
DEVICE void transform_lines(float2 *cells, const LadderLines &lines)
{
    float2 *line = cells + threadIdx.y * lines.pitch;
    /* The thread's last butterfly has its stages' digits in the reverse order of its frequency. */
    int span = lines.length, position = threadIdx.x * LAST_RADIX, frequency = 0, weight = 1;
    __syncthreads();
#pragma unroll 1
    for (int stage = 0; stage < lines.stage_count; stage++) {
        int radix = lines.radices[stage];
        span /= radix;
        with_radix<16, 9, 8, 7, 5, 4, 3, 2>(radix, [&](auto known) {
            split_blocks<decltype(known)::value>(line, lines.length, span);
        });
        frequency += (position >> (__ffs(span) - 1)) * weight;
        position &= span - 1;
        weight *= radix;
        __syncthreads();
    }

    float2 points[LAST_RADIX];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        points[r] = line[skewed(threadIdx.x * LAST_RADIX) + r];
    butterfly(points);
    __syncthreads();
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        line[skewed(frequency + r * weight)] = points[r];
    __syncthreads();
}

struct RowPass {
    float2 *spectrum;
    float2 *real; /* a row of 2n real samples is transformed as n complex ones */
    size_t row_count;
    LadderLines lines;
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

static __global__ void RESIDENT(LINE_THREADS, 2)
    forward_ladder_rows(const __grid_constant__ RowPass job)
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
        line[skewed(threadIdx.x + r * blockDim.x)] = points[r];
    transform_lines(cells, job.lines);
    if (row >= job.row_count)
        return;

    float2 *terms = job.spectrum + row * (length + 1);
    for_each_pair(length, [&](int /*r*/, int k, float2 turn) {
        float2 term = line[skewed(k)], mirror = line[skewed(k ? length - k : 0)];
        untangle(term, mirror, turn);
        terms[k] = term * 0.5f;
        terms[length - k] = mirror * 0.5f;
    });
    if (threadIdx.x == 0)
        terms[length / 2] = conjugate_of(line[skewed(length / 2)]);
}

static __global__ void RESIDENT(LINE_THREADS, 2)
    inverse_ladder_rows(const __grid_constant__ RowPass job)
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
        line[skewed(length / 2)] = terms[length / 2] * 2.0f;
    }
    for_each_pair(length, [&](int r, int k, float2 turn) {
        untangle(lower[r], upper[r], turn);
        line[skewed(k)] = lower[r];
        if (k > 0)
            line[skewed(length - k)] = upper[r];
    });
    transform_lines(cells, job.lines);
    if (row >= job.row_count)
        return;

    float2 *samples = job.real + row * length;
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++) {
        int i = threadIdx.x + r * blockDim.x;
        samples[i] = conjugate_of(line[skewed(i)]);
    }
}

static bool is_dense(FvImage image, FvType type)
{
    return image.type == type && fv_is_planar(image) && (uintptr_t)image.data % sizeof(float2) == 0;
}

bool ladder_pass(FvStream *s, FvImage real, FvImage terms, Direction direction)
{
    int length = real.width / 2, threads = length / LAST_RADIX;
    if (real.width % (2 * LAST_RADIX) || threads > LINE_THREADS ||
        threads >> __builtin_ctz(threads) > 9 || terms.width != length + 1 ||
        !is_dense(real, FV_F32) || !is_dense(terms, FV_C64))
        return false;
    int count = 1; /* as many lines to a block as give it about four warps */
    while (count * threads <= 2 * WARP)
        count *= 2;
    size_t rows = (size_t)real.height * real.channels;
    RowPass job = {(float2 *)terms.data, (float2 *)real.data, rows, lines_of(length, count)};
    Grid grid = {dim3((unsigned)FV_DIV_UP(rows, count)), dim3(threads, count),
                 sizeof(float2) * count * job.lines.pitch};
    if (grid.shared_bytes > shared_memory_limit(s))
        return false;
    launch(s, direction == INVERSE ? inverse_ladder_rows : forward_ladder_rows, grid, job);
    return true;
}
