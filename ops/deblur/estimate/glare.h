/* Clipped lights. Their outlines look sharp however the camera shook, so they mislead an estimate.
 */
#pragma once

#include "ops/deblur/image_stats.h"

/* Gives `gray`, the luma of `image`, with the lights faded smoothly into their surroundings.
 * False where they hold few of its edges, cover most of it, or are not much brighter. Waits for the
 * device. */
bool fv_hide_glare(FvExec *x, FvImage image, double ceiling, FvImage *gray);

/* dst = `restored`, fading back to `image` around large white lights. What they hid is lost, and
 * an estimated PSF only spreads ripples there. Returns dst. */
FvImage fv_spare_lights(FvExec *x, FvImage dst, FvImage restored, FvImage image, int psf_side);
