/* The pass along x. It ends one convolution and begins the next, and does the arithmetic between
 * them while the real samples are in registers. Bound by memory. */
#include "gpu/volumes/lines.cuh"

#include "backend/formulas/lucy.h"

enum { ROW_THREADS = 128 }; /* each has one butterfly of the outer stage */

struct Rows {
    float2 *spectrum;
    int spectrum_height;
    Factors factors;
    int tile, count; /* of rows in a block, and in all */
    FvRowPass pass;
};

/* Where a row begins in the spectrum and in the real images. */
struct RowStart {
    size_t terms;
    ptrdiff_t real;
};

DEVICE RowStart *row_starts()
{
    return shared_memory<RowStart>();
}

DEVICE float2 *row_cells(const Rows &job)
{
    return (float2 *)(row_starts() + job.tile);
}

/* Point r of the inner butterfly t lies at r * butterflies + t, so that lanes are neighbors. */
template <bool INVERSE> DEVICE void inner_stage(const Rows &job, int rows)
{
    int butterflies = job.factors.length / INNER;
    for (int i = threadIdx.x; i < rows * butterflies; i += ROW_THREADS) {
        float2 *terms = job.spectrum + row_starts()[i / butterflies].terms + i % butterflies;
        float2 *cell = row_cells(job) + i * PITCH;
        float2 points[INNER];
#pragma unroll
        for (int r = 0; r < INNER; r++)
            points[r] = INVERSE ? terms[r * butterflies] : cell[r];
        if (INVERSE)
            inverse_butterfly(points);
        else
            butterfly(points);
#pragma unroll
        for (int r = 0; r < INNER; r++)
            (INVERSE ? cell[r] : terms[r * butterflies]) = points[r];
    }
}

/* Does the pass's action on the samples at x, x + span, and so on. All loads come before any store,
 * so that they are in flight together, and both leave the cache to the spectrum. */
template <FvRowAction ACTION, int COUNT>
DEVICE void act(const FvRowPass &pass, ptrdiff_t row, int x, int span, float (&values)[COUNT])
{
    auto each = [&](auto body) {
#pragma unroll
        for (int r = 0; r < COUNT; r++)
            body(values[r], r * span, x + r * span < pass.real.width, r);
    };
    float others[COUNT];
    auto load = [&](const float *image) {
        image += row + x;
        each([&](float &, int at, bool inside, int r) {
            others[r] = inside ? __ldcs(image + at) : 0;
        });
    };
    auto store = [&](float *image) {
        image += row + x;
        each([&](float &value, int at, bool inside, int) {
            if (inside)
                __stcs(image + at, value);
        });
    };
    auto *real = (float *)pass.real.data;
    if (ACTION == FV_ROWS_UPDATE) {
        load(pass.weights);
        each([&](float &value, int, bool, int r) { value *= others[r]; });
    }
    if (ACTION != FV_ROWS_STORE)
        load(real);
    each([&](float &value, int, bool inside, int r) {
        if (ACTION == FV_ROWS_LOAD)
            value = others[r];
        else if (ACTION == FV_ROWS_DIVIDE)
            value = inside ? fv_lucy_shortfall(others[r], value) : 0;
        else if (ACTION == FV_ROWS_UPDATE)
            value = fv_lucy_corrected(others[r], value);
    });
    if (ACTION == FV_ROWS_UPDATE && pass.gains) {
        load(pass.gains);
        each([&](float &value, int, bool, int r) { value *= others[r]; });
    }
    if (ACTION == FV_ROWS_UPDATE && pass.previous) {
        load(pass.previous);
        store(pass.previous);
        each([&](float &value, int, bool, int r) {
            value = fv_lucy_carried(value, others[r], pass.momentum);
        });
    }
    if (ACTION == FV_ROWS_STORE || ACTION == FV_ROWS_UPDATE)
        store(real);
}

/* Sample n of a row of 2m is twisted by e^(-i pi n / 2m). Of that, the part that all points of a
 * butterfly share goes with its twiddles, and the rest is constant. */
template <FvRowAction ACTION, int RADIX> DEVICE void outer_stage(const Rows &job, int rows)
{
    constexpr Roots<4 * RADIX> roots;
    /* Only radices past 8 have a middle stage, so for the others the span is a constant. */
    int bits = (RADIX > 8 ? job.factors.middle_bits : 0) + 4, span = 1 << bits;
    int row = (int)threadIdx.x >> bits, t = (int)threadIdx.x & (span - 1);
    if (row >= rows)
        return;
    float half_turns = (float)t * (0.5f / RADIX) / (float)span;
    float2 twist = clockwise(half_turns), turn = clockwise(4 * half_turns);
    float2 *cell = row_cells(job) + skewed(row * job.factors.length + t);
    float2 points[RADIX];
    float lower[RADIX], upper[RADIX];
    if (ACTION != FV_ROWS_LOAD) {
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] = cell[r * skewed(span)];
        turn_points<true>(points, conjugate_of(turn), conjugate_of(twist));
        inverse_butterfly(points);
#pragma unroll
        for (int r = 0; r < RADIX; r++) {
            float2 pair = points[r] * make_float2(roots.cosines[r], -roots.sines[r]);
            lower[r] = pair.x;
            upper[r] = -pair.y;
        }
    }
    act<ACTION>(job.pass, row_starts()[row].real, t, span, lower);
    act<ACTION>(job.pass, row_starts()[row].real, t + RADIX * span, span, upper);
    if (ACTION != FV_ROWS_STORE) {
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] =
                make_float2(lower[r], -upper[r]) * make_float2(roots.cosines[r], roots.sines[r]);
        butterfly(points);
        turn_points<true>(points, turn, twist);
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            cell[r * skewed(span)] = points[r];
    }
}

template <FvRowAction ACTION>
static __global__ void RESIDENT(ROW_THREADS, 4) pass_rows(const __grid_constant__ Rows job)
{
    const FvImage &real = job.pass.real;
    Factors factors = job.factors;
    /* Backwards, since the pass before has left its last planes in the L2 cache, and the next
     * begins with its first. */
    int first = (int)(gridDim.x - 1 - blockIdx.x) * job.tile,
        rows = min(job.tile, job.count - first);
    if ((int)threadIdx.x < rows) {
        int y = (first + threadIdx.x) % real.height, z = (first + threadIdx.x) / real.height;
        row_starts()[threadIdx.x] = {((size_t)z * job.spectrum_height + y) * factors.length,
                                     y * real.y_stride + z * real.z_stride};
    }
    __syncthreads();
    if (ACTION != FV_ROWS_LOAD) {
        inner_stage<true>(job, rows);
        middle_stage<true>(row_cells(job), 1, rows * factors.outer, threadIdx.x, ROW_THREADS,
                           factors.middle_bits);
    }
    with_outer_radix(factors.outer,
                     [&](auto radix) { outer_stage<ACTION, decltype(radix)::value>(job, rows); });
    if (ACTION != FV_ROWS_STORE) {
        middle_stage<false>(row_cells(job), 1, rows * factors.outer, threadIdx.x, ROW_THREADS,
                            factors.middle_bits);
        inner_stage<false>(job, rows);
    }
}

void gpu_pass_rows(FvStream *s, FvImage spectrum, FvRowPass pass)
{
    static void (*const kernels[])(Rows) = {pass_rows<FV_ROWS_LOAD>, pass_rows<FV_ROWS_STORE>,
                                            pass_rows<FV_ROWS_DIVIDE>, pass_rows<FV_ROWS_UPDATE>};
    Rows job = {(float2 *)spectrum.data,
                spectrum.height,
                factors_of(spectrum.width),
                0,
                pass.real.height * pass.real.depth,
                pass};
    job.tile = ROW_THREADS / INNER >> job.factors.middle_bits;
    size_t bytes = job.tile * (sizeof(RowStart) + sizeof(float2) * skewed(spectrum.width));
    launch(s, kernels[pass.action],
           {dim3(FV_DIV_UP(job.count, job.tile)), dim3(ROW_THREADS), bytes}, job);
}
