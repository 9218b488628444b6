/* Fourier transforms (FFT), and filters in the frequency domain. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

typedef struct {
    /* The unscaled real transform and its inverse, at any size; fv_fft_length gives fast ones. The
     * spectrum is planar C64, width / 2 + 1 wide: a whole allocation, or channels of one. The
     * inverse destroys it. */
    void (*rfft)(FvStream *s, FvImage spectrum, FvImage src);
    void (*irfft)(FvStream *s, FvImage dst, FvImage spectrum);

    /* dst = src * filter * scale, with the filter's conjugate if asked. All are planar, and dst
     * may be src. The filter is C64 or F32, with one channel for all or one for each. */
    void (*filter_spectrum)(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                            float scale);

    /* rfft, filter_spectrum and irfft as one, with `spectrum` as their workspace. dst may be src.
     */
    void (*fourier_filter)(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                           bool conjugate, float scale);

    /* The complex transform, times `scale`, from C64 to planar C64. Or else src is real, for the
     * forward transform, or dst is, and gets the real part of the inverse. */
    void (*dft)(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale);

    /* The same of each real row on its own, forward and unscaled. */
    void (*dft_rows)(FvStream *s, FvImage dst, FvImage src);
} FvFourierTable;
