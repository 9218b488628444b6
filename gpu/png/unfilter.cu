/* Undoes PNG's row filters. A byte needs the ones to its left and above it, so the image is
 * swept by a diagonal wavefront, and the chain along that front bounds the speed, not the memory.
 *
 * A block has a strip of 32 rows. Each byte of a pixel has a warp, in which each row has a lane,
 * one pixel behind the lane above. They go through the strip in slanted tiles of 32 pixels, and
 * pass its last row to the strip below as they go. As many warps again load the next tile
 * meanwhile, and as many store the last. */
#include "gpu/png/stages.cuh"

namespace png
{
namespace
{

constexpr int MAX_STEP = 8;                     /* bytes of a pixel */
constexpr int TILE_PITCH = WARP * MAX_STEP + 4; /* an odd number of words spreads the banks */
constexpr uint16_t READY = 0x100;               /* beside each byte, so that no fence is needed */
constexpr int HANDOFF_PIXELS = 8;               /* that a strip takes from the one above at once */

enum Role { LOAD, UNFILTER, STORE, ROLES };

using Tile = uint8_t[WARP][TILE_PITCH];

/* All zero at first. */
struct Handoff {
    unsigned *next_strip; /* strips are handed out in order, so the one above is always running */
    uint16_t *last_rows;
};

struct Strip {
    Rows rows;
    int top, height, width;
    int own; /* the thread among those of its role, and the byte that it moves in a tile's rows */

    __device__ ptrdiff_t column(int tile) const
    {
        return (ptrdiff_t)tile * WARP * rows.step + own;
    }

    /* A bit for each row of the tile in which that byte is within the image. */
    __device__ unsigned rows_held(int tile) const
    {
        int x = tile * WARP + own / rows.step;
        int first = FV_CLAMP(x - width + 1, 0, (int)WARP), end = FV_MIN(x + 1, height);
        return (unsigned)(((1ULL << end) - 1) >> first << first);
    }
};

__device__ void load_tile(Tile &bytes, const uint8_t *scanlines, Strip strip, int tile)
{
    size_t pitch = strip.rows.size + 1;
    const uint8_t *from = scanlines + strip.top * pitch + 1 + strip.column(tile);
    unsigned held = strip.rows_held(tile);
    int loaded[WARP];
#pragma unroll
    for (int row = 0; row < WARP; row++, from += pitch - strip.rows.step)
        loaded[row] = held >> row & 1 ? *from : 0;
#pragma unroll
    for (int row = 0; row < WARP; row++)
        bytes[row][strip.own] = (uint8_t)loaded[row];
}

__device__ void store_tile(const Tile &bytes, Strip strip, int tile)
{
    uint8_t *to = strip.rows.data + strip.top * strip.rows.size + strip.column(tile);
    unsigned held = strip.rows_held(tile);
#pragma unroll
    for (int row = 0; row < WARP; row++, to += strip.rows.size - strip.rows.step) {
        uint8_t byte = bytes[row][strip.own ^ strip.rows.swap];
        if (held >> row & 1)
            *to = byte;
    }
}

/* As fv_png_predict, with no branch for the rows of a warp to part at. */
struct Predictor {
    int of_left, of_up; /* in halves */
    int paeth_mask;

    __device__ explicit Predictor(int filter)
        : of_left(filter == FV_PNG_SUB ? 2 : filter == FV_PNG_AVERAGE),
          of_up(filter == FV_PNG_UP ? 2 : filter == FV_PNG_AVERAGE),
          paeth_mask(filter == FV_PNG_PAETH ? 0xFF : 0)
    {
    }

    __device__ int operator()(int left, int up, int corner) const
    {
        return (of_left * left + of_up * up) >> 1 | (fv_png_paeth(left, up, corner) & paeth_mask);
    }
};

/* What a lane carries from pixel to pixel. Left of the image, all stays zero. */
struct RowState {
    const volatile uint16_t *above; /* the warp's byte of each pixel there, or NULL */
    volatile uint16_t *below;       /* likewise */
    int width;
    Predictor predictor;
    int left = 0, corner = 0;
    int coming = 0; /* an early look at the next pixels above */

    __device__ int peek_above(int first) const
    {
        int x = first + (int)threadIdx.x % HANDOFF_PIXELS;
        return above && x < width ? above[x] : READY;
    }

    __device__ int await_above(int first)
    {
        int value = coming;
        for (; !__all_sync(ALL_LANES, value & READY); value = peek_above(first))
            continue;
        coming = peek_above(first + HANDOFF_PIXELS);
        return value & 0xFF;
    }

    __device__ void unfilter_tile(Tile &bytes, int byte, int step, int tile)
    {
        int lane = (int)threadIdx.x % WARP;
#pragma unroll 1
        for (int first = 0; first < WARP; first += HANDOFF_PIXELS) {
            uint8_t *own = &bytes[lane][first * step + byte];
            int residuals[HANDOFF_PIXELS], tops[HANDOFF_PIXELS];
            int top = await_above(tile * WARP + first);
#pragma unroll
            for (int i = 0; i < HANDOFF_PIXELS; i++) {
                residuals[i] = own[i * step];
                tops[i] = __shfl_sync(ALL_LANES, top, i);
            }
#pragma unroll
            for (int i = 0; i < HANDOFF_PIXELS; i++) {
                int passed = __shfl_up_sync(ALL_LANES, left, 1);
                int up = lane == 0 ? tops[i] : passed;
                left = (residuals[i] + predictor(left, up, corner)) & 0xFF;
                corner = up;
                own[i * step] = (uint8_t)left;
            }
            __syncwarp();
            int x = tile * WARP + first + lane - (WARP - 1);
            if (below && lane < HANDOFF_PIXELS && (unsigned)x < (unsigned)width)
                below[x] = READY | bytes[WARP - 1][(first + lane) * step + byte];
        }
    }
};

DEVICE void unfilter_strips(Rows rows, const uint8_t *scanlines, Handoff handoff, int width)
{
    __shared__ Tile tiles[ROLES];
    __shared__ int index;
    if (threadIdx.x == 0)
        index = (int)atomicAdd(handoff.next_strip, 1U);
    __syncthreads();
    int role = (int)threadIdx.x / (WARP * rows.step), top = index * WARP;
    Strip strip = {rows, top, FV_MIN(rows.count - top, WARP), width,
                   (int)threadIdx.x % (WARP * rows.step)};
    int row = strip.own % WARP, byte = strip.own / WARP;
    uint16_t *last_row = handoff.last_rows + index * rows.size + (size_t)byte * width;
    RowState state = {index > 0 ? last_row - rows.size : nullptr,
                      strip.height == WARP ? last_row : nullptr, width,
                      Predictor(row < strip.height ? scanlines[(top + row) * (rows.size + 1)] : 0)};

    int tile_count = FV_DIV_UP(width + WARP - 1, WARP);
    for (int tile = -role; tile + role < tile_count + STORE; tile++) {
        if (tile >= 0 && tile < tile_count) {
            Tile &bytes = tiles[tile % ROLES];
            if (role == LOAD)
                load_tile(bytes, scanlines, strip, tile);
            else if (role == UNFILTER)
                state.unfilter_tile(bytes, byte, rows.step, tile);
            else
                store_tile(bytes, strip, tile);
        }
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
    launch_shareable<unfilter_strips, ROLES * WARP * MAX_STEP>(
        s, {dim3(FV_DIV_UP(dst.height, WARP)), dim3(ROLES * WARP * rows.step)}, rows, scanlines,
        handoff, dst.width);
}

} // namespace png
