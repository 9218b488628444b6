/* Convolution with any kernel, by the cheapest of three routes: two passes where the kernel is a
 * column times a row, term by term where it is small, and else through the Fourier transform. */
#pragma once

#include "backend/primitives.h"

enum { FV_MAX_KERNEL_SAMPLES = 1 << 22 };

/* Its center is at (width / 2, height / 2), as in SciPy. */
typedef struct {
    const double *weights; /* on the host, row by row; NULL where a dry run cannot know them */
    int width, height;
} FvKernel;

/* False where a loop does better to prepare the Fourier route once than to call fv_convolve. */
bool fv_convolves_directly(FvExec *x, FvImage src, FvKernel kernel);

/* Convolves every channel alike with the kernel times `gain`. Returns dst. Through the transform,
 * one sample that is not finite spoils its whole channel. */
FvImage fv_convolve(FvExec *x, FvImage dst, FvImage src, FvKernel kernel, double gain,
                    FvBorder border);

/* What fv_correlate gives, for weights of any size and real type in the back end's memory. */
FvImage fv_correlate_by_fft(FvExec *x, FvImage dst, FvImage src, FvImage weights, int origin_x,
                            int origin_y, FvBorder border);
