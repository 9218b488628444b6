/* The shock filter, which turns soft edges into steps (Osher and Rudin, 1990). */
#pragma once

#include "backend/primitives.h"

/* Returns new floats. All channels follow the luma, smoothed by `sigma`, so no color fringes. */
FvImage fv_shock(FvExec *x, FvImage image, int iterations, double sigma);
