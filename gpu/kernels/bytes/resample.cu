/* Resamples a photo in one kernel. A block takes four rows of the result: the columns of a strip go
 * first, from memory into shared memory, and then a thread makes each sample in all four rows. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/bytes/strips.cuh"
#include "gpu/runtime/shareable.cuh"

enum { ROWS = 4, MOST_SOURCE_ROWS = 2 * STRIP_THREADS, IN_FLIGHT = 8 };

/* A byte's bits are already a float, the denormal byte * 2^-149. These two factors undo that. */
constexpr float COLUMN_SCALE = 0x1p75f, ROW_SCALE = 0x1p74f;

struct ByteResampling {
    FvImage dst;
    ByteRows src;
    Weights along_x, along_y;
};

struct alignas(16) Rows {
    float at[ROWS];
};

/* Fills in what each source row from the returned one on gives to each of the block's rows. */
DEVICE int2 spread_weights(Rows *weights, const Weights &table, int top)
{
    int2 spans[ROWS];
#pragma unroll
    for (int y = 0; y < ROWS; y++)
        spans[y] = table.spans[min(top + y, table.count - 1)];
    int first = spans[0].x, count = spans[ROWS - 1].x + spans[ROWS - 1].y - first;
    for (int i = threadIdx.x; i < FV_ROUND_UP(count, IN_FLIGHT); i += STRIP_THREADS) {
#pragma unroll
        for (int y = 0; y < ROWS; y++) {
            int tap = first + i - spans[y].x;
            bool counts = tap >= 0 && tap < spans[y].y && top + y < table.count;
            weights[i].at[y] =
                counts ? table.weights[(size_t)tap * table.count + top + y] * COLUMN_SCALE : 0;
        }
    }
    return make_int2(first, count);
}

/* Which byte of its word is a thread's k-th. Taking them in turns spreads its cells over the banks.
 */
DEVICE unsigned byte_of(int k)
{
    return (k + threadIdx.x / 2) % 4;
}

DEVICE void resample_down(Rows (&sums)[4], const uint8_t *column, ptrdiff_t stride, int count,
                          const Rows *weights)
{
    for (int first = 0; first < count; first += IN_FLIGHT) {
        uint32_t words[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++, column += stride)
            words[i] = first + i < count ? __ldg((const uint32_t *)column) : 0;
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            if (i == IN_FLIGHT / 2 && first + i >= count)
                return;
            Rows weight = weights[first + i];
#pragma unroll
            for (int k = 0; k < 4; k++) {
                float sample = __uint_as_float(__byte_perm(words[i], 0, 0x4440 + byte_of(k)));
#pragma unroll
                for (int y = 0; y < ROWS; y++)
                    sums[k].at[y] = fmaf(weight.at[y], sample, sums[k].at[y]);
            }
        }
    }
}

template <int CHANNELS> DEVICE void resample_strips(const ByteResampling &job, const Tiling &tiling)
{
    __shared__ Rows weights[MOST_SOURCE_ROWS], cells[STRIP_BYTES];
    Tile tile = tile_of_block(tiling);
    int left = job.along_x.spans[tile.left].x * CHANNELS / 4 * 4, byte = left + 4 * threadIdx.x;
    int2 rows = spread_weights(weights, job.along_y, tile.top);
    __syncthreads();

    Rows sums[4] = {};
    if (byte < job.src.bytes)
        resample_down(sums, job.src.data + rows.x * job.src.stride + byte, job.src.stride, rows.y,
                      weights);
#pragma unroll
    for (int k = 0; k < 4; k++)
        cells[4 * threadIdx.x + byte_of(k)] = sums[k];
    __syncthreads();

    int samples = min(tiling.tile_width, job.dst.width - tile.left) * CHANNELS;
    for (int i = threadIdx.x; i < samples; i += STRIP_THREADS) {
        int x = tile.left + i / CHANNELS, channel = i % CHANNELS;
        int2 span = job.along_x.spans[x];
        const Rows *cell = cells + span.x * CHANNELS + channel - left;
        const float *weight = job.along_x.weights + x;
        float totals[ROWS] = {};
#pragma unroll 6
        for (int tap = 0; tap < span.y; tap++, weight += job.along_x.count) {
            Rows sample = cell[tap * CHANNELS];
#pragma unroll
            for (int y = 0; y < ROWS; y++)
                totals[y] = fmaf(__ldg(weight), sample.at[y], totals[y]);
        }
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            totals[y] = from_level(totals[y] * ROW_SCALE);
        store_column(job.dst, x, tile.top, channel, totals);
    }
}

bool resample_on_bytes(FvStream *s, FvImage dst, FvImage src, FvSampling sampling_x,
                       FvSampling sampling_y, Weights along_x, Weights along_y)
{
    int footprint = fv_footprint_limit(sampling_x, src.width);
    int strip_pixels = (STRIP_BYTES - 3) / src.channels;
    double source_rows = fv_footprint_limit(sampling_y, src.height) + ROWS * sampling_y.step;
    if (!has_byte_rows(src) || ((uintptr_t)src.data | (uintptr_t)src.y_stride) % 4 != 0 ||
        2 * footprint > strip_pixels || source_rows > MOST_SOURCE_ROWS - IN_FLIGHT)
        return false;

    /* A whole number of rounds for the threads, where the strip holds that many. */
    double most = fmin((strip_pixels - footprint - 1) / sampling_x.step + 1, STRIP_BYTES);
    int round = STRIP_THREADS / src.channels, width = (int)most;
    width -= width > round ? width % round : 0;
    Tiling tiling = tiling_of(fv_channel(dst, 0), width, ROWS);
    ByteResampling job = {dst, byte_rows_of(src), along_x, along_y};
    Grid grid = {dim3(tiling.count), dim3(STRIP_THREADS)};
    if (src.channels == 1)
        launch_shareable<resample_strips<1>, STRIP_THREADS>(s, grid, job, tiling);
    else
        launch_shareable<resample_strips<3>, STRIP_THREADS>(s, grid, job, tiling);
    return true;
}
