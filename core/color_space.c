#include "core/color_space.h"

#include <math.h>

/* sRGB's profiles differ from one another by up to a third of this. */
#define MATRIX_TOLERANCE 0.002

FvMatrix3 fv_matrix3_product(const FvMatrix3 *left, const FvMatrix3 *right)
{
    FvMatrix3 product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int k = 0; k < 3; k++)
                product.at[row][column] += left->at[row][k] * right->at[k][column];
    return product;
}

static double cofactor(const FvMatrix3 *matrix, int row, int column)
{
    const double *next = matrix->at[(row + 1) % 3], *last = matrix->at[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] -
           next[(column + 2) % 3] * last[(column + 1) % 3];
}

FvMatrix3 fv_matrix3_inverse(const FvMatrix3 *matrix)
{
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += matrix->at[0][column] * cofactor(matrix, 0, column);
    FvMatrix3 inverse;
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 3; k++)
            inverse.at[i][k] = cofactor(matrix, k, i) / determinant;
    return inverse;
}

void fv_matrix3_apply(const FvMatrix3 *matrix, const double *from, double *to)
{
    for (int row = 0; row < 3; row++) {
        const double *weights = matrix->at[row];
        to[row] = weights[0] * from[0] + weights[1] * from[1] + weights[2] * from[2];
    }
}

bool fv_matrix3_is_identity(const FvMatrix3 *matrix)
{
    bool is_near = true;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            is_near &= fabs(matrix->at[row][column] - (row == column)) < MATRIX_TOLERANCE;
    return is_near;
}

double fv_srgb_to_light(double sample)
{
    return sample > 0.04045 ? pow((sample + 0.055) / 1.055, 2.4) : sample / 12.92;
}

double fv_srgb_from_light(double light)
{
    return light > 0.0031308 ? 1.055 * pow(light, 1 / 2.4) - 0.055 : light * 12.92;
}

static double sample_for(const FvColorModel *model, int color, double light)
{
    light = fmin(fmax(light, 0), 1);
    if (model->curve == FV_CURVE_SRGB)
        return fv_srgb_from_light(light);
    if (model->curve == FV_CURVE_POWER)
        return pow(light, 1 / model->gamma);
    double at = sqrt(light) * (FV_CURVE_ENTRIES - 1);
    int index = FV_MIN((int)at, FV_CURVE_ENTRIES - 2);
    const float *entry = &model->inverses[color][index];
    return entry[0] + (entry[1] - entry[0]) * (at - index);
}

void fv_color_from_srgb(const FvColorModel *model, double rgb[3])
{
    if (!model)
        return;
    double light[3];
    for (int c = 0; c < 3; c++)
        light[c] = fv_srgb_to_light(rgb[c]);
    FvMatrix3 from_srgb = fv_matrix3_inverse(&model->to_srgb);
    fv_matrix3_apply(&from_srgb, light, rgb);
    for (int c = 0; c < 3; c++)
        rgb[c] = sample_for(model, c, rgb[c]);
}
