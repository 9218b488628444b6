/* Direct 2-D correlation in tiles of 64 x 64. A thread keeps 16 sums down a column, and slides
 * each column of the kernel over them. A large kernel is taken piece by piece. From about 9 x 9 on
 * it is bound by the multiply-adds. */
#include "gpu/primitives.cuh"
#include "gpu/slide.cuh"
#include "gpu/tiles.cuh"

enum { SIDE = 64, THREADS = SIDE * SIDE / RUN };

struct Correlation {
    FvImage dst, src, kernel;
    int origin_x, origin_y;
    FvBorder border;
    int piece_width, piece_height;
};

/* Column by column, as `slide` wants them. */
DEVICE void stage_weights(TapGroup *weights, const FvImage &kernel, int left, int top, int width,
                          int height)
{
    int padded = groups_for(height) * TAP_GROUP;
    for (int i = threadIdx.x; i < width * padded; i += THREADS) {
        int x = i / padded, y = i % padded;
        weights[i / TAP_GROUP].at[i % TAP_GROUP] =
            y < height ? ((const float *)kernel.data)[offset_of(kernel, left + x, top + y, 0)] : 0;
    }
}

/* A pitch that is known here turns the addresses of a whole slide into constants. */
template <int PITCH>
static __global__ void __launch_bounds__(THREADS, 4) correlate(Correlation job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    TapGroup *weights = shared_memory<TapGroup>();
    float *cells = (float *)(weights + job.piece_width * groups_for(job.piece_height));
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
            stage_weights(weights, job.kernel, left, top, width, height);
            stage_floats({cells, SIDE + width - 1, SIDE + height - 1, PITCH}, job.src, from,
                         job.border);
            __syncthreads();
            for (int i = 0; i < width && is_needed; i++)
                slide<WeightedSum>(sums, cells + y * PITCH + x + i, PITCH,
                                   weights + i * groups_for(height), height);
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
    size_t shared_bytes = job.piece_width * groups_for(job.piece_height) * sizeof(TapGroup) +
                          sizeof(float) * PITCH * (SIDE + job.piece_height - 1);
    launch_tiles(s, correlate<PITCH>, job, tiling_of(job.dst, SIDE, SIDE),
                 {THREADS, shared_bytes, (double)fv_pixel_count(job.kernel)});
}

void gpu_correlate(FvStream *s, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                   int origin_y, FvBorder border)
{
    Correlation job = {dst, src, kernel, origin_x, origin_y, border, 0, 0};
    if (kernel.width <= 10)
        correlate_in_pieces<10>(s, job, 96);
    else
        correlate_in_pieces<34>(s, job, 56);
}
