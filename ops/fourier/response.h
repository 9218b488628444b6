/* Filtering by a real gain for each frequency:
 *
 *     FvFourierFilter f = fv_fourier_filter(x, src, margin, border);
 *     FvValue gain = ... an expression of f.u and f.v, in f.program ...
 *     fv_fourier_apply(&f, dst, gain);
 *
 * The gain must be the same at (u, v) and (-u, -v), as every real filter's is. */
#pragma once

#include "core/primitives.h"

typedef struct {
    FvProgram *program;
    FvValue u, v; /* cycles a pixel along x and y, from -0.5 to under 0.5 */

    FvImage src, period; /* `period` is the shape that is transformed */
    FvBorder border;
} FvFourierFilter;

/* With FV_BORDER_WRAP the image is one period, as in NumPy. With the other borders it is first
 * continued by at least `margin` pixels, or by its own size if that is less. */
FvFourierFilter fv_fourier_filter(FvExec *x, FvImage src, double margin, FvBorder border);
/* Filters every channel alike. Returns dst. */
FvImage fv_fourier_apply(const FvFourierFilter *f, FvImage dst, FvValue gain);

/* The frequency of the bin `index` of `length`, as numpy.fft.fftfreq gives it. */
FvValue fv_frequency(FvProgram *p, FvValue index, int length);
/* The real part of the inverse transform of spectrum * gains. Destroys the full-size spectrum. */
FvImage fv_filter_and_invert(FvExec *x, FvImage dst, FvImage spectrum, FvImage gains);
/* The full-size transform of a real image. */
FvImage fv_spectrum(FvExec *x, FvImage src);
