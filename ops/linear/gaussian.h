/* The Gaussian blur, for any operation that needs one. */
#pragma once

#include "backend/primitives.h"

#define FV_MAX_SIGMA 500

/* How far the bell reaches: it is cut at four sigmas, as SciPy's is. */
int fv_gaussian_radius(double sigma);
/* Weights that sum to 1, and live until the scope ends. */
FvTaps fv_gaussian_taps(FvExec *x, double sigma);

/* Blurs every channel alike, a volume along z too, and a signal along x only. Returns dst. */
FvImage fv_gaussian(FvExec *x, FvImage dst, FvImage src, double sigma, FvBorder border);
