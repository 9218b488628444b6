/* The bilateral filter in tiles of 32 x 32, all channels together. A thread keeps four pixels down
 * a column, and slides each column of the window over them, so a sample is read once for four
 * weights. A large window is taken piece by piece. Bound by arithmetic: one exponential for each
 * weight. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/tiles.cuh"

enum { SIDE = 32, ROWS = 4, THREADS = SIDE * SIDE / ROWS };
enum { PIECE = 19, PITCH = SIDE + PIECE, PLANE = PITCH * (SIDE + PIECE - 1) };

struct Bilateral {
    FvImage dst, src;
    FvBilateral window;
    float by_position, by_color; /* what a squared distance adds to the weight's binary logarithm */
};

/* Sums are of differences from the center, so a flat area stays exactly as it is. */
template <int CHANNELS> struct Means {
    float centers[CHANNELS][ROWS], changes[CHANNELS][ROWS], weights[ROWS];
};

/* `cells` lies at (dx, top) from the thread's first pixel. */
template <int CHANNELS>
DEVICE void add_column(Means<CHANNELS> &means, const Bilateral &job, const float *cells, int dx,
                       int top, int height)
{
    float samples[CHANNELS][ROWS];
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
#pragma unroll
        for (int k = 1; k < ROWS; k++)
            samples[c][k] = cells[c * PLANE + (k - 1) * PITCH];
    float across = (float)(dx * dx), dy = (float)top;
#pragma unroll 4
    for (int j = 0; j < height; j++) {
        float nearness = (dy * dy + across) * job.by_position;
        dy += 1;
#pragma unroll
        for (int k = 0; k < ROWS; k++) {
            float change[CHANNELS], squares = 0;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                samples[c][k] =
                    k + 1 < ROWS ? samples[c][(k + 1) % ROWS] : cells[c * PLANE + (j + k) * PITCH];
                change[c] = samples[c][k] - means.centers[c][k];
                squares += change[c] * change[c];
            }
            float weight = exp2f(squares * job.by_color + nearness);
            means.weights[k] += weight;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                means.changes[c][k] += weight * change[c];
        }
    }
}

template <int CHANNELS>
static __global__ void __launch_bounds__(THREADS, 2) bilateral(Bilateral job, Tiling tiling)
{
    const FvBilateral &w = job.window;
    Tile tile = tile_of_block(tiling);
    float *cells = shared_memory<float>();
    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE * ROWS;
    bool is_needed = tile.left + x < job.dst.width && tile.top + y < job.dst.height;

    Means<CHANNELS> means = {};
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
#pragma unroll
        for (int k = 0; k < ROWS; k++)
            means.centers[c][k] = read_sample(job.src, min(tile.left + x, job.src.width - 1),
                                              min(tile.top + y + k, job.src.height - 1), c);

    for (int top = -w.radius_y; top <= w.radius_y; top += PIECE) {
        for (int left = -w.radius_x; left <= w.radius_x; left += PIECE) {
            int width = min(w.radius_x + 1 - left, (int)PIECE);
            int height = min(w.radius_y + 1 - top, (int)PIECE);
            __syncthreads();
#pragma unroll 1
            for (int c = 0; c < CHANNELS; c++)
                stage_floats({cells + c * PLANE, SIDE + width - 1, SIDE + height - 1, PITCH},
                             job.src, {tile.left + left, tile.top + top, c}, w.border);
            __syncthreads();
            for (int i = 0; i < width && is_needed; i++)
                add_column(means, job, cells + y * PITCH + x + i, left + i, top, height);
        }
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
#pragma unroll
        for (int k = 0; k < ROWS; k++)
            means.centers[c][k] += means.changes[c][k] / means.weights[k];
        store_column(job.dst, tile.left + x, tile.top + y, c, means.centers[c]);
    }
}

void gpu_bilateral(FvStream *s, FvImage dst, FvImage src, FvBilateral window)
{
    static void (*const kernels[FV_MAX_BILATERAL_CHANNELS])(Bilateral, Tiling) = {
        bilateral<1>, bilateral<2>, bilateral<3>, bilateral<4>};
    const float half = (float)(-0.5 / M_LN2);
    Bilateral job = {dst, src, window, half / (window.sigma * window.sigma),
                     half / (window.range * window.range)};
    double taps = (2.0 * window.radius_x + 1) * (2.0 * window.radius_y + 1);
    launch_tiles(s, kernels[src.channels - 1], job, tiling_of(fv_channel(dst, 0), SIDE, SIDE),
                 {THREADS, sizeof(float) * PLANE * src.channels, taps * (6 + 3 * src.channels)});
}
