/* Medians of 3 x 3 and 5 x 5 bytes by gpu/kernels/rank's networks, on two samples in each register.
 * A sample is the high byte of a half word; the low byte is whatever lay before it, and can only
 * break ties. The 3 x 3 is bound by memory, and the 5 x 5 by the min and max instructions. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/bytes/strips.cuh"
#include "gpu/kernels/rank/medians.cuh"

enum { ROWS = 8, MARGIN_WORDS = 4, WORDS = STRIP_THREADS - 2 * MARGIN_WORDS };

struct ByteMedian {
    ByteRows dst, src;
    FvBorder border;
};

/* The medians of the second and fourth of the four bytes that begin SHIFT bytes from `cells`. */
template <int CHANNELS, int RADIUS, int SHIFT>
DEVICE void medians_of_pairs(TwoHalves (&medians)[ROWS], const uint32_t *cells)
{
    constexpr int SIDE = 2 * RADIUS + 1;
    Sorted<TwoHalves, SIDE> rows[ROWS + SIDE - 1];
#pragma unroll
    for (int y = 0; y < ROWS + SIDE - 1; y++) {
        TwoHalves samples[SIDE];
#pragma unroll
        for (int i = 0; i < SIDE; i++) {
            int byte = 4 * MARGIN_WORDS + (i - RADIUS) * CHANNELS + SHIFT;
            const uint32_t *word = cells + y * STRIP_THREADS + byte / 4;
            samples[i].bits = __funnelshift_r(word[0], word[1], byte % 4 * 8);
        }
        rows[y] = sorted<SIDE>(samples);
    }
    stacked_medians(medians, rows);
}

template <int CHANNELS, int RADIUS>
static __global__ void __launch_bounds__(STRIP_THREADS) median_strips(ByteMedian job, Tiling tiling)
{
    __shared__ uint32_t cells[(ROWS + 2 * RADIUS) * STRIP_THREADS];
    Tile tile = tile_of_block(tiling);
    uint32_t column[ROWS + 2 * RADIUS];
    load_strip<CHANNELS>(column, job.src, tile.left - 4 * MARGIN_WORDS, tile.top - RADIUS,
                         job.border);
#pragma unroll
    for (int y = 0; y < FV_COUNT(column); y++)
        cells[y * STRIP_THREADS + threadIdx.x] = column[y];
    __syncthreads();
    if (threadIdx.x >= WORDS)
        return;

    TwoHalves even[ROWS], odd[ROWS];
    medians_of_pairs<CHANNELS, RADIUS, -1>(even, cells + threadIdx.x);
    medians_of_pairs<CHANNELS, RADIUS, 0>(odd, cells + threadIdx.x);
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        uint32_t word[] = {__byte_perm(even[y].bits, odd[y].bits, 0x7351)};
        store_words(job.dst, tile.left + 4 * (int)threadIdx.x, tile.top + y, word);
    }
}

bool median_on_bytes(FvStream *s, FvImage dst, FvImage src, int radius, FvBorder border)
{
    if (radius > 2 || !suits_strips(dst, src, border))
        return false;
    auto *kernel = src.channels == 1 ? (radius == 1 ? median_strips<1, 1> : median_strips<1, 2>)
                                     : (radius == 1 ? median_strips<3, 1> : median_strips<3, 2>);
    ByteMedian job = {byte_rows_of(dst), byte_rows_of(src), border};
    launch_tiles(s, kernel, job, strips_of(job.dst, 4 * WORDS, ROWS), {STRIP_THREADS, 0, 100});
    return true;
}
