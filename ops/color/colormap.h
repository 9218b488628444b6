/* The palettes of `colormap`, for whatever else shows values in false colors. */
#pragma once

#include "backend/primitives.h"

typedef enum {
    FV_PALETTE_VIRIDIS,
    FV_PALETTE_MAGMA,
    FV_PALETTE_INFERNO,
    FV_PALETTE_TURBO
} FvPalette;

/* A table for fv_lookup, with three channels. */
FvImage fv_palette(FvExec *x, FvPalette palette);
