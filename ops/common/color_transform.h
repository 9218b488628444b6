/* Conversions between color spaces, as expressions, so that they share a pass with other work. A
 * NULL model is sRGB's. The pixel has straight alpha or none, and keeps its number of colors; any
 * number but one and three is taken for sRGB. */
#pragma once

#include "core/color_space.h"
#include "core/map/program.h"

/* To linear sRGB, where colors outside its gamut lie beyond 0..1. HDR is tone-mapped. A model that
 * is not invertible takes most of a program, so give it a pixel with little work pending. */
FvPixel fv_to_light(FvProgram *p, FvPixel pixel, const FvColorModel *from);
/* The way back, for an invertible model. */
FvPixel fv_from_light(FvProgram *p, FvPixel pixel, const FvColorModel *to);

/* Whether samples mean the same in both, for an image of so many colors. */
bool fv_color_models_agree(const FvColorModel *a, const FvColorModel *b, int colors);

typedef enum {
    FV_TO_UNBOUNDED, /* for floats, which may hold more than white */
    FV_TO_BOUNDED,
    FV_TO_BYTES, /* bounded, and good to a tenth of an 8-bit level, which is quicker */
} FvTransformTarget;

/* The samples of `to`, which is invertible, that show the same, as near as its gamut allows. */
FvPixel fv_transform_colors(FvProgram *p, FvPixel pixel, const FvColorModel *from,
                            const FvColorModel *to, FvTransformTarget target);

/* Gives the first three values new weights; a gray pixel stays as it is. */
FvPixel fv_mix_colors(FvProgram *p, FvPixel pixel, const FvMatrix3 *matrix);
