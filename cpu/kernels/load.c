#include "cpu/kernels/rows.h"

FvSpan fv_span(int at, int count, int length, FvBorder border)
{
    int first = fv_border_index(at, length, border);
    bool inside = first == at && at >= 0;
    if (!inside && (border == FV_BORDER_ZERO || border == FV_BORDER_NEAREST || length == 1))
        return (FvSpan){first, 0, at < 0 ? FV_MIN(count, -at) : count};
    if (!inside && border == FV_BORDER_MIRROR)
        return (FvSpan){first, 0, 1};
    bool mirrored = !inside && border == FV_BORDER_REFLECT &&
                    (at < 0 ? (-1 - at) / length + 1 : at / length) % 2;
    if (mirrored)
        return (FvSpan){first, -1, FV_MIN(count, first + 1)};
    return (FvSpan){first, 1, FV_MIN(count, length - first)};
}

FV_INLINE void convert(float *restrict run, const void *restrict from, FvType type, ptrdiff_t step,
                       ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        run[i] = type == FV_U8    ? fv_from_u8(((const uint8_t *)from)[i * step])
                 : type == FV_U16 ? fv_from_u16(((const uint16_t *)from)[i * step])
                 : type == FV_F32 ? ((const float *)from)[i * step]
                 : type == FV_I32 ? (float)((const int32_t *)from)[i * step]
                                  : (float)((const double *)from)[i * step];
}

#ifdef __AVX2__
/* Integer samples of `size` bytes, at most four bytes apart: each half of a vector picks four from
 * one load. Returns how many it took. */
static int convert_close(float *run, const uint8_t *from, int size, int gap, int count)
{
    const FvInts lane = {0, 1, 2, 3, 0, 1, 2, 3};
    FvInts picks = size == 1 ? lane * gap + ~0xff : lane * gap * 0x101 + (~0xffff | 0x100);
    /* The two parts of fv_from_u8 and fv_from_u16. */
    float high = size == 1 ? 0x1.01p-8f : 0x1p-16f;
    float low = (float)((size == 1 ? 1.0 / 255 : 1.0 / 65535) - high);
    int done = 0;
    for (int last = count - 5 - FV_DIV_UP(16 - size, gap); done <= last; done += 8) {
        const uint8_t *at = from + (ptrdiff_t)done * gap;
        __m256i bytes =
            _mm256_loadu2_m128i((const void *)(at + (ptrdiff_t)4 * gap), (const void *)at);
        FvFloats samples = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, (__m256i)picks));
        fv_put(run + done, samples * high + samples * low);
    }
    return done;
}
#endif

/* The compiler vectorizes the steps that it knows. */
FV_INLINE void convert_by_step(float *run, const uint8_t *from, FvType type, ptrdiff_t step,
                               int count)
{
#ifdef __AVX2__
    int size = type == FV_U8 ? 1 : 2;
    if (type != FV_F32 && step > 0 && step * size <= 4) {
        int done = convert_close(run, from, size, (int)step * size, count);
        convert(run + done, from + done * step * size, type, step, count - done);
        return;
    }
#endif
    if (step == 1)
        convert(run, from, type, 1, count);
    else if (step == 2)
        convert(run, from, type, 2, count);
    else if (step == 3)
        convert(run, from, type, 3, count);
    else if (step == 4)
        convert(run, from, type, 4, count);
    else if (step == 0)
        convert(run, from, type, 0, count);
    else
        convert(run, from, type, step, count);
}

static void load_span(float *run, const uint8_t *from, FvType type, ptrdiff_t step, int count)
{
    if (type == FV_F32 && step == 1)
        fv_copy_run(run, from, (size_t)count * sizeof *run);
    else if (type == FV_F32)
        convert_by_step(run, from, FV_F32, step, count);
    else if (type == FV_U8)
        convert_by_step(run, from, FV_U8, step, count);
    else if (type == FV_U16)
        convert_by_step(run, from, FV_U16, step, count);
    else if (type == FV_I32)
        convert(run, from, FV_I32, step, count);
    else
        convert(run, from, FV_F64, step, count);
}

void fv_load_run(float *run, const FvImage *src, int x, int y, int channel, int count,
                 FvBorder border)
{
    int row = fv_border_index(y, src->height, border);
    for (int done = 0; done < count;) {
        FvSpan span = fv_span(x + done, count - done, src->width, border);
        if (row < 0 || span.first < 0)
            memset(run + done, 0, (size_t)span.count * sizeof *run);
        else
            load_span(run + done, fv_address(src, span.first, row, channel), src->type,
                      span.step * src->x_stride, span.count);
        done += span.count;
    }
}

FV_INLINE void copy_each(uint8_t *restrict dst, ptrdiff_t dst_step, const uint8_t *restrict src,
                         ptrdiff_t src_step, size_t size, int count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        memcpy(dst + i * dst_step, src + i * src_step, size);
}

static void mirror_rgb(uint8_t *dst, const uint8_t *src, int count)
{
#ifdef __AVX2__
    const __m128i order = _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, 0);
    for (; count > 5; count -= 5, dst += 15, src -= 15)
        _mm_storeu_si128((void *)dst,
                         _mm_shuffle_epi8(_mm_loadu_si128((const void *)(src - 13)), order));
#endif
    copy_each(dst, 3, src, -3, 3, count);
}

static void copy_span(uint8_t *dst, ptrdiff_t dst_step, const uint8_t *src, ptrdiff_t src_step,
                      size_t size, int count)
{
    bool gapless = dst_step == (ptrdiff_t)size, mirrored = gapless && src_step == -dst_step;
    if (mirrored && size == 3)
        mirror_rgb(dst, src, count);
    else if (gapless && src_step == dst_step)
        fv_copy_run(dst, src, size * (size_t)count);
    else if (mirrored && size == 1)
        copy_each(dst, 1, src, -1, 1, count);
    else if (mirrored && size == 4)
        copy_each(dst, 4, src, -4, 4, count);
    else if (size == 1)
        copy_each(dst, dst_step, src, src_step, 1, count);
    else if (size == 2)
        copy_each(dst, dst_step, src, src_step, 2, count);
    else if (size == 3)
        copy_each(dst, dst_step, src, src_step, 3, count);
    else if (size == 4)
        copy_each(dst, dst_step, src, src_step, 4, count);
    else if (size == 8)
        copy_each(dst, dst_step, src, src_step, 8, count);
    else
        copy_each(dst, dst_step, src, src_step, size, count);
}

void fv_copy_pixels(uint8_t *dst, ptrdiff_t dst_step, const FvImage *src, int x, int y, int count,
                    FvBorder border)
{
    static const uint8_t zero[FV_MAX_CHANNELS * sizeof(double)];
    ptrdiff_t sample_size = (ptrdiff_t)fv_type_size(src->type);
    int row = fv_border_index(y, src->height, border);
    for (int done = 0; done < count;) {
        FvSpan span = fv_span(x + done, count - done, src->width, border);
        bool blank = row < 0 || span.first < 0;
        copy_span(dst + done * dst_step, dst_step,
                  blank ? zero : fv_address(src, span.first, row, 0),
                  blank ? 0 : span.step * src->x_stride * sample_size,
                  (size_t)(sample_size * src->channels), span.count);
        done += span.count;
    }
}
