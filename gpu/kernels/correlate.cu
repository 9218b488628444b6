/* Direct 2-D correlation in tiles of 64 x 64. A thread keeps 16 sums down a column, and slides
 * each column of the kernel over them. A large kernel is taken piece by piece. Zeros at either end
 * of a column are skipped, which is most of a blur kernel. From about 9 x 9 on it is bound by the
 * multiply-adds. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/slide.cuh"
#include "gpu/kernels/tiles.cuh"

enum { SIDE = 64, THREADS = SIDE * SIDE / RUN };

struct Correlation {
    FvImage dst, src, kernel;
    int origin_x, origin_y;
    FvBorder border;
    int piece_width, piece_height;
};

/* The part of a kernel's column from its first weight that is not zero to its last. */
struct Span {
    int first, count;
};

/* A warp takes each column of a piece, which has at most 64 rows. */
DEVICE void stage_weights(TapGroup *weights, Span *spans, const FvImage &kernel, int left, int top,
                          int width, int height)
{
    int lane = threadIdx.x % WARP;
    for (int x = threadIdx.x / WARP; x < width; x += THREADS / WARP) {
        const float *column = (const float *)kernel.data + offset_of(kernel, left + x, top, 0);
        float upper = lane < height ? column[lane * kernel.y_stride] : 0;
        float lower = lane + WARP < height ? column[(lane + WARP) * kernel.y_stride] : 0;
        uint64_t used = __ballot_sync(ALL_LANES, upper != 0) |
                        (uint64_t)__ballot_sync(ALL_LANES, lower != 0) << WARP;
        int first = used ? __ffsll(used) - 1 : 0, end = 64 - __clzll(used);
        float *staged = (float *)(weights + x * groups_for(height)) - first;
        if (lane >= first && lane < end)
            staged[lane] = upper;
        if (lane + WARP >= first && lane + WARP < end)
            staged[lane + WARP] = lower;
        if (lane == 0)
            spans[x] = {first, end - first};
    }
}

/* A pitch that is known here turns the addresses of a whole slide into constants. */
template <int PITCH>
static __global__ void __launch_bounds__(THREADS, 4) correlate(Correlation job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    TapGroup *weights = shared_memory<TapGroup>();
    Span *spans = (Span *)(weights + job.piece_width * groups_for(job.piece_height));
    float *cells = (float *)(spans + job.piece_width);
    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE * RUN;
    bool is_needed = tile.left + x < job.dst.width && tile.top + y < job.dst.height;

    float sums[RUN];
    begin_run<WeightedSum>(sums);
    for (int top = 0; top < job.kernel.height; top += job.piece_height) {
        for (int left = 0; left < job.kernel.width; left += job.piece_width) {
            int width = min(job.piece_width, job.kernel.width - left);
            int height = min(job.piece_height, job.kernel.height - top);
            Tile from = {tile.left + left - job.origin_x, tile.top + top - job.origin_y,
                         tile.channel};
            __syncthreads();
            stage_weights(weights, spans, job.kernel, left, top, width, height);
            stage_floats({cells, SIDE + width - 1, SIDE + height - 1, PITCH}, job.src, from,
                         job.border);
            __syncthreads();
            for (int i = 0; i < width && is_needed; i++) {
                Span span = spans[i];
                if (span.count > 0)
                    slide<WeightedSum>(sums, cells + (y + span.first) * PITCH + x + i, PITCH,
                                       weights + i * groups_for(height), span.count);
            }
        }
    }
    store_column(job.dst, tile.left + x, tile.top + y, tile.channel, sums);
}

/* Equal pieces, as few as can be. */
static int piece_length(int length, int limit)
{
    return FV_DIV_UP(length, FV_DIV_UP(length, limit));
}

template <int WIDEST> static void correlate_in_pieces(FvStream *s, Correlation job, int tallest)
{
    constexpr int PITCH = SIDE + WIDEST - 1;
    job.piece_width = piece_length(job.kernel.width, WIDEST);
    job.piece_height = piece_length(job.kernel.height, tallest);
    size_t shared_bytes =
        job.piece_width * (groups_for(job.piece_height) * sizeof(TapGroup) + sizeof(Span)) +
        sizeof(float) * PITCH * (SIDE + job.piece_height - 1);
    launch_tiles(s, correlate<PITCH>, job, tiling_of(job.dst, SIDE, SIDE),
                 {THREADS, shared_bytes, (double)fv_pixel_count(job.kernel)});
}

void gpu_correlate(FvStream *s, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                   int origin_y, FvBorder border)
{
    Correlation job = {dst, src, kernel, origin_x, origin_y, border, 0, 0};
    if (kernel.width <= 10)
        correlate_in_pieces<10>(s, job, 64);
    else
        correlate_in_pieces<34>(s, job, 56);
}
