/* Prefix sums and stream compaction. Lines are cut into pieces by their length alone: one launch
 * totals the pieces, the totals are scanned in their turn, and a last launch runs through each
 * piece from the sum before it. A piece has a warp where its samples are adjacent in memory, and
 * else one thread, whose neighbors take the lines beside it. Bound by memory. */
#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr int THREADS = 256, IN_FLIGHT = 8;
constexpr int WARP_PIECE = 4096, THREAD_PIECE = 64;
constexpr int MASK_PIECE = THREADS * IN_FLIGHT;

struct Scan {
    FvImage dst, src;
    FvImage totals; /* F64, with a column for each piece */
    int piece;
};

/* `LANES` threads share a piece. It leaves its total, or else its running sums. */
template <int LANES, bool TOTALS> __global__ void __launch_bounds__(THREADS) run_pieces(Scan job)
{
    const FvImage &src = job.src, &totals = job.totals;
    size_t group = thread_in_grid() / LANES, lines = (size_t)src.height * src.channels;
    if (group >= lines * totals.width)
        return;
    int piece = (int)(group / lines), lane = threadIdx.x % LANES;
    int y = (int)(group % lines % src.height), c = (int)(group % lines / src.height);
    int end = min((piece + 1) * job.piece, src.width);
    double *total = (double *)totals.data + offset_of(totals, piece, y, c);
    double sum = TOTALS || piece == 0 ? 0 : total[-totals.x_stride];

    for (int left = piece * job.piece; left < end; left += IN_FLIGHT * LANES) {
        double values[IN_FLIGHT];
        with_any_real(src, [&](auto *data) {
#pragma unroll
            for (int k = 0, x = left + lane; k < IN_FLIGHT; k++, x += LANES)
                values[k] = x < end ? to_double(data[offset_of(src, x, y, c)]) : 0;
        });
#pragma unroll
        for (double &value : values) {
            if (LANES == 1 || TOTALS) {
                value = sum += value;
            } else {
                value = sum + warp_prefix_sum(value);
                sum = __shfl_sync(ALL_LANES, value, WARP - 1);
            }
        }
        if (!TOTALS)
            with_wide(job.dst, [&](auto *data) {
#pragma unroll
                for (int k = 0, x = left + lane; k < IN_FLIGHT; k++, x += LANES)
                    if (x < end)
                        store_double(data + offset_of(job.dst, x, y, c), values[k]);
            });
    }
    if (TOTALS && LANES > 1)
        sum = warp_prefix_sum(sum);
    if (TOTALS && lane == LANES - 1)
        *total = sum;
}

template <int LANES> void scan_by(FvStream *s, FvImage dst, FvImage src, int piece)
{
    FvImage shape = fv_shape(FV_DIV_UP(src.width, piece), src.height, src.channels, FV_F64);
    Scratch<double> memory(s, shape.width > 1 ? fv_sample_count(shape) : 1);
    FvImage totals = fv_transposed(fv_planar(fv_transposed(shape), memory.get()));
    Scan job = {dst, src, totals, piece};
    Grid grid = grid_for(fv_sample_count(shape) * LANES, THREADS);
    if (totals.width > 1) {
        launch(s, run_pieces<LANES, true>, grid, job);
        gpu_prefix_sum(s, totals, totals);
    }
    launch(s, run_pieces<LANES, false>, grid, job);
}

struct Compaction {
    FvImage dst, mask, values;
    size_t pixels;
    double *counts; /* of each piece, and then of all up to its end */
};

/* Bit k is set where the mask is, at this thread's k-th pixel. */
DEVICE unsigned marks_of(const Compaction &job)
{
    size_t first = thread_in_grid() * IN_FLIGHT;
    int x = (int)(first % job.mask.width), y = (int)(first / job.mask.width);
    unsigned marks = 0;
    with_any_real(job.mask, [&](auto *data) {
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            if (first + k < job.pixels)
                marks |= (unsigned)(data[offset_of(job.mask, x, y, 0)] != 0) << k;
            if (++x == job.mask.width)
                x = 0, y++;
        }
    });
    return marks;
}

__global__ void __launch_bounds__(THREADS) count_marks(Compaction job)
{
    int total = block_prefix_sum<THREADS>(__popc(marks_of(job))).total;
    if (threadIdx.x == 0)
        job.counts[blockIdx.x] = total;
}

DEVICE void write_cell(const FvImage &dst, size_t column, int channel, double value)
{
    with_wide(dst, [&](auto *data) {
        store_double(data + offset_of(dst, (int)column, 0, channel), value);
    });
}

__global__ void __launch_bounds__(THREADS) write_points(Compaction job)
{
    size_t column = blockIdx.x ? (size_t)job.counts[blockIdx.x - 1] : 0;
    if (column == (size_t)job.counts[blockIdx.x] || column >= (size_t)job.dst.width)
        return;
    unsigned marks = marks_of(job);
    column += block_prefix_sum<THREADS>(__popc(marks)).start;
    for (; marks && column < (size_t)job.dst.width; marks &= marks - 1, column++) {
        size_t pixel = thread_in_grid() * IN_FLIGHT + __ffs((int)marks) - 1;
        int x = (int)(pixel % job.mask.width), y = (int)(pixel / job.mask.width);
        write_cell(job.dst, column, FV_POINT_X, x);
        write_cell(job.dst, column, FV_POINT_Y, y);
        for (int c = 0; c < job.values.channels; c++)
            with_any_real(job.values, [&](auto *data) {
                double value = to_double(data[offset_of(job.values, x, y, c)]);
                write_cell(job.dst, column, FV_POINT_VALUES + c, value);
            });
    }
}

__global__ void mark_unused(FvImage dst, double *count, const double *total)
{
    size_t column = thread_in_grid();
    if (column == 0)
        *count = *total;
    for (int c = 0; c < dst.channels && column >= (size_t)*total && column < (size_t)dst.width; c++)
        write_cell(dst, column, c, -1);
}

} // namespace

void gpu_prefix_sum(FvStream *s, FvImage dst, FvImage src)
{
    bool lines_are_adjacent = src.height >= WARP && labs(src.y_stride) < labs(src.x_stride);
    if (lines_are_adjacent || src.width <= WARP)
        scan_by<1>(s, dst, src, THREAD_PIECE);
    else
        scan_by<WARP>(s, dst, src, WARP_PIECE);
}

void gpu_compact(FvStream *s, FvImage dst, FvImage count, FvImage mask, FvImage values)
{
    size_t pixels = fv_pixel_count(mask);
    int pieces = (int)FV_DIV_UP(pixels, MASK_PIECE);
    Scratch<double> counts(s, pieces);
    FvImage row = fv_planar(fv_shape(pieces, 1, 1, FV_F64), counts.get());
    Compaction job = {dst, mask, values, pixels, counts.get()};
    Grid grid = {dim3(pieces), dim3(THREADS)};
    launch(s, count_marks, grid, job);
    gpu_prefix_sum(s, row, row);
    if (dst.width)
        launch(s, write_points, grid, job);
    launch(s, mark_unused, grid_for(FV_MAX(dst.width, 1)), dst, (double *)count.data,
           (const double *)counts.get() + pieces - 1);
}
