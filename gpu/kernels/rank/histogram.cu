/* Huang's running histogram, for 8-bit samples. A thread takes a column of a 64 x 64 tile, and a
 * step down swaps one row of its window in its own histogram. Bound by shared memory's latency, at
 * a cost that grows with the radius and not with the area. */
#include "gpu/kernels/rank/rank.cuh"

enum { SIDE = 64, LEVELS = 256 };

/* Bins of 16 bits. Each lane's lie in one bank, which it shares with a lane of the other warp. */
struct RunningHistogram {
    uint16_t *bins;
    int level, below; /* `below` samples are under `level` */

    __device__ uint16_t &bin(int at) const
    {
        return bins[at * SIDE];
    }

    __device__ void count_row(const uint8_t *samples, int width, int change)
    {
#pragma unroll 4
        for (int i = 0; i < width; i++) {
            bin(samples[i]) += change;
            below += samples[i] < level ? change : 0;
        }
    }

    __device__ int level_at(int rank)
    {
        while (below > rank)
            below -= bin(--level);
        while (below + bin(level) <= rank)
            below += bin(level++);
        return level;
    }
};

static __global__ void __launch_bounds__(SIDE) rank_bytes(Ranking job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    int width = 2 * job.radius_x + 1, height = 2 * job.radius_y + 1;
    int rows = min(SIDE, job.dst.height - tile.top), pitch = SIDE + width - 1;
    uint16_t *bins = shared_memory<uint16_t>();
    uint8_t *cells = (uint8_t *)(bins + LEVELS * SIDE);
    stage_as<uint8_t>({cells, pitch, rows + height - 1, pitch}, (const uint8_t *)job.src.data,
                      job.src, first_window(job, tile), job.border,
                      [](uint8_t sample) { return sample; });
    __syncthreads();

    RunningHistogram histogram = {bins + threadIdx.x % WARP * 2 + threadIdx.x / WARP, 0, 0};
    for (int level = 0; level < LEVELS; level++)
        histogram.bin(level) = 0;
    const uint8_t *column = cells + threadIdx.x;
    for (int y = 0; y < height - 1; y++)
        histogram.count_row(column + y * pitch, width, 1);
    for (int y = 0; y < rows; y++) {
        histogram.count_row(column + (y + height - 1) * pitch, width, 1);
        float value[] = {fv_from_u8((uint8_t)histogram.level_at(job.rank))};
        store_column(job.dst, tile.left + threadIdx.x, tile.top + y, tile.channel, value);
        histogram.count_row(column + y * pitch, width, -1);
    }
}

void rank_by_histogram(FvStream *s, const Ranking &job)
{
    size_t shared_bytes = sizeof(uint16_t) * LEVELS * SIDE +
                          (size_t)(SIDE + 2 * job.radius_x) * (SIDE + 2 * job.radius_y);
    launch_tiles(s, rank_bytes, job, tiling_of(job.dst, SIDE, SIDE),
                 {SIDE, shared_bytes, 400.0 * (job.radius_x + 1)});
}
