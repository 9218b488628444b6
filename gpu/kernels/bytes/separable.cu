/* Separable filters on bytes, compiled for a few radii, with the weights padded by zeros. The
 * columns go first, from registers into shared memory. Then each thread makes 16 bytes of a row.
 * Short filters are bound by memory, and long ones by their multiply-adds. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/bytes/strips.cuh"
#include "gpu/runtime/shareable.cuh"

enum { LARGEST_RADIUS = 16, RUN = 16, PITCH = STRIP_BYTES + 4 };

/* A byte's bits are already a float, the denormal byte * 2^-149, so it needs no conversion. These
 * two factors undo the scale, and leave room for weights up to 2^50. */
constexpr float COLUMN_SCALE = 0x1p75f, ROW_SCALE = 0x1p74f, LARGEST_WEIGHT = 0x1p50f;

struct ByteFilter {
    ByteRows dst, src;
    float along_x[2 * LARGEST_RADIUS + 1], along_y[2 * LARGEST_RADIUS + 1];
    FvBorder border;
    bool gives_floats; /* of gray only */
};

template <int CHANNELS, int RADIUS> struct Shape {
    static constexpr int TAPS = 2 * RADIUS + 1, REACH = RADIUS * CHANNELS;
    static constexpr int MARGIN = FV_ROUND_UP(REACH, 4);
    static constexpr int BYTES = (STRIP_BYTES - 2 * MARGIN) / 32 * 32; /* whole memory sectors */
    static constexpr int ROWS = RADIUS <= 4 ? 8 : 16;
};

template <int ROWS, int TAPS>
DEVICE void filter_down(float *cells, const uint32_t (&words)[ROWS + TAPS - 1],
                        const float *weights)
{
    float sums[ROWS][4] = {};
#pragma unroll
    for (int row = 0; row < ROWS + TAPS - 1; row++) {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float sample = __uint_as_float(__byte_perm(words[row], 0, 0x4440 + k));
#pragma unroll
            for (int y = 0; y < ROWS; y++)
                if (row - y >= 0 && row - y < TAPS)
                    sums[y][k] = fmaf(weights[row - y], sample, sums[y][k]);
        }
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++)
        ((float4 *)(cells + y * PITCH))[threadIdx.x] =
            make_float4(sums[y][0], sums[y][1], sums[y][2], sums[y][3]);
}

/* Rounds and clamps four sums on the scale of 0..1. Adding 2^23 leaves a level in the low byte. */
DEVICE uint32_t packed(const float *sums)
{
    uint32_t levels[4];
#pragma unroll
    for (int k = 0; k < 4; k++)
        levels[k] = __float_as_uint(fmaf(__saturatef(sums[k]), 255, 0x1p23f));
    return __byte_perm(__byte_perm(levels[0], levels[1], 0x40),
                       __byte_perm(levels[2], levels[3], 0x40), 0x5410);
}

template <int CHANNELS, int RADIUS, int COUNT>
DEVICE void filter_run(float (&sums)[COUNT], const float *cells, const float *weights)
{
    using S = Shape<CHANNELS, RADIUS>;
    float window[COUNT + 2 * S::MARGIN];
#pragma unroll
    for (int i = 0; i < FV_COUNT(window); i += 4) {
        float4 four = *(const float4 *)(cells + i);
        window[i] = four.x, window[i + 1] = four.y, window[i + 2] = four.z, window[i + 3] = four.w;
    }
#pragma unroll
    for (int tap = 0; tap < S::TAPS; tap++) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            sums[i] =
                fmaf(weights[tap], window[S::MARGIN - S::REACH + tap * CHANNELS + i], sums[i]);
    }
}

template <int CHANNELS, int RADIUS>
DEVICE void filter_strips(const ByteFilter &job, const Tiling &tiling)
{
    using S = Shape<CHANNELS, RADIUS>;
    float *cells = shared_memory<float>();
    Tile tile = tile_of_block(tiling);
    if (CHANNELS == 1 && job.gives_floats)
        tile.left /= 4;
    uint32_t column[S::ROWS + S::TAPS - 1];
    load_strip<CHANNELS>(column, job.src, tile.left - S::MARGIN, tile.top - RADIUS, job.border);
    filter_down<S::ROWS, S::TAPS>(cells, column, job.along_y);
    __syncthreads();

    if (CHANNELS == 1 &&
        job.gives_floats) { /* four to a thread, so that lanes write side by side */
        int x = 4 * threadIdx.x;
#pragma unroll 2
        for (int y = 0; y < S::ROWS && x < S::BYTES; y++) {
            float sums[4] = {};
            uint32_t words[4];
            filter_run<CHANNELS, RADIUS>(sums, cells + y * PITCH + x, job.along_x);
#pragma unroll
            for (int k = 0; k < 4; k++)
                words[k] = __float_as_uint(from_level(sums[k]));
            store_words(job.dst, 4 * (tile.left + x), tile.top + y, words);
        }
        return;
    }
    /* Eight lanes take eight rows, which PITCH puts in different banks. */
    constexpr unsigned RUNS = S::BYTES / RUN;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < RUNS * S::ROWS; i += STRIP_THREADS) {
        int x = i / 8 % RUNS * RUN, y = i % 8 + i / 8 / RUNS * 8;
        uint32_t words[RUN / 4];
        float sums[RUN] = {};
        filter_run<CHANNELS, RADIUS>(sums, cells + y * PITCH + x, job.along_x);
#pragma unroll
        for (int k = 0; k < RUN / 4; k++)
            words[k] = packed(sums + 4 * k);
        store_words(job.dst, tile.left + x, tile.top + y, words);
    }
}

static int radius_of(FvTaps taps)
{
    for (int i = 0; i < taps.count; i++)
        if (!(fabsf(taps.weights[i]) <= LARGEST_WEIGHT))
            return INT32_MAX;
    return FV_MAX(abs(taps.origin), abs(taps.count - 1 - taps.origin));
}

static void center(float *weights, int radius, FvTaps taps, float scale)
{
    for (int i = 0; i < taps.count; i++)
        weights[radius - taps.origin + i] = taps.weights[i] * scale;
}

/* Runs the first of the radii that is large enough. */
template <int CHANNELS, int RADIUS, int... LARGER>
static bool filter_bytes(FvStream *s, ByteFilter job, FvTaps along_x, FvTaps along_y)
{
    using S = Shape<CHANNELS, RADIUS>;
    if (radius_of(along_x) > RADIUS || radius_of(along_y) > RADIUS) {
        if constexpr (sizeof...(LARGER) > 0)
            return filter_bytes<CHANNELS, LARGER...>(s, job, along_x, along_y);
        return false;
    }
    center(job.along_x, RADIUS, along_x, job.gives_floats ? ROW_SCALE : ROW_SCALE / 255);
    center(job.along_y, RADIUS, along_y, COLUMN_SCALE);
    Tiling tiling = strips_of(job.dst, S::BYTES * (job.gives_floats ? 4 : 1), S::ROWS);
    Grid grid = {dim3(tiling.count), dim3(STRIP_THREADS), sizeof(float) * S::ROWS * PITCH};
    constexpr int BLOCKS = RADIUS <= 12 ? 5 : 4;
    launch_shareable<filter_strips<CHANNELS, RADIUS>, STRIP_THREADS, BLOCKS>(s, grid, job, tiling);
    return true;
}

bool separable_on_bytes(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                        FvBorder border)
{
    bool gives_floats =
        dst.type == FV_F32 && dst.channels == 1 && dst.x_stride == 1 && dst.width < 1 << 28;
    if (!suits_strips(gives_floats ? src : dst, src, border))
        return false;
    ByteFilter job = {byte_rows_of(dst), byte_rows_of(src), {}, {}, border, gives_floats};
    return src.channels == 1
               ? filter_bytes<1, 1, 2, 4, 8, 12, LARGEST_RADIUS>(s, job, along_x, along_y)
               : filter_bytes<3, 1, 2, 4, 8, 12, LARGEST_RADIUS>(s, job, along_x, along_y);
}
