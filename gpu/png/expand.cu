/* Unpacks indices and looks their colors up, with a thread for each pixel. Memory bounds it. */
#include "gpu/png/stages.cuh"

namespace png
{
namespace
{

constexpr int COLORS = 256;
constexpr int PIXELS_A_THREAD = 16; /* so that a block's copy of the palette is worth making */

DEVICE void look_up(FvImage dst, Rows indices, const FvPngPalette &palette)
{
    __shared__ uint8_t colors[COLORS][4];
    for (int c = 0; c < 4; c++)
        colors[threadIdx.x][c] = palette.colors[threadIdx.x][c];
    __syncthreads();
    for (int turn = 0; turn < PIXELS_A_THREAD; turn++) {
        uint32_t pixel = (blockIdx.x * PIXELS_A_THREAD + turn) * COLORS + threadIdx.x;
        uint32_t y = pixel / dst.width;
        if (y >= (uint32_t)dst.height)
            return;
        int index = fv_png_index(indices.data + y * indices.size, pixel % dst.width, palette.depth);
        for (int c = 0; c < dst.channels; c++)
            ((uint8_t *)dst.data)[(size_t)pixel * dst.channels + c] = colors[index][c];
    }
}

} // namespace

void expand(FvStream *s, FvImage dst, FvImage indices, const FvPngPalette *palette)
{
    launch_shareable<look_up, COLORS>(
        s, grid_for(FV_DIV_UP(fv_pixel_count(dst), PIXELS_A_THREAD), COLORS), dst, rows_of(indices),
        *palette);
}

} // namespace png
