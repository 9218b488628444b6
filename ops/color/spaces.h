/* Conversions between color spaces, in scikit-image's units. They only add to a program. */
#pragma once

#include "ops/common/color_transform.h"

typedef enum { FV_SPACE_RGB, FV_SPACE_HSV, FV_SPACE_YCBCR, FV_SPACE_LAB, FV_SPACE_XYZ } FvSpace;
extern const char *const fv_space_names[];

/* Each row has the weights of the three colors, then an offset. */
typedef struct {
    double rows[3][4];
} FvColorMatrix;

/* These change the first three values of the pixel. White is D65. Only XYZ and Lab heed the model,
 * which is NULL for sRGB. */
FvPixel fv_apply_matrix(FvProgram *p, FvPixel pixel, const FvColorMatrix *matrix);
FvPixel fv_from_rgb(FvProgram *p, FvPixel pixel, const FvColorModel *rgb_model, FvSpace space);
FvPixel fv_to_rgb(FvProgram *p, FvPixel pixel, const FvColorModel *rgb_model, FvSpace space);
