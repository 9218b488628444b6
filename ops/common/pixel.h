/* Expressions over whole pixels that many operations need. They only add to a program. */
#pragma once

#include "core/map/program.h"

/* Each returns a pixel that has no alpha, or is in that state already, as it is. */
FvPixel fv_premultiply(FvProgram *p, FvPixel pixel);
FvPixel fv_unpremultiply(FvProgram *p, FvPixel pixel);
/* Gives the colors another white. Those of an integer type become whole counts. */
FvPixel fv_rescale(FvProgram *p, FvPixel pixel, double white, double new_white);
/* Over white; the result has no alpha. */
FvPixel fv_flatten(FvProgram *p, FvPixel pixel);

/* Rec. 709 luma of three colors, and the mean of any other number or of a signal's channels. Alpha
 * plays no part. */
FvValue fv_luma(FvProgram *p, FvPixel pixel);
/* A pixel of the one color `value`, with the size, kind and alpha of `like`. */
FvPixel fv_gray_pixel(FvPixel like, FvValue value);

/* Gives a gray pixel the colors of `like`, and an opaque one its alpha. */
FvPixel fv_widen(FvProgram *p, FvPixel pixel, FvImage like);

/* Lays straight colors, as opaque as `cover`, over as many. The result has the shape of `below`. */
FvPixel fv_over(FvProgram *p, FvPixel above, FvValue cover, FvPixel below);

/* The pixel's alpha, or 1. */
FvValue fv_opacity(FvProgram *p, FvPixel pixel);
/* from + (to - from) * share */
FvValue fv_lerp(FvProgram *p, FvValue from, FvValue to, FvValue share);
FvValue fv_hypot(FvProgram *p, FvValue a, FvValue b);
FvValue fv_atan2_degrees(FvProgram *p, FvValue y, FvValue x);           /* within 0.0002 */
FvValue fv_clamp(FvProgram *p, FvValue value, double low, double high); /* NaN stays */
/* `upper` where value > knee, and else `lower`. */
FvValue fv_above(FvProgram *p, FvValue value, double knee, FvValue upper, FvValue lower);
FvValue fv_fraction(FvProgram *p, FvValue value); /* what lies above its floor */
/* value * factor + offset */
FvValue fv_affine(FvProgram *p, FvValue value, double factor, double offset);
/* `value`, or `fallback` where it is NaN or infinite. */
FvValue fv_finite_or(FvProgram *p, FvValue value, FvValue fallback);
/* The sample at (dx, dy) less the one opposite. */
FvValue fv_rise(FvProgram *p, FvImage image, int channel, int dx, int dy, FvBorder border);
