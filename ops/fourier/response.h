/* Filtering by a real gain for each frequency:
 *
 *     FvResponse f = fv_response(x, src, margin, border);
 *     FvValue gain = ... an expression of f.u and f.v, in f.program ...
 *     fv_apply_response(&f, dst, gain);
 *
 * The gain must be the same at (u, v) and (-u, -v), as every real filter's is. */
#pragma once

#include "backend/primitives.h"

typedef struct {
    FvProgram *program;
    FvValue u, v; /* cycles a pixel along x and y, from -0.5 to under 0.5 */

    FvImage src, period; /* `period` is the shape that is transformed */
    FvBorder border;
} FvResponse;

/* With FV_BORDER_WRAP the image is one period, as in NumPy. With the other borders it is first
 * continued by at least `margin` pixels, or by its own size if that is less. */
FvResponse fv_response(FvExec *x, FvImage src, double margin, FvBorder border);
/* Filters every channel alike. Returns dst. */
FvImage fv_apply_response(const FvResponse *f, FvImage dst, FvValue gain);

/* The frequency of the bin `index` of `length`, as numpy.fft.fftfreq gives it. */
FvValue fv_frequency(FvProgram *p, FvValue index, int length);
/* The real part of the inverse transform of spectrum * gains. Destroys the full-size spectrum. */
FvImage fv_filter_and_invert(FvExec *x, FvImage dst, FvImage spectrum, FvImage gains);
/* The full-size transform of a real image. */
FvImage fv_spectrum(FvExec *x, FvImage src);
/* Moves frequency 0 from the corner to the middle, as numpy.fft.fftshift does, and back. */
FvImage fv_center_spectrum(FvExec *x, FvImage dst, FvImage src);
FvImage fv_uncenter_spectrum(FvExec *x, FvImage dst, FvImage src);
/* The squared magnitude of one channel of a spectrum. */
FvValue fv_squared_magnitude(FvProgram *p, FvImage spectrum, int channel);
/* Maps the top left of `padded`, as far as the pixel's shape reaches, and clears the rest. */
FvImage fv_map_padded(FvProgram *p, FvImage padded, FvPixel pixel);
