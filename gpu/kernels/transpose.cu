/* Copies a view whose columns lie along memory into one whose rows do. A block takes a square of
 * pixels through shared memory, so that lanes run along memory on both sides. */
#include "gpu/kernels/transpose.cuh"

#include "gpu/kernels/tiles.cuh"

enum { SIDE = 32, WARPS = 8 };

struct Transposition {
    FvImage dst, src;
};

/* Lanes take CHANNELS interleaved samples of each pixel; other layouts go a channel at a time. */
template <typename Bits, int CHANNELS>
static __global__ void __launch_bounds__(WARPS *WARP) transpose(Transposition job, Tiling tiling)
{
    enum { ROUNDS = SIDE / WARPS, PITCH = SIDE * CHANNELS + FV_DIV_UP(4, sizeof(Bits)) };
    __shared__ Bits cells[SIDE][PITCH];
    Tile tile = tile_of_block(tiling);
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int width = min(SIDE, job.dst.width - tile.left), height = min(SIDE, job.dst.height - tile.top);

    Bits loaded[CHANNELS][ROUNDS];
#pragma unroll
    for (int part = 0; part < CHANNELS; part++) {
        int i = part * WARP + lane, y = min(i / CHANNELS, height - 1);
        const Bits *line = (const Bits *)job.src.data +
                           offset_of(job.src, tile.left, tile.top + y, tile.channel + i % CHANNELS);
#pragma unroll
        for (int k = 0; k < ROUNDS; k++)
            loaded[part][k] = line[min(warp + k * WARPS, width - 1) * job.src.x_stride];
    }
#pragma unroll
    for (int part = 0; part < CHANNELS; part++)
#pragma unroll
        for (int k = 0; k < ROUNDS; k++)
            cells[warp + k * WARPS][part * WARP + lane] = loaded[part][k];
    __syncthreads();

#pragma unroll
    for (int part = 0; part < CHANNELS; part++) {
        int i = part * WARP + lane, x = i / CHANNELS, channel = i % CHANNELS;
        Bits *line = (Bits *)job.dst.data +
                     offset_of(job.dst, tile.left + x, tile.top + warp, tile.channel + channel);
#pragma unroll
        for (int k = 0; k < ROUNDS; k++, line += WARPS * job.dst.y_stride)
            if (x < width && warp + k * WARPS < height)
                *line = cells[x][(warp + k * WARPS) * CHANNELS + channel];
    }
}

template <typename Bits> static void transpose_as(FvStream *s, FvImage dst, FvImage src)
{
    bool is_rgb = dst.channels == 3 && dst.c_stride == 1 && src.c_stride == 1;
    Tiling tiling = tiling_of(is_rgb ? fv_channel(dst, 0) : dst, SIDE, SIDE);
    launch_tiles(s, is_rgb ? transpose<Bits, 3> : transpose<Bits, 1>, {dst, src}, tiling,
                 {WARPS * WARP, 0, 40});
}

bool copy_transposed(FvStream *s, FvImage dst, FvImage src)
{
    size_t size = fv_type_size(dst.type);
    if (dst.type != src.type || size > 4 || FV_MIN(dst.width, dst.height) < SIDE / 2 ||
        llabs(src.y_stride) >= llabs(src.x_stride) || llabs(dst.x_stride) >= llabs(dst.y_stride))
        return false;
    auto *copy = size == 1   ? transpose_as<uint8_t>
                 : size == 2 ? transpose_as<uint16_t>
                             : transpose_as<uint32_t>;
    copy(s, dst, src);
    return true;
}
