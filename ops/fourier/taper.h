/* An image made ready to be analyzed, so that its frame leaves no mark on its spectrum. */
#pragma once

#include "backend/primitives.h"

/* The luma less its mean, falling smoothly to 0 over this share of each side: 0.5 makes Hann's
 * window. What is not finite is 0. */
FvValue fv_tapered_luma(FvProgram *p, FvImage image, double share);
