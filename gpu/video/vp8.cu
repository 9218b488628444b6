/* Decodes a WebP image's frame twice, compares the two, and turns them into RGB. */
#include "gpu/video/engines.cuh"

#include "gpu/runtime/launch.cuh"

namespace
{

/* ---- From YUV to RGB, in libwebp's arithmetic ---- */

DEVICE uint32_t to_byte(int sixty_fourths)
{
    return FV_CLAMP(sixty_fourths >> 6, 0, 255);
}

/* Red lowest. Chroma is interpolated between its four nearest samples. */
DEVICE uint32_t color_at(Surface surface, FvImage shape, int x, int y)
{
    int other_x = FV_CLAMP(x / 2 + (x % 2 ? 1 : -1), 0, (shape.width - 1) / 2);
    int other_y = FV_CLAMP(y / 2 + (y % 2 ? 1 : -1), 0, (shape.height - 1) / 2);
    const uint8_t *near = surface.chroma + y / 2 * surface.pitch;
    const uint8_t *far = surface.chroma + other_y * surface.pitch;
    int chroma[2];
    for (int c = 0; c < 2; c++) {
        int own = x / 2 * 2 + c, other = other_x * 2 + c;
        chroma[c] = (9 * near[own] + 3 * near[other] + 3 * far[own] + far[other] + 8) >> 4;
    }
    int luma = surface.luma[y * surface.pitch + x] * 19077 >> 8, u = chroma[0], v = chroma[1];
    return to_byte(luma + (v * 26149 >> 8) - 14234) |
           to_byte(luma - (u * 6419 >> 8) - (v * 13320 >> 8) + 8708) << 8 |
           to_byte(luma + (u * 33050 >> 8) - 17685) << 16;
}

DEVICE bool differ_at(Surface a, Surface b, int x, int y)
{
    auto pair = [=](Surface one) {
        return ((const uint16_t *)(one.chroma + y / 2 * one.pitch))[x / 2];
    };
    return a.luma[y * a.pitch + x] != b.luma[y * b.pitch + x] || pair(a) != pair(b);
}

/* A thread writes four bytes, of two pixels, so that a warp sends whole lines across the bus. */
__global__ void convert_twins(FvImage rgb, bool *differ, Surface first, Surface second)
{
    uint32_t pixel_count = rgb.width * rgb.height, at = 4 * (uint32_t)thread_in_grid();
    if (at >= 3 * pixel_count)
        return;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t pixel = FV_MIN(at / 3 + i, pixel_count - 1);
        int x = (int)(pixel % rgb.width), y = (int)(pixel / rgb.width);
        bytes |= (uint64_t)color_at(first, rgb, x, y) << 24 * i;
        if (differ_at(first, second, x, y))
            *differ = true;
    }
    bytes >>= 8 * (at % 3);
    if (at + 4 <= 3 * pixel_count)
        ((uint32_t *)rgb.data)[at / 4] = (uint32_t)bytes;
    else
        for (; at < 3 * pixel_count; at++, bytes >>= 8)
            ((uint8_t *)rgb.data)[at] = (uint8_t)bytes;
}

/* ---- Frames ---- */

/* False if the engine fails. */
bool decode_twins(Loan *loan, FvImage rgb, bool *differ, const FvVp8Frames *frames)
{
    Decoder *decoder = loan->decoder;
    for (int i = 0; i < NVDEC_SURFACES; i++)
        if (!nvdec_decode_vp8(decoder, i, frames->blanks[i]) ||
            !nvdec_decode_vp8(decoder, i, frames->twins[i]))
            return false;
    FvStream *s = loan->stream;
    Surface first = nvdec_map(decoder, 0, gpu_handle(s));
    Surface second = nvdec_map(decoder, 1, gpu_handle(s));
    if (first.luma && second.luma)
        launch(s, convert_twins, grid_for(FV_DIV_UP(fv_image_bytes(rgb), 4)), rgb, differ, first,
               second);
    gpu_wait(s);
    nvdec_unmap(decoder, first);
    nvdec_unmap(decoder, second);
    return first.luma && second.luma;
}

} // namespace

bool gpu_decode_vp8(FvDevice *device, FvImage rgb, const FvVp8Frames *frames,
                    const FvCancelToken *cancel, FvError *error)
{
    FvVideoFormat format = {FV_VP8, FV_ROUND_UP(rgb.width, 16), FV_ROUND_UP(rgb.height, 16)};
    bool *differ = (bool *)fv_pool_alloc(device->host_pool, sizeof *differ);
    Loan *loan = differ ? borrow_decoder(device, format, cancel, error) : nullptr;
    bool done = false;
    if (loan) {
        *differ = false;
        done = decode_twins(loan, rgb, differ, frames);
        return_decoder(device, loan, !done);
        done = done && !*differ && !fv_failed(error);
    }
    fv_pool_free(device->host_pool, differ);
    return done;
}
