/* Decodes a HEIC image's tiles, and turns them into RGB. */
#include "gpu/video/engines.cuh"

#include "gpu/runtime/launch.cuh"

namespace
{

/* ---- From YCbCr to RGB, in libheif's arithmetic ---- */

template <typename T>
DEVICE uint32_t sample_at(Surface surface, FvYccMatrix matrix, int x, int y, int channel)
{
    constexpr int BITS = sizeof(T) == 1 ? 8 : 10, SHIFT = 8 * sizeof(T) - BITS;
    constexpr int MOST = (1 << BITS) - 1, GRAY = 1 << (BITS - 1);
    const T *pair = (const T *)(surface.chroma + y / 2 * surface.pitch) + (x & ~1);
    float luma = (float)(((const T *)(surface.luma + y * surface.pitch))[x] >> SHIFT);
    float cb = __fmul_rn((float)((pair[0] >> SHIFT) - GRAY), matrix.chroma_gain);
    float cr = __fmul_rn((float)((pair[1] >> SHIFT) - GRAY), matrix.chroma_gain);
    float of_cb = channel == 0 ? 0 : channel == 1 ? matrix.green_cb : matrix.blue_cb;
    float of_cr = channel == 0 ? matrix.red_cr : channel == 1 ? matrix.green_cr : 0;
    float value = __fmul_rn(luma - matrix.black, matrix.luma_gain) + __fmul_rn(of_cb, cb) +
                  __fmul_rn(of_cr, cr);
    int sample = FV_CLAMP((int)(value + 0.5F), 0, MOST);
    return SHIFT ? __float2int_rn((float)sample * (UINT16_MAX / (float)MOST)) : sample;
}

/* Fills `rgb` from the surface's pixel (left, top) on. A thread writes an aligned word, so that a
 * warp sends whole lines across the bus. */
template <typename T>
__global__ void convert_tile(FvImage rgb, Surface surface, int left, int top, FvYccMatrix matrix)
{
    constexpr int IN_WORD = 4 / sizeof(T);
    T *row = (T *)rgb.data + blockIdx.y * rgb.y_stride;
    int first = IN_WORD * (int)thread_in_grid() - (int)((uintptr_t)row % 4 / sizeof(T));
    bool is_whole = first >= 0 && first + IN_WORD <= 3 * rgb.width;
    uint32_t word = 0;
    for (int at = FV_MAX(first, 0); at < FV_MIN(first + IN_WORD, 3 * rgb.width); at++) {
        uint32_t sample = sample_at<T>(surface, matrix, left + at / 3, top + blockIdx.y, at % 3);
        word |= sample << 8 * sizeof(T) * (at - first);
        if (!is_whole)
            row[at] = (T)sample;
    }
    if (is_whole)
        *(uint32_t *)(row + first) = word;
}

void convert(FvStream *s, FvImage rgb, const FvHevcTiles *tiles, const FvHevcFrame *frame,
             Surface surface)
{
    int x = FV_MAX(frame->left, 0), width = FV_MIN(frame->left + tiles->width, rgb.width) - x;
    int y = FV_MAX(frame->top, 0), height = FV_MIN(frame->top + tiles->height, rgb.height) - y;
    if (width <= 0 || height <= 0)
        return;
    Grid grid = grid_for(3 * fv_type_size(rgb.type) * width / 4 + 2, 128);
    grid.blocks.y = height;
    launch(s, rgb.type == FV_U8 ? convert_tile<uint8_t> : convert_tile<uint16_t>, grid,
           fv_window(rgb, x, y, width, height), surface, x - frame->left, y - frame->top,
           tiles->matrix);
}

/* ---- Frames ---- */

enum Outcome { INTACT, DAMAGED, FAILED };

/* The engine works on one surface while the other is read. Once a tile is in doubt, only what is
 * under way is waited for. */
Outcome decode_tiles(Loan *loan, FvImage rgb, const FvHevcTiles *tiles, const FvCancelToken *cancel)
{
    Decoder *decoder = loan->decoder;
    FvStream *s = loan->stream;
    for (int i = 0; i < NVDEC_SURFACES; i++)
        if (!nvdec_decode_hevc(decoder, i, tiles->blank))
            return FAILED;
    bool is_intact = true;
    for (int i = 0, queued = 0;; i++) {
        is_intact = is_intact && !fv_failed(s->error) && fv_cancel_check(cancel, s->error);
        for (; is_intact && queued < FV_MIN(i + NVDEC_SURFACES, tiles->count); queued++)
            if (!nvdec_decode_hevc(decoder, queued % NVDEC_SURFACES, &tiles->frames[queued]))
                return FAILED;
        if (i == queued)
            return is_intact ? INTACT : DAMAGED;
        Surface surface = nvdec_map(decoder, i % NVDEC_SURFACES, gpu_handle(s));
        if (!surface.luma)
            return FAILED;
        is_intact &= nvdec_is_intact(decoder, i % NVDEC_SURFACES);
        convert(s, rgb, tiles, &tiles->frames[i], surface);
        gpu_wait(s);
        nvdec_unmap(decoder, surface);
    }
}

} // namespace

bool gpu_decode_hevc(FvDevice *device, FvImage rgb, const FvHevcTiles *tiles,
                     const FvCancelToken *cancel, FvError *error)
{
    Loan *loan = borrow_decoder(device, fv_hevc_format(&tiles->blank->parameters), cancel, error);
    if (!loan)
        return false;
    Outcome outcome = decode_tiles(loan, rgb, tiles, cancel);
    return_decoder(device, loan, outcome == FAILED);
    return outcome == INTACT;
}
