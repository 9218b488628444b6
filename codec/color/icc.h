/* ICC profiles to color models and back, through lcms2. */
#pragma once

#include "codec/buffer.h"
#include "core/color_space.h"

/* Fills a zeroed model from a gray or an RGB profile. False if the profile is unusable. */
bool fv_icc_read(FvBytes profile, FvColorModel *model);

/* Fills an empty buffer with a profile for one or three colors, of an invertible model that has one
 * curve. */
bool fv_icc_write(const FvColorModel *model, int colors, FvBuffer *profile, FvError *error);
