/* Kernels compute on runs of floats, one channel to a run. This moves runs from and to views of any
 * type and strides, and touches nothing past either end. Any thread may call it. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "cpu/kernels/simd.h"

static inline uint8_t *fv_address(const FvImage *image, int x, int y, int channel)
{
    ptrdiff_t size = image->type == FV_U8 ? 1 : image->type == FV_U16 ? 2 : 4;
    if (image->type == FV_F64 || image->type == FV_C64)
        size = 8;
    return (uint8_t *)image->data +
           (x * image->x_stride + y * image->y_stride + channel * image->c_stride) * size;
}

/* A stretch of a continued row: `count` samples from `first`, `step` apart; zeros if first is -1.
 */
typedef struct {
    int first, step, count;
} FvSpan;

/* The longest one, up to `count`, that begins at `at`. */
FvSpan fv_span(int at, int count, int length, FvBorder border) FV_PER_ISA(fv_span);

/* `count` samples from (x, y), which may lie anywhere. */
void fv_load_run(float *run, const FvImage *src, int x, int y, int channel, int count,
                 FvBorder border) FV_PER_ISA(fv_load_run);

static inline bool fv_holds_run(const FvImage *image, int x, int y, int count)
{
    return image->type == FV_F32 && image->x_stride == 1 && (unsigned)y < (unsigned)image->height &&
           x >= 0 && x + count <= image->width;
}

/* As fv_load_run, but without a copy where the image holds the run as it is. Either way the result
 * can be read up to a multiple of FV_LANES, for which `spare` must have room. */
static inline const float *fv_view_run(float *spare, const FvImage *src, int x, int y, int channel,
                                       int count, FvBorder border)
{
    if (fv_holds_run(src, x, y, FV_ROUND_UP(count, FV_LANES)))
        return (const float *)fv_address(src, x, y, channel);
    fv_load_run(spare, src, x, y, channel, count, border);
    return spare;
}

/* Whole pixels as they are, `dst_step` bytes apart, from an image whose channels are adjacent. */
void fv_copy_pixels(uint8_t *dst, ptrdiff_t dst_step, const FvImage *src, int x, int y, int count,
                    FvBorder border) FV_PER_ISA(fv_copy_pixels);

/* The `extend` primitive on the calling thread: how a tile gets into scratch and out again. */
void fv_extend_here(FvImage dst, FvImage src, int left, int top, FvBorder border)
    FV_PER_ISA(fv_extend_here);

/* Writes `count` pixels from (x, y). The run of channel c begins at runs + c * pitch. */
void fv_store_runs(const FvImage *dst, int x, int y, const float *runs, ptrdiff_t pitch, int count)
    FV_PER_ISA(fv_store_runs);

/* Where a kernel leaves a row of results for fv_finish_row: in dst itself if it can be. */
typedef struct {
    float *runs;
    ptrdiff_t pitch;
    bool in_place;
} FvOutput;

/* For a kernel that writes `count` rounded up to `grain`. */
static inline FvOutput fv_begin_row(const FvImage *dst, int x, int y, int count, int grain,
                                    float *spare, ptrdiff_t spare_pitch)
{
    if (dst->type == FV_F32 && dst->x_stride == 1 && count % grain == 0)
        return (FvOutput){(float *)fv_address(dst, x, y, 0), dst->c_stride, true};
    return (FvOutput){spare, spare_pitch, false};
}

static inline void fv_finish_row(const FvImage *dst, int x, int y, int count, FvOutput output)
{
    if (!output.in_place)
        fv_store_runs(dst, x, y, output.runs, output.pitch, count);
}
