/* Padding, stencils, rank filters and projections. The first and the last are bound by memory, and
 * the others by the first-level cache, through which neighboring windows share their samples. */
#include "gpu/volumes/volumes.cuh"

#include "backend/formulas/ordered_bits.h"
#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/launch.cuh"

enum { THREADS = 256, WARPS = THREADS / WARP, ROWS = 4 };

/* A block takes 32 columns of one plane, and each thread a few rows of them. */
struct Cover {
    unsigned across, down;
};

static Cover cover_of(FvImage dst, int rows)
{
    return {(unsigned)FV_DIV_UP(dst.width, WARP), (unsigned)FV_DIV_UP(dst.height, WARPS * rows)};
}

static Grid grid_for(Cover cover, FvImage dst)
{
    return {dim3(cover.across * cover.down * dst.depth), dim3(WARP, WARPS)};
}

DEVICE FvTriple position_in(Cover cover, int rows)
{
    unsigned band = blockIdx.x / cover.across;
    return {(int)(blockIdx.x % cover.across * WARP + threadIdx.x),
            (int)(band % cover.down * WARPS + threadIdx.y) * rows, (int)(band / cover.down)};
}

DEVICE bool holds(const FvImage &image, FvTriple at)
{
    return at.x < image.width && at.y < image.height;
}

template <int COUNT>
DEVICE void store_rows(const FvImage &dst, FvTriple at, const float (&values)[COUNT])
{
    with_output(dst, [&](auto *data) {
        auto *first = data + offset_of(dst, at);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (at.y + i < dst.height)
                store(first + i * dst.y_stride, values[i]);
    });
}

static __global__ void pad_rows(FvImage dst, FvImage src, FvTriple offset, FvBorder border,
                                Cover cover)
{
    FvTriple at = position_in(cover, ROWS);
    if (!holds(dst, at))
        return;
    int x = border_index(at.x - offset.x, src.width, border);
    int z = border_index(at.z - offset.z, src.depth, border);
    float values[ROWS];
    with_input(src, [&](auto *data) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            int y = border_index(at.y + i - offset.y, src.height, border);
            values[i] = (x | y | z) < 0 ? 0 : to_float(data[offset_of(src, {x, y, z})]);
        }
    });
    store_rows(dst, at, values);
}

static void pad(FvStream *s, FvImage dst, FvImage src, FvTriple offset, FvBorder border)
{
    Cover cover = cover_of(dst, ROWS);
    launch(s, pad_rows, grid_for(cover, dst), dst, src, offset, border, cover);
}

template <FvReducer REDUCER> DEVICE float reduce(float total, float sample, float weight)
{
    return REDUCER == FV_REDUCE_SUM   ? fmaf(sample, weight, total)
           : REDUCER == FV_REDUCE_MAX ? fmaxf(total, sample)
                                      : fminf(total, sample);
}

template <FvReducer REDUCER>
static __global__ void stencil_rows(FvImage dst, FvImage src, FvStencil stencil, Cover cover)
{
    FvTriple at = position_in(cover, ROWS);
    if (!holds(dst, at))
        return;
    const float *rows[ROWS];
    float totals[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        FvTriple row = {at.x, min(at.y + i, dst.height - 1), at.z};
        rows[i] = (const float *)src.data + offset_of(src, row);
        totals[i] = fv_reducer_start(REDUCER);
        const float *carried = (const float *)stencil.carried.data;
        for (int dx = 0; dx < 3 && stencil.carried.channels; dx++)
            totals[i] =
                reduce<REDUCER>(totals[i], carried[offset_of(stencil.carried, row) + dx], 1);
    }
#pragma unroll 4
    for (int k = 0; k < stencil.count; k++) {
        FvStencilTap tap = stencil.taps[k];
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            totals[i] = reduce<REDUCER>(totals[i], __ldg(rows[i] + tap.offset), tap.weight);
    }
    store_rows(dst, at, totals);
}

static void run_stencil(FvStream *s, FvImage dst, FvImage src, FvStencil stencil)
{
    auto *kernel = stencil.reducer == FV_REDUCE_SUM   ? stencil_rows<FV_REDUCE_SUM>
                   : stencil.reducer == FV_REDUCE_MAX ? stencil_rows<FV_REDUCE_MAX>
                                                      : stencil_rows<FV_REDUCE_MIN>;
    Cover cover = cover_of(dst, ROWS);
    launch(s, kernel, grid_for(cover, dst), dst, src, stencil, cover);
}

/* Finds the result's bits from the top, by counting the keys below a guess. It starts after those
 * that all keys share, and ends once only one key can be meant. `each(body)` calls it on all. */
template <typename Each> DEVICE float key_of_rank(Each each, int count, int rank)
{
    uint32_t least = UINT32_MAX, greatest = 0;
    each([&](uint32_t key) {
        least = min(least, key);
        greatest = max(greatest, key);
    });
    if (least == greatest)
        return fv_from_ordered_bits(least);
    uint32_t bit = 1U << (31 - __clz((int)(least ^ greatest))) % 32U, found = least & ~(bit - 1);
    for (int first = 0, end = count; bit && end - first > 1; bit >>= 1) {
        int below = 0;
        each([&](uint32_t key) { below += key < (found | bit); });
        found |= below <= rank ? bit : 0;
        (below <= rank ? first : end) = below;
    }
    each([&](uint32_t key) { greatest = key >= found ? min(greatest, key) : greatest; });
    return fv_from_ordered_bits(greatest);
}

/* A window of these sides lies in registers. With none, any is read again for each bit. */
template <int SIDE, int DEPTH>
static __global__ void __launch_bounds__(THREADS)
    select_samples(FvImage dst, FvImage src, FvTriple window, int rank, Cover cover)
{
    FvTriple at = position_in(cover, 1);
    if (!holds(dst, at))
        return;
    const float *corner = (const float *)src.data + offset_of(src, at);
    auto key_at = [&](int x, int y, int z) {
        return fv_ordered_bits(__ldg(corner + x + y * src.y_stride + z * src.z_stride));
    };
    float value[1];
    if constexpr (SIDE > 0) {
        constexpr int COUNT = SIDE * SIDE * DEPTH;
        uint32_t keys[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            keys[i] = key_at(i % SIDE, i / SIDE % SIDE, i / (SIDE * SIDE));
        auto each = [&](auto body) {
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                body(keys[i]);
        };
        value[0] = key_of_rank(each, COUNT, rank);
    } else {
        auto each = [&](auto body) {
            for (int z = 0; z < window.z; z++)
                for (int y = 0; y < window.y; y++)
                    for (int x = 0; x < window.x; x++)
                        body(key_at(x, y, z));
        };
        value[0] = key_of_rank(each, window.x * window.y * window.z, rank);
    }
    store_rows(dst, at, value);
}

static void select_rank(FvStream *s, FvImage dst, FvImage src, FvTriple window, int rank)
{
    auto is = [&](int side, int depth) {
        return window.x == side && window.y == side && window.z == depth;
    };
    auto *kernel = is(3, 3)   ? select_samples<3, 3>
                   : is(5, 3) ? select_samples<5, 3>
                   : is(5, 5) ? select_samples<5, 5>
                              : select_samples<0, 0>;
    Cover cover = cover_of(dst, 1);
    launch(s, kernel, grid_for(cover, dst), dst, src, window, rank, cover);
}

static __global__ void project_samples(FvImage dst, FvImage src, FvReducer reducer, double scale,
                                       Cover cover)
{
    FvTriple at = position_in(cover, 1);
    if (!holds(dst, at))
        return;
    double total = fv_reducer_start(reducer);
    with_input(src, [&](auto *data) {
        const auto *column = data + offset_of(src, at);
#pragma unroll 8
        for (int z = 0; z < src.depth; z++)
            total = fv_projected(reducer, total, to_float(column[z * src.z_stride]));
    });
    ((float *)dst.data)[offset_of(dst, at)] = (float)(total * scale);
}

static void project(FvStream *s, FvImage dst, FvImage src, FvReducer reducer, double scale)
{
    Cover cover = cover_of(dst, 1);
    launch(s, project_samples, grid_for(cover, dst), dst, src, reducer, scale, cover);
}

const FvVolumePrimitives gpu_volumes = {pad,     run_stencil,   select_rank,
                                        project, gpu_pass_rows, gpu_pass_columns};
