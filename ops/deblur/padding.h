/* The padded, periodic image on which the solvers work: the image at its top left, and beyond it
 * room for what the PSF brought in from outside the frame. */
#pragma once

#include "ops/deblur/psf.h"

/* Floats of a size that the FFT takes, with this much room beyond the image: a PSF's sides. */
FvImage fv_padded_shape(FvImage image, int room_x, int room_y);

/* Puts the image at the top left, and fills the rest with a fade between its opposite edges. */
FvImage fv_padded_fill(FvExec *x, FvImage padded, FvImage image);
FvImage fv_padded_view(FvImage padded, FvImage image); /* of where the image lies */
FvValue fv_padded_inside(FvProgram *p, FvImage image); /* 1 there, and 0 beyond */

FvImage fv_new_spectrum(FvExec *x, FvImage padded);
/* The spectrum of the PSF, with its center at the origin. */
FvImage fv_transfer_function(FvExec *x, FvPsf psf, FvImage padded);
/* The same of each channel of `kernels`, whose sides are odd. */
FvImage fv_kernel_spectra(FvExec *x, FvImage kernels, FvImage padded);
/* In a map over a spectrum: the power of the forward differences, which is the Laplacian's gain. */
FvValue fv_laplacian_gain(FvProgram *p, FvImage padded);

/* A whole spectrum as floats, twice as wide. Real gains act on both parts alike, so with gains laid
 * out by fv_paired_gain one plain map can filter and add spectra. */
FvImage fv_spectrum_floats(FvImage spectrum);
FvImage fv_paired_gain(FvProgram *p, FvImage padded, FvValue gain);

/* The forward difference of one channel along (dx, dy), at the neighbor (at_x, at_y). */
FvValue fv_difference(FvProgram *p, FvImage padded, int channel, int dx, int dy, int at_x,
                      int at_y);
