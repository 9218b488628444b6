/* Undoes PNG's row filters. A byte needs the ones to its left and above it, so the image is
 * swept by a diagonal wavefront, and the chain along that front bounds the speed, not the memory.
 *
 * A block has a strip of 32 rows. Each byte of a pixel has a warp, in which each row has a lane,
 * one pixel behind the lane above. They go through the strip in slanted tiles of 32 pixels, and
 * pass its last row to the strip below, which follows two tiles behind. */
#include "gpu/png/stages.cuh"

namespace png
{
namespace
{

constexpr int MAX_STEP = 8;                     /* bytes of a pixel */
constexpr int TILE_PITCH = WARP * MAX_STEP + 4; /* an odd number of words spreads the banks */
constexpr uint16_t READY = 0x100;               /* beside each byte, so that no fence is needed */

/* All zero at first. */
struct Handoff {
    unsigned *next_strip; /* strips are handed out in order, so the one above is always running */
    uint16_t *last_rows;
};

/* In each row of a tile, a thread moves one byte between memory and the tile. */
struct Strip {
    Rows rows;
    int top, height, width;
    int pixel; /* that the thread's byte belongs to, within the tile */

    __device__ ptrdiff_t column(int tile, int row) const
    {
        return (ptrdiff_t)(tile * WARP - row) * rows.step + threadIdx.x;
    }

    __device__ bool holds(int tile, int row) const
    {
        return row < height && (unsigned)(tile * WARP - row + pixel) < (unsigned)width;
    }
};

__device__ void fetch(int (&bytes)[WARP], const uint8_t *scanlines, Strip strip, int tile)
{
    size_t pitch = strip.rows.size + 1;
    const uint8_t *from = scanlines + strip.top * pitch + 1 + strip.column(tile, 0);
#pragma unroll
    for (int row = 0; row < WARP; row++, from += pitch - strip.rows.step)
        bytes[row] = strip.holds(tile, row) ? *from : 0;
}

__device__ volatile uint16_t *slot_of(Handoff handoff, Strip strip, int row, ptrdiff_t column)
{
    return handoff.last_rows + (strip.top + row) / WARP * strip.rows.size + column;
}

__device__ uint8_t await_above(Handoff handoff, Strip strip, int tile)
{
    if (strip.top == 0 || !strip.holds(tile, 0))
        return 0;
    const volatile uint16_t *slot = slot_of(handoff, strip, -1, strip.column(tile, 0));
    uint16_t value = *slot;
    for (; !(value & READY); value = *slot)
        __nanosleep(20);
    return (uint8_t)value;
}

__device__ void store_tile(Handoff handoff, Strip strip, int tile,
                           const uint8_t (*bytes)[TILE_PITCH])
{
    constexpr int LAST = WARP - 1;
    if (strip.holds(tile, LAST))
        *slot_of(handoff, strip, LAST, strip.column(tile, LAST)) = READY | bytes[LAST][threadIdx.x];
    uint8_t *to = strip.rows.data + strip.top * strip.rows.size + strip.column(tile, 0);
#pragma unroll
    for (int row = 0; row < WARP; row++, to += strip.rows.size - strip.rows.step) {
        uint8_t byte = bytes[row][threadIdx.x ^ strip.rows.swap];
        if (strip.holds(tile, row))
            *to = byte;
    }
}

/* What a lane carries from pixel to pixel. Left of the image, all stays zero. */
struct RowState {
    int filter, left, corner;

    __device__ void unfilter_tile(uint8_t *row, const uint8_t *above_strip, int step)
    {
        uint8_t residuals[WARP], above[WARP];
#pragma unroll
        for (int x = 0; x < WARP; x++) {
            residuals[x] = row[x * step];
            above[x] = above_strip[x * step];
        }
#pragma unroll
        for (int x = 0; x < WARP; x++) {
            int passed = __shfl_up_sync(ALL_LANES, left, 1);
            int up = threadIdx.x % WARP == 0 ? above[x] : passed;
            left = (residuals[x] + fv_png_predict(filter, left, up, corner)) & 0xFF;
            corner = up;
            row[x * step] = (uint8_t)left;
        }
    }
};

DEVICE void unfilter_strips(Rows rows, const uint8_t *scanlines, Handoff handoff, int width)
{
    __shared__ uint8_t bytes[WARP][TILE_PITCH];
    __shared__ uint8_t above[TILE_PITCH];
    __shared__ int top;
    if (threadIdx.x == 0)
        top = (int)(atomicAdd(handoff.next_strip, 1U)) * WARP;
    __syncthreads();
    Strip strip = {rows, top, FV_MIN(rows.count - top, WARP), width, (int)threadIdx.x / rows.step};
    int row = threadIdx.x % WARP;
    int byte = threadIdx.x / WARP;
    RowState state = {row < strip.height ? scanlines[(top + row) * (rows.size + 1)] : 0, 0, 0};

    int coming[WARP];
    fetch(coming, scanlines, strip, 0);
    for (int tile = 0; tile * WARP < width + WARP - 1; tile++) {
#pragma unroll
        for (int i = 0; i < WARP; i++)
            bytes[i][threadIdx.x] = (uint8_t)coming[i];
        fetch(coming, scanlines, strip, tile + 1);
        above[threadIdx.x] = await_above(handoff, strip, tile);
        __syncthreads();
        state.unfilter_tile(&bytes[row][byte], &above[byte], rows.step);
        __syncthreads();
        store_tile(handoff, strip, tile, bytes);
        __syncthreads();
    }
}

} // namespace

size_t unfilter_scratch(FvImage shape)
{
    return sizeof(unsigned) + shape.height / WARP * fv_png_row_bytes(shape) * sizeof(uint16_t);
}

void unfilter(FvStream *s, FvImage dst, const uint8_t *scanlines)
{
    Scratch<unsigned> scratch(s, FV_DIV_UP(unfilter_scratch(dst), sizeof(unsigned)));
    if (!scratch.get())
        return;
    gpu_clear(s, scratch.get(), unfilter_scratch(dst));
    Rows rows = rows_of(dst);
    Handoff handoff = {scratch.get(), (uint16_t *)(scratch.get() + 1)};
    launch_shareable<unfilter_strips, WARP * MAX_STEP>(
        s, {dim3(FV_DIV_UP(dst.height, WARP)), dim3(WARP * rows.step)}, rows, scanlines, handoff,
        dst.width);
}

} // namespace png
