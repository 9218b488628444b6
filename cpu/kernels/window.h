/* The methods behind `box` and `rank`. Those that only compare keep the samples in their own type
 * and order, so that a vector holds four times as many 8-bit ones as floats. */
#pragma once

#include "cpu/kernels/kernels.h"

typedef struct {
    FvImage dst, src;
    int radius_x, radius_y, rank;
    FvBorder border;
} FvWindow;

void fv_window_extreme(FvStream *s, FvWindow window) FV_PER_ISA(fv_window_extreme);
/* The median of 3 by 3 or 5 by 5. */
void fv_window_network(FvStream *s, FvWindow window) FV_PER_ISA(fv_window_network);
/* Any rank among any samples. */
void fv_window_levels(FvStream *s, FvWindow window) FV_PER_ISA(fv_window_levels);

/* A row in scratch, which a kernel treats as one run of bytes whatever its channels. */
typedef struct {
    FvImage view;   /* without data */
    ptrdiff_t step; /* bytes from a sample to its neighbor along x */
    size_t size;    /* with room to read and write FV_ROW_SLACK bytes past the last sample */
} FvRowLayout;

enum { FV_ROW_SLACK = 4 * FV_VECTOR_BYTES };

/* For up to `width` pixels of `src`. Unless `as_floats`, they keep their type and interleaving. */
FvRowLayout fv_row_layout(FvImage src, int width, bool as_floats) FV_PER_ISA(fv_row_layout);

/* The bytes from a row's first sample to the end of its last, for `width` pixels. */
static inline ptrdiff_t fv_row_bytes(const FvRowLayout *layout, int width)
{
    const FvImage *view = &layout->view;
    return (width - 1) * layout->step +
           ((view->channels - 1) * view->c_stride + 1) * (ptrdiff_t)fv_type_size(view->type);
}

/* Row `at` of what the tile reads, margins included, and row `at` of its results. */
void fv_window_read(const FvWindow *window, const FvTile *tile, int at, const FvRowLayout *layout,
                    void *row) FV_PER_ISA(fv_window_read);
void fv_window_write(const FvWindow *window, const FvTile *tile, int at, const FvRowLayout *layout,
                     void *row) FV_PER_ISA(fv_window_write);

/* The lesser or the larger of each pair of samples, which are U8, U16 or F32. */
FV_INLINE FvFloats fv_pick(FvType type, bool larger, FvFloats a, FvFloats b)
{
    if (type == FV_F32)
        return larger ? fv_larger(a, b) : fv_lesser(a, b);
#if defined(__AVX2__)
    __m256i p = (__m256i)a, q = (__m256i)b;
    if (type == FV_U8)
        return (FvFloats)(larger ? _mm256_max_epu8(p, q) : _mm256_min_epu8(p, q));
    return (FvFloats)(larger ? _mm256_max_epu16(p, q) : _mm256_min_epu16(p, q));
#elif defined(__aarch64__)
    if (type == FV_U8)
        return (FvFloats)(larger ? vmaxq_u8((uint8x16_t)a, (uint8x16_t)b)
                                 : vminq_u8((uint8x16_t)a, (uint8x16_t)b));
    return (FvFloats)(larger ? vmaxq_u16((uint16x8_t)a, (uint16x8_t)b)
                             : vminq_u16((uint16x8_t)a, (uint16x8_t)b));
#else
    typedef uint16_t Shorts __attribute__((vector_size(FV_VECTOR_BYTES)));
    FvInts less =
        type == FV_U8 ? (FvInts)((FvOctets)a < (FvOctets)b) : (FvInts)((Shorts)a < (Shorts)b);
    return larger ? fv_blend(less, b, a) : fv_blend(less, a, b);
#endif
}
